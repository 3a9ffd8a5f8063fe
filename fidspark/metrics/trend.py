"""Where each trajectory is heading: the slope and curvature of a quadratic (Budu 2024, section II-D)."""

from collections.abc import Mapping

import numpy as np

from fidspark.kernels.trend import quadratic
from fidspark.metrics.base import Metric, Reading, Rows, Score, State, Terms, Totals
from fidspark.metrics.estimates import ABOVE_ROUNDING, Bins, spread_of
from fidspark.metrics.trajectories import Trajectories

PATIENTS, VALUE, CLIPPED = range(3)
TOO_SHORT = 0  # a slot; the slope's bins follow it, and then the curvature's


class Trend(Metric):
    name = "trend"
    score_names = ("slope", "slope_scaled", "curvature", "slope_sign")
    aspect = "direction"
    score_terms = VALUE + 1

    def fit(self, real: Trajectories, others: Mapping[str, Trajectories]) -> None:
        slope, curvature = quadratic(real.steps, real.raw)
        self.floor, self.ceiling, _, sd = spread_of(slope[~np.isnan(slope)])
        fitted = ~np.isnan(slope)
        spans = real.steps[real.offsets[1:][fitted] - 1] - real.steps[real.offsets[:-1][fitted]]
        half_span = float(np.median(spans)) / 2 if len(spans) else 1
        rounding = self.scale.rounding / half_span
        self.sd = max(sd, ABOVE_ROUNDING * rounding)
        self.slope_bins = Bins.fitted(slope, 20, rounding)
        self.curvature_bins = Bins.fitted(curvature, 10, rounding / half_span)
        self.slopes = slice(1, 1 + len(self.slope_bins))
        self.slot_count = self.slopes.stop + len(self.curvature_bins)
        self.curvatures = slice(self.slopes.stop, self.slot_count)

    def measure(self, x: Trajectories) -> Terms:
        slope, curvature = quadratic(x.steps, x.raw)
        too_short = np.isnan(slope) & (x.lengths > 0)
        slope_slots = np.where(too_short, TOO_SHORT, self.slope_bins.of(slope, self.slopes.start))
        known = np.where(too_short, 0, slope)
        return Terms.some_each(
            [slope_slots, self.curvature_bins.of(curvature, self.curvatures.start)],
            [known, curvature],
            [known.clip(self.floor, self.ceiling), curvature],
            slope=slope,
            curvature=curvature,
        )

    def tables(self, own: Totals, real: Totals) -> Rows:
        yield "distributions", {"metric": "slope", **self.slope_bins.rows(own, self.slopes.start, TOO_SHORT)}
        yield "distributions", {"metric": "curvature", **self.curvature_bins.rows(own, self.slopes.stop, TOO_SHORT)}

    def scores(self, real: State, other: State) -> dict[str, Score]:
        n_real, n_other = sizes = [side.sums[..., self.slopes, PATIENTS].sum(-1) for side in (real, other)]
        why = [(True, "no trajectory has 3 steps")]

        def mean(slots: slice, per: float = 1) -> Score:
            x, y = (
                side.sums[..., slots, VALUE].sum(-1) / n / per for side, n in zip((real, other), sizes, strict=True)
            )
            return Score(y, x, y - x, (n_real, n_other), why)

        slope = mean(self.slopes)
        x_sign, y_sign = (np.sign(np.round(value / self.scale.sd, 12)) for value in (slope.reference, slope.value))
        return {
            "slope": slope,
            "slope_scaled": mean(self.slopes, self.scale.high - self.scale.low),
            "curvature": mean(self.curvatures),
            "slope_sign": Score(1 - np.sign(np.abs(x_sign - y_sign)), 1, None, (n_real, n_other), why),
        }

    def readings(self, state: State) -> list[Reading]:
        slopes = state.sums[..., self.slopes, :]
        patients = slopes[..., PATIENTS].sum(-1)
        mean = slopes[..., CLIPPED].sum(-1) / patients
        return [
            Reading("mean slope", mean, "mean", self.sd, grain=self.sd, support=patients[:2, :, None]),
            self.slope_bins.reading("slope", slopes[..., PATIENTS]),
            self.curvature_bins.reading("curvature", state.sums[..., self.curvatures, PATIENTS]),
        ]
