"""The mean series of each level, and how closely another dataset follows it (Bhanot 2021, section 2.2)."""

from collections.abc import Mapping

import numpy as np

from fidspark import limits
from fidspark.batch.enrolment import too_long_a_series
from fidspark.metrics.base import Metric, Reading, Rows, Score, State, Terms, Totals
from fidspark.metrics.estimates import over_time, sd_of, well_filled
from fidspark.metrics.setting import NUMERIC, ZERO_ONE
from fidspark.metrics.trajectories import Trajectories
from fidspark.tables import REAL

PATIENTS, SUM, WEIGHT, SQUARES, NONZERO, MAGNITUDE, SQUARED_PARTS = range(7)
_ROUNDING = 1e-12  # of the series' size
_SURELY = 5  # times the fewest patients: a step that should have so many does not fall short by chance
_MEASURES = {"binary": "prevalence", "flag": "prevalence", "share": "share", "count": "rate"}


class Series(Metric):
    name = "series"
    kinds = (*NUMERIC, "share")
    score_names = ("rmse", "pearson", "ds", "sts", "coverage")
    aspect = "series"
    score_terms = WEIGHT + 1

    def fit(self, real: Trajectories, others: Mapping[str, Trajectories]) -> None:
        # Reshuffles pool the datasets, so one's weights must not outweigh the other's.
        weights = {name: x.batch.weights for name, x in {REAL: real, **others}.items()}
        self.mean_weight = {name: np.nansum(own) / len(own) or 1 for name, own in weights.items()}

    def measure(self, x: Trajectories) -> Terms:
        index, steps = x.patients.distinct_steps
        slots, values, weight = x.pick(index), x.raw.values, np.ones(1)
        if self.setting.spec.weight:
            weight = np.repeat(x.batch.weights / self.mean_weight[x.patients.dataset], x.lengths)
            slots = np.where(np.isnan(weight), -1, slots)
        terms = np.empty((SQUARED_PARTS + 1, len(values)))
        terms[PATIENTS], terms[WEIGHT] = 1, weight
        part = np.multiply(values, weight, out=terms[SUM])
        np.multiply(part, values, out=terms[SQUARES])
        np.not_equal(values, 0, out=terms[NONZERO])
        np.abs(part, out=terms[MAGNITUDE])
        np.square(part, out=terms[SQUARED_PARTS])
        return Terms(x.offsets, slots, terms, steps)

    def slots(self, real: Totals, dataset: str) -> np.ndarray:
        steps = real.slot[(real.level == 0) & (real.sums[:, PATIENTS] >= self.setting.spec.min_patients)]
        if len(steps) > limits.SERIES_STEPS:
            raise too_long_a_series()
        return steps if len(steps) else np.zeros(1, np.int64)

    def tables(self, own: Totals, real: Totals) -> Rows:
        sums = own.sums.T
        steps, index = np.unique(own.slot, return_inverse=True)
        # By Cauchy-Schwarz, the two largest parts add up to at most the root of twice the sum of their squares.
        dominance = np.where(sums[MAGNITUDE] > 0, np.sqrt(2 * sums[SQUARED_PARTS]) / sums[MAGNITUDE], 0)
        columns = {
            "step": own.slot,
            "value": sums[SUM] / sums[WEIGHT],
            "patients": sums[PATIENTS],
            "time": np.array(self.setting.recipe.clock.labels(steps), object)[index],
            "sd": sd_of(sums[WEIGHT], sums[SUM], sums[SQUARES]),
            "nonzero": sums[NONZERO],
            "dominance": np.minimum(dominance, 1),
        }
        yield "series", own.where | columns

    def scores(self, real: State, other: State) -> dict[str, Score]:
        fewest = self.setting.spec.min_patients
        scorable = real.sums[..., PATIENTS] >= fewest
        both = scorable & (other.sums[..., PATIENTS] >= fewest)
        x, y = (np.where(both, side.sums[..., SUM] / side.sums[..., WEIGHT], 0) for side in (real, other))
        steps = both.sum(-1)

        # Each scored step is paired with the scored step before it, across any gap.
        before = np.maximum.accumulate(np.where(both, np.arange(both.shape[-1]), -1), axis=-1)[..., :-1]
        paired, dt = both[..., 1:] & (before >= 0), real.slots[1:] - real.slots[before]
        dx, dy = (_changes(series, before, paired) for series in (x, y))
        pairs = np.where(steps > 1, steps - 1, np.nan)
        flat_x, flat_y = ~dx.any(-1), ~dy.any(-1)

        rmse = np.sqrt(((x - y) ** 2).sum(-1) / steps)
        sts = np.where(steps > 1, np.sqrt((np.where(paired, (dy - dx) / dt, 0) ** 2).sum(-1)), np.nan)
        ds = (paired & (dx * dy >= 0)).sum(-1) / pairs
        cx, cy = (both * (series - (series.sum(-1) / steps)[..., None]) for series in (x, y))
        r = (cx * cy).sum(-1) / np.sqrt((cx * cx).sum(-1) * (cy * cy).sum(-1))
        r = np.where(flat_x | flat_y, np.nan, r.clip(-1, 1))

        none = (steps == 0, f"no step has at least {fewest} patients (min_patients) on both sides")
        few = [none, (steps == 1, "only one step can be scored")]
        constant = [
            (flat, f"the series of {self.scale.name} is constant in {side}")
            for flat, side in [(flat_x & flat_y, "both datasets"), (flat_x, "the real data"), (flat_y, "{dataset}")]
        ]
        unscorable = (True, f"no real step has at least {fewest} patients (min_patients)")
        return {
            "rmse": Score(1 / (1 + rmse), 1, rmse, undefined=[none]),
            "pearson": Score((r + 1) / 2, 1, r, undefined=few + constant),
            "ds": Score(ds, 1, 1 - ds, undefined=few),
            "sts": Score(1 / (1 + sts), 1, sts, undefined=few),
            "coverage": Score(steps / scorable.sum(-1), 1, scorable.sum(-1) - steps, undefined=[unscorable]),
        }

    def readings(self, state: State) -> list[Reading]:
        kind, patients = self.scale.kind, state.sums[:2, ..., PATIENTS]
        weight = np.where(patients.min(0) >= self.setting.fewest, patients.sum(0), 0)
        windows = self._windows(state.slots)
        inside = np.vstack([windows, np.eye(len(state.slots), dtype=bool)]) > 0
        ends = [inside.argmax(1), inside.shape[1] - 1 - inside[:, ::-1].argmax(1)]
        filled = well_filled(weight if kind == "number" else state.sums[:2, ..., NONZERO].sum(0) * (weight > 0))
        values = over_time(state.sums[..., SUM] / state.sums[..., WEIGHT], weight, windows)
        most = np.stack([patients[..., window > 0].max(-1) for window in windows], axis=-1)
        return [
            Reading(
                _MEASURES.get(kind, "mean"),
                values,
                "mean" if kind == "number" else "relative",
                self.scale.sd,
                "share" if kind in ZERO_ONE else "units",
                grain=1 if kind in ZERO_ONE else self.scale.sd,
                support=np.concatenate([most, patients], axis=-1),
                # A rare category could never be shown to be within 10%, so `spread` decides for categories.
                decides=np.concatenate([filled @ windows.T > 0, filled], axis=-1) & (kind != "share"),
                spans=state.slots[np.column_stack(ends)],
                absent=("invented: the real data has none", "missing: it never occurs") if kind in ZERO_ONE else None,
            ),
            *self._missing_steps(state),
        ]

    def _missing_steps(self, state: State) -> list[Reading]:
        """A step with too few patients has no mean to compare. That is a fault where chance would have given many."""
        patients, everyone = state.sums[..., PATIENTS], state.everyone[..., None]
        share, fewest = patients / everyone, self.setting.fewest
        expected = np.minimum(share[0] * everyone[1], patients[0])
        is_missing = (patients[1] < fewest) & (expected >= _SURELY * fewest) & (state.observed[1, :, None] > 0)
        if not is_missing.any():
            return []
        spans = np.column_stack([state.slots, state.slots])
        # The estimate that leads a reading stands for all steps, and here says nothing.
        share, is_missing = (np.insert(array, 0, 0, axis=-1) for array in (share, is_missing))
        spans = np.vstack([state.slots[[0, -1]], spans])
        measure, support = "share of patients with a value", everyone[:2] * is_missing
        return [Reading(measure, share, "relative", 1, "share", 1, support, False, is_missing, spans)]

    def _windows(self, steps: np.ndarray) -> np.ndarray:
        """All steps; then each period, everything from it on, and everything up to it."""
        period = self.setting.periods.of(steps)
        each = np.unique(period)[:, None]
        parts = np.unique(np.vstack([period == each, period >= each, period <= each]), axis=0)
        parts = parts[(parts.sum(1) > 1) & ~parts.all(1)]
        return np.vstack([np.ones(len(steps)), parts])


def _changes(series: np.ndarray, before: np.ndarray, paired: np.ndarray) -> np.ndarray:
    changes = series[..., 1:] - np.take_along_axis(series, before, axis=-1)
    return np.where(paired & (np.abs(changes) > _ROUNDING * np.abs(series).max(-1, keepdims=True)), changes, 0)
