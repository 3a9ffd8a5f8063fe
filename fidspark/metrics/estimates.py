"""Estimates that several metrics make from their sums."""

from collections.abc import Sequence

import numpy as np

from fidspark.kernels.sums import bin_of
from fidspark.metrics.base import Reading, Totals
from fidspark.phrases import number

_THIN = 0.1  # a step or class with less than this share of the fullest one's data cannot hold up a `matches`
TAIL = 0.001
ABOVE_ROUNDING = 1_000  # a spread counts as at least this many times the rounding error


def spread_of(values: np.ndarray, tail: float = TAIL) -> tuple[float, float, float, float]:
    """The floor and ceiling that leave out a tail at each end, and the mean and SD of the values clipped to them."""
    if not len(values):
        return 0, 1, 0, 1
    floor, ceiling = np.quantile(values, [tail, 1 - tail])
    if floor == ceiling:
        floor, ceiling = values.min(), values.max()
    if floor == ceiling:  # a constant has no SD, so a hundredth of its size stands in
        sd = abs(floor) / 100 or 1
        return floor - 100 * sd, ceiling + 100 * sd, floor, sd
    clipped = values.clip(floor, ceiling)
    return floor, ceiling, clipped.mean(), clipped.std()


class Bins:
    """Bins of about equal counts. Edges are round numbers between the values, so ties and rounding do not matter."""

    def __init__(self, edges: Sequence[float] | np.ndarray, rounding: float = 0) -> None:
        self.edges, self.rounding = np.array(edges, float), rounding

    @classmethod
    def fitted(cls, values: np.ndarray, count: int, rounding: float = 0) -> "Bins":
        values = np.sort(values[np.isfinite(values)])
        if not len(values):
            return cls([0])
        sd = max(spread_of(values)[3], ABOVE_ROUNDING * rounding)
        marks = np.quantile(values, np.arange(1, count) / count, method="lower")
        padded = np.concatenate([[values[0] - sd], values, [values[-1] + sd]])
        above = (marks + padded[np.searchsorted(values, marks, side="right") + 1]) / 2
        below = (marks[0] + padded[np.searchsorted(values, marks[0])]) / 2
        tied = np.mean(values == marks[0]) > 0.5 / count  # a heap, such as zeros, gets a bin to itself
        decimals = -int(np.floor(np.log10(sd / 100)))
        return cls(np.unique(np.round(np.append(above, [below] * int(tied)), decimals)), rounding)

    def __len__(self) -> int:
        return len(self.edges) + 1

    def of(self, values: np.ndarray, first_slot: int = 0) -> np.ndarray:
        """Each value's slot, or -1 for NaN. A value that misses an edge only by rounding is on it."""
        slack = self.rounding + 1e-9 * (np.abs(self.edges) + 1e-6)
        return bin_of(np.ascontiguousarray(values, float), self.edges - slack, first_slot)

    def reading(self, measure: str, counts: np.ndarray, decides: np.ndarray | bool = True) -> Reading:
        """The share at or above each edge, from counts[version, level, bin]: a Kolmogorov distance."""
        total = counts.sum(-1, keepdims=True)
        return Reading(
            measure,
            share_above(counts),
            "distribution",
            form="share",
            support=total[:2],
            decides=decides,
            details=[f"share with {measure} of {number(edge)} or more" for edge in self.edges],
        )

    def rows(self, totals: Totals, first_slot: int, undefined_slot: int) -> dict[str, np.ndarray]:
        """Columns of the `distributions` table."""
        index = np.where(totals.slot == undefined_slot, len(self), totals.slot - first_slot)
        keep = (totals.slot == undefined_slot) | ((index >= 0) & (index < len(self)))
        low, high = np.r_[np.nan, self.edges, np.nan], np.r_[self.edges, np.nan, np.nan]
        where = {name: column[keep] for name, column in totals.where.items()}
        return {**where, "low": low[index[keep]], "high": high[index[keep]], "patients": totals.sums[keep, 0]}


def share_above(counts: np.ndarray) -> np.ndarray:
    running = counts.cumsum(-1)
    return 1 - running[..., :-1] / running[..., -1:]


def sd_of(count: np.ndarray, total: np.ndarray, squares: np.ndarray) -> np.ndarray:
    variance = squares / count - (total / count) ** 2
    return np.sqrt(np.where(variance < 1e-13 * squares / count, 0, variance))


def correlation_of(sums: np.ndarray) -> np.ndarray:
    """Pearson's r from count, x, y, xx, yy and xy along the last axis; NaN if either side is constant."""
    n, x, y, xx, yy, xy = np.moveaxis(sums, -1, 0)
    spreads = sd_of(n, x, xx) * sd_of(n, y, yy)
    return np.where(spreads > 0, (xy / n - x * y / n**2) / spreads, np.nan)


def lie_together(count: np.ndarray, total: np.ndarray) -> np.ndarray:
    """From sums of standardised values. Further apart, clipping flattens one side, and its spread would be false."""
    return ~(np.abs(total[1] / count[1] - total[0] / count[0]) > 1.5)


def well_filled(amount: np.ndarray) -> np.ndarray:
    return (amount > 0) & (amount >= _THIN * amount.max(-1, keepdims=True))


def over_time(values: np.ndarray, weight: np.ndarray, windows: np.ndarray) -> np.ndarray:
    """Means of values[version, level, slot] over each window[window, slot], then the values of the slots themselves.

    Both datasets get the same weight[level, slot], so a difference in dropout does not pass for one in the values.
    """
    scored = weight > 0
    means = (np.where(scored, values, 0) * weight) @ windows.T / (weight @ windows.T)
    return np.concatenate([means, np.where(scored, values, np.nan)], axis=-1)


def affordable(lengths: np.ndarray, variables: int, wanted: int, cells: float) -> int:
    """As many trajectories as are wanted, or fewer if their DTW matrix would take more than so many cell updates."""
    typical = lengths[lengths > 0].mean() if lengths.any() else 1
    return min(wanted, max(50, int(np.sqrt(cells / max(1, variables / 4)) / typical)))
