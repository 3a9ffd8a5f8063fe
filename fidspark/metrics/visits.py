"""When and how often patients are seen, and how often each variable is measured when they are."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from fidspark.batch.batch import Batch
from fidspark.batch.rows import starts_of_runs
from fidspark.metrics.base import Metric, Reading, State, Terms
from fidspark.metrics.estimates import Bins
from fidspark.metrics.setting import NUMERIC, WHOLE, Scale
from fidspark.metrics.trajectories import Trajectories

VISITS, MEASURED, MOMENTS, STEPS, WITH_GAPS = range(5)  # terms; for whole patients, histograms follow them
_SHAPES = ("number of visits", "first step", "last step", "gap between visits")


class Visits(Metric):
    """A visit is a step with an event."""

    name = "visits"

    def applies(self) -> bool:
        is_first_category = self.scale.kind == "share" and self.scale.row == self.setting.recipe.sources.index(
            self.scale.source
        )
        return self.scale.kind in (WHOLE, *NUMERIC) or is_first_category

    def fit(self, real: Trajectories, others: Mapping[str, Trajectories]) -> None:
        shapes = _shapes(real.batch) if self.scale.kind == WHOLE else []
        self.bins = [Bins.fitted(values, 10) for _, values in shapes]
        self.bins[:-1] = [Bins(np.unique(np.ceil(bins.edges))) for bins in self.bins[:-1]]  # of whole numbers
        self.ends = np.cumsum([WITH_GAPS + 1, *map(len, self.bins)])

    def measure(self, x: Trajectories) -> Terms:
        batch, everything = x.batch, x.patients.of(Scale())
        visits = everything.total(batch.moments > 0)
        if self.scale.kind != WHOLE:
            return Terms.one_each([visits, x.lengths])
        terms = np.empty((self.ends[-1], batch.size))
        terms[: WITH_GAPS + 1] = visits, visits, x.total(batch.moments), x.lengths, visits > 1
        for (patient, values), bins, end in zip(_shapes(batch), self.bins, self.ends[1:], strict=True):
            counts = np.bincount(bins.of(values) * batch.size + patient, minlength=len(bins) * batch.size)
            terms[end - len(bins) : end] = counts.reshape(len(bins), -1)
        return Terms.one_each(terms)

    def readings(self, state: State) -> list[Reading]:
        sums, everyone = state.sums[:, :, 0], state.everyone[:2, :, None]
        if self.scale.kind != WHOLE:
            return self._of_a_variable(state, sums, everyone)
        shapes = zip(_SHAPES, self.bins, self.ends[1:], strict=True)
        readings = [bins.reading(name, sums[..., end - len(bins) : end]) for name, bins, end in shapes]
        readings[-1].support = sums[:2, :, WITH_GAPS, None]
        means = {
            "mean number of visits": sums[..., VISITS] / state.everyone,
            "number of event times in a visit": sums[..., MOMENTS] / sums[..., VISITS],
        }
        if self.setting.spec.enrolment:
            means["mean number of enrolled steps"] = sums[..., STEPS] / state.everyone
        return [Reading(name, values, "relative", support=everyone) for name, values in means.items()] + readings

    def _of_a_variable(self, state: State, sums: np.ndarray, everyone: np.ndarray) -> list[Reading]:
        ever, density = state.observed / state.everyone, sums[..., MEASURED] / sums[..., VISITS]
        empty = np.zeros(ever.shape[1], bool)
        empty[0] = ever[1, 0] == 0 and ever[0, 0] >= 0.5
        absent = ("measured, but never in the real data", "no usable values")
        share = partial(Reading, form="share", support=everyone, absent=absent)
        measured = share("share of patients with a value", ever, "distribution", certain=empty[:, None])
        if self.scale.kind in ("flag", "amount", "count"):  # they have values between visits too
            return [measured]
        return [
            measured,
            share("share of visits with a value", density, "distribution"),
            # Five points say nothing about a rare test.
            share("share of visits with a value", density, "relative", decides=False),
        ]


def _shapes(batch: Batch) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each of _SHAPES, the patients and their values."""
    visited = np.flatnonzero(batch.moments)
    patient, steps, ticks = batch.owner[visited], batch.steps[visited], batch.ticks[visited]
    first = starts_of_runs(patient)
    last, later = np.roll(first, -1), ~first[1:]
    return [
        (np.arange(batch.size), np.bincount(patient, minlength=batch.size).astype(float)),
        (patient[first], steps[first].astype(float)),
        (patient[last], steps[last].astype(float)),
        (patient[1:][later], np.diff(ticks)[later]),
    ]
