"""How a variable moves with the others, at the same step and from one of a patient's steps to the next."""

from collections.abc import Mapping

import numpy as np

from fidspark.kernels.sums import pair_sums
from fidspark.metrics.base import Metric, Reading, State, Terms
from fidspark.metrics.estimates import correlation_of
from fidspark.metrics.trajectories import Trajectories

_MOST_PARTNERS = 8  # so that the cost grows with the variables and not with their square
_LAGS = {0: "correlation with {}", 1: "correlation with the next {}"}
_TERMS = 7  # the six sums of a correlation, and the patients behind them
_POINTS_TO_CHOOSE_BY = 5_000


class Correlation(Metric):
    name = "correlation"
    aspect = "dynamics"

    def applies(self) -> bool:
        return super().applies() and len(self.setting.numeric) > 1

    def fit(self, real: Trajectories, others: Mapping[str, Trajectories]) -> None:
        self.partners = [scale for scale in self.setting.numeric if scale != self.scale]
        if len(self.partners) > _MOST_PARTNERS:
            # Choosing on the real data alone would favour the pairs whose real correlation is high by chance.
            strength = sum(self._strengths(sample) for sample in (real, *others.values()))
            self.partners = [self.partners[i] for i in np.sort(np.argsort(-strength, kind="stable")[:_MOST_PARTNERS])]

    def _strengths(self, x: Trajectories) -> np.ndarray:
        standard = x.patients.standard[:, : _POINTS_TO_CHOOSE_BY * len(x.batch.steps) // max(1, len(x.steps))]
        sums = np.empty((len(self.partners), 6, 1))
        for partner, out in zip(self.partners, sums, strict=True):
            pair_sums(standard[self.scale.row], standard[partner.row], np.array([0, standard.shape[1]]), 0, out)
        return np.nan_to_num(correlation_of(sums[..., 0]) ** 2 * sums[:, 0, 0])

    def measure(self, x: Trajectories) -> Terms:
        standard = x.patients.standard
        terms = np.empty((len(self.partners), len(_LAGS), _TERMS, x.batch.size))
        for partner, by_lag in zip(self.partners, terms, strict=True):
            for lag, out in zip(_LAGS, by_lag, strict=True):
                pair_sums(standard[self.scale.row], standard[partner.row], x.batch.offsets, lag, out)
                np.sign(out[0], out=out[-1])
        return Terms.one_each(terms.reshape(-1, x.batch.size))

    def readings(self, state: State) -> list[Reading]:
        sums = state.sums.reshape(*state.sums.shape[:2], len(self.partners), len(_LAGS), _TERMS)
        r, patients = correlation_of(sums[..., :-1]), sums[:2, ..., -1]
        # Two variables that are seldom measured together may differ, but cannot hold up a `matches`.
        common = patients.sum(0) >= 0.1 * state.observed[:2].sum(0)[:, None, None]
        return [
            Reading(
                measure.format(partner.name),
                r[:, :, index, lag],
                "correlation",
                support=patients[:, :, index, lag, None],
                decides=common[:, index, lag, None],
                partner=partner.name,
            )
            for index, partner in enumerate(self.partners)
            for lag, measure in _LAGS.items()
        ]
