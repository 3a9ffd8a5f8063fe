"""The distribution of a variable in each period: its SD and deciles, or a category's share."""

from collections.abc import Mapping

import numpy as np

from fidspark.metrics.base import Metric, Reading, State, Terms
from fidspark.metrics.estimates import Bins, lie_together, over_time, sd_of, share_above, well_filled
from fidspark.metrics.trajectories import Trajectories
from fidspark.phrases import number

ROBUST_SD = "robust SD"


class Spread(Metric):
    name = "spread"
    kinds = ("number", "amount", "count", "share")
    aspect = "series"

    def fit(self, real: Trajectories, others: Mapping[str, Trajectories]) -> None:
        self.bins = Bins([0.5]) if self.scale.kind == "share" else Bins.fitted(real.raw.values, 10, self.scale.rounding)
        self.slot_count = len(self.setting.periods) * len(self.bins)

    def measure(self, x: Trajectories) -> Terms:
        slots = x.pick(x.patients.period) * len(self.bins) + self.bins.of(x.raw.values)
        return Terms(x.offsets, slots, [np.ones(len(slots)), x.standard, x.standard**2])

    def readings(self, state: State) -> list[Reading]:
        periods = self.setting.periods
        sums = state.sums.reshape(*state.sums.shape[:2], len(periods), len(self.bins), -1)
        moments = sums.sum(3)
        patients = np.minimum(moments[:2, ..., 0] / periods.depth, state.observed[:2, :, None])  # at the least
        weight = np.where(patients.min(0) >= self.setting.fewest, moments[:2, ..., 0].sum(0), 0)
        always = np.ones((1, len(periods)))
        decides = np.column_stack([weight.any(-1), well_filled(weight)])
        spans = np.column_stack([np.r_[periods.first[0], periods.first], np.r_[periods.last[-1], periods.last]])
        support = np.concatenate([state.observed[:2, :, None], patients], axis=-1)

        edges = len(self.bins.edges)
        above = over_time(np.moveaxis(share_above(sums[..., 0]), -1, 0), weight, always)
        is_share = self.scale.kind == "share"
        details = [f"share of values of {number(edge)} or more" for edge in self.bins.edges]
        distribution = Reading(
            "share" if is_share else "share of higher values",
            np.concatenate(list(above), axis=-1),
            "distribution",
            form="share",
            support=np.tile(support, edges),
            decides=np.tile(decides, edges),
            spans=np.tile(spans, (edges, 1)),
            details=None if is_share else np.repeat(details, len(spans)).tolist(),
        )
        if is_share:
            return [distribution]
        sd = over_time(sd_of(*np.moveaxis(moments, -1, 0)) * self.scale.sd, weight, always)
        support = support * lie_together(*np.moveaxis(moments[:2].sum(2), -1, 0)[:2])[:, None]
        return [
            Reading(ROBUST_SD, sd, "relative", grain=self.scale.sd, support=support, decides=decides, spans=spans),
            distribution,
        ]
