"""Scales and their ticks."""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fidspark.report.charts.shapes import CHARACTER_WIDTH, fitted


class Scale(NamedTuple):
    low: float
    high: float
    start: float  # the pixel at `low`
    end: float

    @classmethod
    def over(cls, values: Iterable[ArrayLike], start: float, end: float, margin: float = 0.06) -> "Scale":
        numbers = np.concatenate([[], *(np.ravel(part) for part in values)]).astype(float)
        numbers = numbers[np.isfinite(numbers)]
        low, high = (numbers.min(), numbers.max()) if len(numbers) else (0, 1)
        flat = high - low <= 1e-9 * abs(high)
        room = (abs(high) / 10 or 1) if flat else (high - low) * margin
        return cls(low - room, high + room, start, end)

    def __call__(self, values: ArrayLike) -> np.ndarray:
        share = (np.asarray(values, float) - self.low) / (self.high - self.low)
        return self.start + share * (self.end - self.start)

    def ticks(self, spacing: float) -> list[tuple[float, str]]:
        """Round numbers at least `spacing` pixels apart, as pixels and labels."""
        least = (self.high - self.low) * spacing / abs(self.end - self.start)
        power = 10.0 ** math.floor(math.log10(least))
        gap = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
        values = np.arange(math.ceil(self.low / gap), math.floor(self.high / gap) + 1) * gap
        return list(zip(self(values).tolist(), map(_tick_label, values.tolist()), strict=True))

    def named_ticks(self, names: Mapping[int, str]) -> list[tuple[float, str]]:
        """Evenly spaced steps under their own labels, as many as fit."""
        inside = {step: fitted(name, 110) for step, name in names.items() if self.low <= step <= self.high}
        width = max(map(len, inside.values()), default=0) * 11 * CHARACTER_WIDTH + 10
        least = (self.high - self.low) * width / (self.end - self.start)
        # Multiples of twelve, so that months fall on years and hours on days.
        strides = [1, 2, 3, 6, *(stride * 10**power for power in range(12) for stride in (12, 24, 60))]
        stride = next(stride for stride in strides if stride >= least)
        steps = [step for step in inside if step % stride == 0] or list(inside)[:1]
        return [(float(self(step)), inside[step]) for step in steps]


def _tick_label(value: float) -> str:
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e4, "k")):
        if abs(value) >= size:
            return f"{value / (1e3 if suffix == 'k' else size):.5g}{suffix}"
    return f"{value + 0.0:.5g}"
