"""How predictable each trajectory is: sample entropy (Budu 2024, section II-C)."""

import numpy as np

from fidspark.kernels.entropy import match_counts, sample_entropy
from fidspark.metrics.base import Metric, Reading, Rows, Score, State, Terms, Totals
from fidspark.metrics.estimates import Bins
from fidspark.metrics.trajectories import Trajectories

BINS = Bins(np.arange(1, 13) / 4)
UNDEFINED = len(BINS)
PATIENTS, ENTROPY, LONGER_MATCHES, MATCHES = range(4)


class Entropy(Metric):
    name = "entropy"
    score_names = ("sampen", "sampen_undefined", "sampen_pooled")
    aspect = "predictability"
    derived = True
    slot_count = UNDEFINED + 1

    def measure(self, x: Trajectories) -> Terms:
        options = self.setting.spec.entropy
        longer, matches = match_counts(x.raw, options.m, options.r, not options.absolute)
        entropy = sample_entropy(longer, matches)
        slots = np.where(np.isnan(entropy) & (x.lengths > 0), UNDEFINED, BINS.of(entropy))
        return Terms.some_each([slots], [np.nan_to_num(entropy)], [longer], [matches], sampen=entropy)

    def tables(self, own: Totals, real: Totals) -> Rows:
        yield "distributions", {"metric": "sampen", **BINS.rows(own, 0, UNDEFINED)}

    def scores(self, real: State, other: State) -> dict[str, Score]:
        (x, x_defined), (y, y_defined) = _summaries(real), _summaries(other)
        why = [(True, "no trajectory is long enough and has a repeated pattern")]
        sizes = {"sampen": (x_defined, y_defined)}
        return {name: Score(y[name], x[name], y[name] - x[name], sizes.get(name), why) for name in x}

    def readings(self, state: State) -> list[Reading]:
        summaries, defined = _summaries(state)
        if not defined[:2].any():
            return []
        common = defined[:2].sum(0) >= 0.1 * state.observed[:2].sum(0)
        return [
            BINS.reading("sample entropy", state.sums[..., :UNDEFINED, PATIENTS], decides=common[:, None]),
            Reading("share with undefined entropy", summaries["sampen_undefined"], "distribution", form="share"),
        ]


def _summaries(state: State) -> tuple[dict[str, np.ndarray], np.ndarray]:
    total, undefined = state.sums.sum(-2), state.sums[..., UNDEFINED, PATIENTS]
    defined = total[..., PATIENTS] - undefined
    return {
        "sampen": total[..., ENTROPY] / defined,
        "sampen_undefined": undefined / total[..., PATIENTS],
        "sampen_pooled": np.log(total[..., MATCHES] / total[..., LONGER_MATCHES]),
    }, defined
