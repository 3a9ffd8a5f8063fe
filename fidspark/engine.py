"""The whole audit, from a config to its tables."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

from pyspark.sql import SparkSession

from fidspark.errors import InputError
from fidspark.inputs import open_inputs
from fidspark.inputs.session import Session
from fidspark.outcome import Outcome
from fidspark.plans import passes, samples
from fidspark.spec import Spec
from fidspark.stages import fit
from fidspark.stages.finish import finish


def run(spark: SparkSession, spec: Spec, progress: Callable[[str], None]) -> Outcome:
    fit.check_choices(spec)
    if len(spec.datasets) < 2 and not spec.baselines:
        raise InputError(
            "There is nothing to compare the real data with.", "Add `synthetic`, `holdout` or `baselines`."
        )
    timings: dict[str, float] = {}

    @contextmanager
    def stage(name: str, phrase: str) -> Iterator[None]:
        progress(phrase)
        started = time.perf_counter()
        yield
        timings[name] = round(time.perf_counter() - started, 2)

    with ExitStack() as until_the_end, ExitStack() as until_freed:
        with stage("read", "Reading the inputs"):
            inputs = until_the_end.enter_context(open_inputs(spark, spec))
            session = until_the_end.enter_context(Session(spark))
            session.set(passes.settings([dataset.events for dataset in inputs.datasets]))
        with stage("sample", "Sampling patients"):
            sampled = samples.take_samples(inputs.datasets, spec.seed)
        with stage("fit", "Fitting scales and clusters"):
            real = inputs.datasets[0]
            extremes = partial(samples.scan_extremes, real)
            design, batches = fit.calibrate(inputs.spec, inputs.time_kind, sampled, real.last_event, extremes)
            fit.fit_metrics(design, batches)
        with stage("measure", "Measuring every patient"):
            pieces = passes.measure_all(design, inputs.datasets)
            if until_freed.enter_context(Session(spark)).store(pieces):
                session.set(passes.MERGE_SETTINGS)
            merged = passes.merge_all(design, pieces)
        with stage("judge", "Judging the differences"):
            tables, about = finish(design, merged, {dataset.name: dataset.set_aside for dataset in inputs.datasets})
        fitted = design.setting.spec
        about |= {
            "config": inputs.spec.model_copy(update={"time": fitted.time, "variables": fitted.variables}).describe(),
            "inputs": {dataset.name: dataset.described for dataset in inputs.datasets},
            "timings": timings,
        }
        return Outcome(tables, passes.patient_rows(design, pieces), about, until_freed.pop_all().close)
