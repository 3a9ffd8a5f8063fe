"""Each level's share of the patients."""

import numpy as np

from fidspark.metrics.base import Metric, Reading, State, Terms
from fidspark.metrics.setting import WHOLE
from fidspark.metrics.trajectories import Trajectories


class Mix(Metric):
    name = "mix"

    def applies(self) -> bool:
        return self.scale.kind == WHOLE and bool(self.setting.spec.covariates)

    def measure(self, x: Trajectories) -> Terms:
        return Terms.one_each([np.ones(x.batch.size)])

    def readings(self, state: State) -> list[Reading]:
        patients = state.sums[:, :, 0, 0]
        shares = patients / patients[:, :1]
        shares[:, 0] = np.nan  # the whole population's share says nothing
        absent = ("invented: the real data has no such level", "missing: no patient has this level")
        support = patients[:2, :1, None]
        return [Reading("share of patients", shares, "relative", form="share", support=support, absent=absent)]
