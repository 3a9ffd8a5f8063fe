"""The share of values and events that cannot be right."""

from collections.abc import Mapping

import numpy as np

from fidspark.batch.timeline import AFTER_DEATH, OUTSIDE_ENROLMENT, UNREADABLE_TIME
from fidspark.batch.values import DUPLICATE, OUT_OF_RANGE, UNREADABLE
from fidspark.metrics.base import Metric, Reading, State, Terms
from fidspark.metrics.setting import NUMERIC, WHOLE
from fidspark.metrics.trajectories import Trajectories

_OF_EVENTS = {
    UNREADABLE_TIME: "share of events with an unreadable time",
    AFTER_DEATH: "share of events after death",
    OUTSIDE_ENROLMENT: "share of events outside enrolment",
}
FAR_OUT = "share of values far outside the real range"
_OF_VALUES = ("share of unusable values", "share of duplicate times", FAR_OUT)
_HEAP = 0.005  # so many values on the extreme show it to be a hard limit, like 100% saturation


class Validity(Metric):
    name = "validity"
    kinds = (*NUMERIC, WHOLE)

    def fit(self, real: Trajectories, others: Mapping[str, Trajectories]) -> None:
        self.lowest, self.highest = -np.inf, np.inf
        if self.scale.kind == WHOLE or not len(values := real.raw.values):
            return
        margin, least, most = (self.scale.ceiling - self.scale.floor) / 2, values.min(), values.max()
        self.lowest, self.highest = self.scale.floor - margin, self.scale.ceiling + margin
        if least >= 0:
            self.lowest = max(self.lowest, 0)
        if np.sum(values == most) >= max(_HEAP * len(values), 30) and most > least:
            self.highest = most + 1e-6 * abs(most)

    def measure(self, x: Trajectories) -> Terms:
        """Pairs of terms: what is wrong, and out of how many."""
        batch, name = x.batch, self.scale.name
        if self.scale.kind == WHOLE:
            wrong = [batch.problem(self.setting.recipe.clock.column, problem) for problem in _OF_EVENTS]
            return Terms.one_each([term for count in wrong for term in (count, batch.events)])
        usable = batch.usable[self.scale.source]
        unusable = batch.problem(name, UNREADABLE) + batch.problem(name, OUT_OF_RANGE)
        far = x.total((x.raw.values < self.lowest) | (x.raw.values > self.highest))
        return Terms.one_each([unusable, usable + unusable, batch.problem(name, DUPLICATE), usable, far, x.lengths])

    def readings(self, state: State) -> list[Reading]:
        sums, support = state.sums[:, :, 0], state.everyone[:2, :, None]
        return [
            Reading(measure, sums[..., 2 * i] / sums[..., 2 * i + 1], "unusable", form="share", support=support)
            for i, measure in enumerate(_OF_EVENTS.values() if self.scale.kind == WHOLE else _OF_VALUES)
        ]
