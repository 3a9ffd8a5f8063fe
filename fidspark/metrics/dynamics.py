"""How a patient's value moves from one observed step to the next."""

import numpy as np

from fidspark.kernels.sums import count_jumps, pair_sums
from fidspark.metrics.base import Metric, Reading, State, Terms
from fidspark.metrics.estimates import correlation_of, lie_together, sd_of
from fidspark.metrics.setting import NUMERIC, ZERO_ONE
from fidspark.metrics.trajectories import Trajectories

LAG_1, LAG_2, POINTS, JUMPS = slice(0, 6), slice(6, 12), slice(12, 18), slice(18, 20)
WITHIN_SQUARES, WITH_PAIRS, WITH_TRIPLES = range(20, 23)
_JUMP = 0.5  # real SDs


class Dynamics(Metric):
    name = "dynamics"
    kinds = (*NUMERIC, "share")
    aspect = "dynamics"

    def measure(self, x: Trajectories) -> Terms:
        values = x.raw.values if self.scale.kind in ZERO_ONE else x.standard
        terms = np.empty((WITH_TRIPLES + 1, x.batch.size))
        for lag, part in enumerate([POINTS, LAG_1, LAG_2]):
            pair_sums(values, values, x.offsets, lag, terms[part])
        count_jumps(values, x.offsets, _JUMP, terms[JUMPS])
        count, total, _, squares = terms[POINTS][:4]
        terms[WITHIN_SQUARES] = squares - total**2 / np.maximum(count, 1)
        terms[WITH_PAIRS], terms[WITH_TRIPLES] = x.lengths > 1, x.lengths > 2
        return Terms.one_each(terms)

    def readings(self, state: State) -> list[Reading]:
        sums = state.sums[:, :, 0]
        pairs, before, after, before_squared, after_squared, products = np.moveaxis(sums[..., LAG_1], -1, 0)
        points, total, _, squares = np.moveaxis(sums[..., POINTS][..., :4], -1, 0)
        within = sums[..., WITHIN_SQUARES] / pairs / sd_of(points, total, squares) ** 2
        two, three = sums[:2, :, WITH_PAIRS, None], sums[:2, :, WITH_TRIPLES, None]
        if self.scale.kind not in ZERO_ONE:
            two, three = (patients * lie_together(points, total)[:, None] for patients in (two, three))
        decides = self.scale.kind != "share"  # a rare category has too few events ever to be shown to match
        readings = [
            Reading("lag-1 autocorrelation", correlation_of(sums[..., LAG_1]), "correlation", support=two),
            Reading("lag-2 autocorrelation", correlation_of(sums[..., LAG_2]), "correlation", support=three),
            Reading("share of variance within patients", within, "correlation", form="share", support=two),
        ]
        if self.scale.kind in ZERO_ONE:
            onset, remission = (after - products) / (pairs - before), (before - products) / before
            # Remission rests on the few patients who have the condition, and the autocorrelation already bounds it.
            few = np.minimum(two, before[:2, :, None])
            readings += [
                Reading("chance of turning on", onset, "relative", form="share", support=two),
                Reading("chance of turning off", remission, "relative", form="share", support=few, decides=False),
            ]
        else:
            change = sd_of(pairs, after - before, before_squared + after_squared - 2 * products) * self.scale.sd
            readings += [
                Reading("robust SD of step-to-step changes", change, "relative", grain=self.scale.sd, support=two),
                Reading("share of large rises", sums[..., JUMPS.start] / pairs, "distribution", 1, "share", 1, two),
                Reading("share of large falls", sums[..., JUMPS.start + 1] / pairs, "distribution", 1, "share", 1, two),
            ]
        for reading in readings:
            reading.decides &= decides
        return readings
