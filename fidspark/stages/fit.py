"""The first stage: from a sample of each dataset to a design that measures every batch the same way."""

import difflib
import os
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from fidspark.batch.baselines import Baseline
from fidspark.batch.batch import Batch, prepare
from fidspark.batch.recipe import Recipe
from fidspark.batch.rows import Rows
from fidspark.batch.timeline import lay_out
from fidspark.batch.values import extremes_of
from fidspark.errors import InputError
from fidspark.events import TimeKind
from fidspark.metrics import METRICS, Metric, Pairing
from fidspark.metrics.groups import Grouping, pair_groupings
from fidspark.metrics.setting import NUMERIC, Scale, Setting
from fidspark.metrics.trajectories import Patients
from fidspark.spec import Spec
from fidspark.stages.calibrate import fit_periods, fit_recipe, fit_scales
from fidspark.stages.refusals import check_overlap, check_sample
from fidspark.tables import REAL

_REAL_SAMPLE, _OTHER_SAMPLE, _LEAST_SAMPLE = 5_000, 2_500, 200  # patients
_SAMPLE_ROWS = 1_000_000
_SAMPLE_VALUES = 20_000_000  # steps times variables that the driver holds of one dataset
_BATCH_STEPS, _BATCH_VALUES, _BATCH_ROWS = 200_000, 5_000_000, 2_000_000
_SHARD_BATCHES, _SHARD_TRAJECTORIES, _SHARD_ROWS = 8, 2_000_000, 4_000_000  # a worker holds a shard's results
LEDGER = ("ledger", None)


class Sample(NamedTuple):
    """All the events of the patients whose keys are the lowest `fraction` of all keys."""

    dataset: str
    role: str
    events: pa.Table
    fraction: float
    rows: int  # in the whole dataset


def sample_fraction(role: str, rows: int, patients: int) -> float:
    wanted = _REAL_SAMPLE if role == REAL else _OTHER_SAMPLE
    fraction = min(wanted / patients, max(_SAMPLE_ROWS / rows, _LEAST_SAMPLE / patients))
    return 1 if fraction > 0.8 else fraction


class Split(NamedTuple):
    """A dataset has 2**batch_bits batches and 2**shard_bits shards. Only its size decides them, never the cluster."""

    batch_bits: int
    shard_bits: int

    @classmethod
    def of(cls, patients: float, steps: float, variables: int, rows: int) -> "Split":
        batches = max(1, steps / _BATCH_STEPS, steps * variables / _BATCH_VALUES, rows / _BATCH_ROWS)
        shards = max(2, batches / _SHARD_BATCHES, patients * variables / _SHARD_TRAJECTORIES, rows / _SHARD_ROWS)
        batch_bits, shard_bits = (int(np.ceil(np.log2(count))) for count in (batches, shards))
        return cls(batch_bits, min(shard_bits, batch_bits))


@dataclass
class Design:
    setting: Setting
    roles: dict[str, str]  # every dataset, the real one first
    baselines: list[Baseline]
    splits: dict[str, Split]
    metrics: dict[Scale, list[Metric]] = field(default_factory=dict)
    pairings: list[Pairing] = field(default_factory=list)

    def __post_init__(self) -> None:
        sizes = self.setting.patients
        self.groupings: dict[str, tuple[Grouping, Grouping]] = {
            name: pair_groupings(sizes[REAL], sizes[name]) for name in self.setting.others
        }
        self.cells = {name: own.starts for name, (_, own) in self.groupings.items()}
        self.cells[REAL] = np.unique(np.concatenate([[0], *(real.starts for real, _ in self.groupings.values())]))

    @property
    def topics(self) -> list[tuple[str, Hashable]]:
        """The units of merging: a variable's states, a pairing's topic, or the ledger of counts."""
        paired = [(pairing.name, topic) for pairing in self.pairings for topic in pairing.topics]
        return [*(("variable", scale) for scale in self.metrics), *paired, LEDGER]


def reports(spec: Spec, metric: type[Metric] | type[Pairing] | Metric | Pairing) -> list[str]:
    """The metric's scores that the config asks for, by their own names or by the metric's."""
    everything = spec.metrics is None or metric.name in spec.metrics
    return [name for name in metric.score_names if everything or name in (spec.metrics or ())]


def judges(spec: Spec, metric: type[Metric] | type[Pairing]) -> bool:
    is_check = metric.is_check if issubclass(metric, Pairing) else metric.readings is not Metric.readings
    return is_check and (spec.checks is None or metric.name in spec.checks)


def check_choices(spec: Spec) -> None:
    everything = spec.model_copy(update={"checks": None})
    known = {
        "metrics": [name for metric in METRICS if metric.score_names for name in (metric.name, *metric.score_names)],
        "checks": [metric.name for metric in METRICS if judges(everything, metric)],
    }
    for key, names in known.items():
        for name in set(getattr(spec, key) or ()) - set(names):
            nearest = "".join(f"Did you mean '{near}'? " for near in difflib.get_close_matches(name, names, 1))
            raise InputError(f"'{name}' is not one of the {key}.", f"{nearest}Choose from {', '.join(names)}.")


@contextmanager
def blaming(dataset: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(error.cause, error.fix, error.dataset or dataset) from None


def calibrate(
    spec: Spec,
    kind: TimeKind,
    samples: Sequence[Sample],
    last_event: float | None,
    scan_extremes: Callable[[Recipe], np.ndarray],
) -> tuple[Design, dict[str, Batch]]:
    """A design without its metrics, and each dataset's sample as a batch."""
    spec = spec.model_copy(update={"real": None, "synthetic": {}, "holdout": None})  # workers need no sources
    rows = {sample.dataset: Rows(sample.events) for sample in samples}
    with blaming(REAL):
        recipe = fit_recipe(spec, kind, rows.values(), last_event, all(sample.fraction == 1 for sample in samples))
    batches, patients, sampled, splits = {}, {}, {}, {}
    for name, _, _, fraction, row_count in samples:
        with blaming(name):
            batch = batches[name] = _prepare_sample(rows[name], recipe)
            check_sample(batch, recipe, is_real=name == REAL)
            check_overlap(batches[REAL], batch, recipe)
        patients[name] = rows[name].size / fraction
        sampled[name] = batch.size / patients[name]
        splits[name] = Split.of(patients[name], len(batch.steps) / sampled[name], len(batch.values), row_count)

    real = batches[REAL]
    extremes = np.zeros((len(spec.variables), 2))
    if "random" in spec.baselines:
        extremes = extremes_of(rows[REAL], recipe) if samples[0].fraction == 1 else scan_extremes(recipe)
    one_row_each = bool(real.events.max() == 1 and np.diff(real.offsets).max() == 1)
    baselines = [Baseline(name, recipe, one_row_each, extremes) for name in spec.baselines]
    for baseline in baselines:
        name = baseline.name
        batches[name], patients[name], sampled[name] = baseline.of(real), patients[REAL], sampled[REAL]

    with blaming(REAL):
        setting = Setting(recipe, fit_scales(real, recipe), fit_periods(real, spec.min_patients), patients, sampled)
    roles = {sample.dataset: sample.role for sample in samples} | dict.fromkeys(spec.baselines, "baseline")
    return Design(setting, roles, baselines, splits), batches


def _prepare_sample(rows: Rows, recipe: Recipe) -> Batch:
    """Enrolment can turn a few rows into very many steps, so the sample is cut to what the driver should hold."""
    if recipe.fills_zeros or recipe.spec.enrolment or len(rows.time) * len(recipe.sources) > _SAMPLE_VALUES:
        affordable = np.searchsorted(lay_out(rows, recipe).offsets, _SAMPLE_VALUES / len(recipe.sources))
        if (kept := max(int(affordable), 100)) < rows.size:
            rows = Rows(rows.table.take(rows.order[: rows.starts[kept]]))
    return prepare(rows, recipe)


def fit_metrics(design: Design, batches: dict[str, Batch]) -> None:
    setting, spec = design.setting, design.setting.spec
    names = [scale.name for scale in setting.scales if scale.kind in NUMERIC]
    for cohort, rule in spec.dtw.cohorts.items():
        if rule.variable not in names:
            raise InputError(
                f"dtw.cohorts.{cohort} is about '{rule.variable}', which is not a numeric variable of this audit.",
                f"Choose from {', '.join(names)}.",
            )
    samples = {name: Patients(name, batch, setting) for name, batch in batches.items()}
    chosen = [metric for metric in METRICS if reports(spec, metric) or judges(spec, metric)]

    def fit_variable(scale: Scale) -> list[Metric]:
        others = {name: patients.of(scale) for name, patients in samples.items()}
        real = others.pop(REAL)
        metrics = [metric(scale, setting) for metric in chosen if issubclass(metric, Metric)]
        metrics = [metric for metric in metrics if metric.applies()]
        with np.errstate(all="ignore"):
            for metric in metrics:
                metric.fit(real, others)
        return metrics

    scales = [Scale(), *setting.scales]  # whole patients first, as they take longest
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        fitted = dict(zip(scales, pool.map(fit_variable, scales), strict=True))
    design.metrics = {scale: fitted[scale] for scale in [*setting.scales, Scale()]}
    design.pairings = [metric(setting) for metric in chosen if issubclass(metric, Pairing)]
    for pairing in design.pairings:
        pairing.fit(samples)
