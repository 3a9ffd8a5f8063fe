"""The real rows, with their own columns beside the canonical ones, go through one shuffle and out again."""

import os
from dataclasses import replace
from functools import partial

from pyspark import StorageLevel
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StructType

from fidspark.batch.baselines import Baseline
from fidspark.events import TimeKind
from fidspark.inputs import Dataset, sql
from fidspark.inputs.frame import build_parts, event_frame
from fidspark.inputs.layout import Layout
from fidspark.inputs.opening import read_dataset, time_kind, with_variables
from fidspark.inputs.profile import set_aside, take_profiles
from fidspark.inputs.readers import failures_explained
from fidspark.inputs.session import SETTINGS, Session
from fidspark.plans import passes, samples
from fidspark.plans.baseline import output, refusals
from fidspark.plans.baseline.columns import Columns
from fidspark.plans.baseline.rewrite import Places, rewrite
from fidspark.plans.keys import in_shards, keyed
from fidspark.spec import Spec
from fidspark.stages.fit import Split, blaming, calibrate
from fidspark.tables import REAL
from fidspark.workers import map_batches


def write_baseline(spark: SparkSession, spec: Spec, method: str, out: str | os.PathLike[str]) -> None:
    """Writes Parquet, or CSV if `out` ends in .csv. With several real tables, `out` is a folder with one for each."""
    refusals.check_config(spec, method)
    folder = output.unused_folder(out, spark)
    spec = spec.model_copy(update={"synthetic": {}, "holdout": None, "baselines": (method,)})
    with Session(spark) as session:
        session.set(SETTINGS | output.SETTINGS)
        with blaming(REAL), failures_explained("it", {}):
            layout, _ = with_variables(read_dataset(session, REAL, spec))
            kind, columns = time_kind(layout), Columns(layout, method)
            refusals.check_columns(columns)
            real = _dataset(session, layout, kind)
        session.set(passes.settings([real.events]))
        baseline, split = _fit(layout.spec, kind, real)
        refusals.check_survey(baseline)

        places = columns.places()
        rows = _rows(session, columns, places, kind)
        session.set(passes.settings([rows]))
        shards = in_shards(keyed(replace(real, events=rows), spec.seed), split)
        schema = StructType([rows.schema[name] for name in places.written])
        made = map_batches(shards, partial(rewrite, baseline, places, split.batch_bits), schema)
        if len(layout.all_tables) > 1:
            made = session.cache(made, StorageLevel.DISK_ONLY)
        tables = {
            name: made.where(f"target = {number}").select(*headers).toDF(*headers.values())
            for number, (name, headers) in enumerate(columns.headers().items())
        }
        output.save(tables, folder)


def _has_ids(layout: Layout) -> bool:
    return layout.spec.patient is not None or len(layout.all_tables) > 1


def _dataset(session: Session, layout: Layout, kind: TimeKind) -> Dataset:
    parts = build_parts(session, layout, kind, _has_ids(layout))
    [profile] = take_profiles([parts], needs_last_event=layout.spec.enrolment is not None)
    events, counts = event_frame(layout, parts), set_aside(parts, profile)
    return Dataset(REAL, "real", events, profile.rows.total(), profile.patients, profile.last_event, counts, {})


def _fit(spec: Spec, kind: TimeKind, real: Dataset) -> tuple[Baseline, Split]:
    """The steps, extremes and batches that an audit would use."""
    sampled = samples.take_samples([real], spec.seed)
    design, _ = calibrate(spec, kind, sampled, real.last_event, partial(samples.scan_extremes, real))
    return design.baselines[0], design.splits[REAL]


def _rows(session: Session, columns: Columns, places: Places, kind: TimeKind) -> DataFrame:
    """Every table's rows in one frame. `target` is the table that a row is written to."""
    layout = replace(columns.layout, carried=columns.carried())
    targets = {id(table): number for number, table in enumerate(layout.all_tables)}
    # A table that also gives the enrolment spans comes twice, and is written once.
    rows = sql.stack(
        [
            part.rows.where("kept")
            .drop("kept", "problem")
            .selectExpr("*", f"{part.role}Y AS role", f"{targets.pop(id(part.table), -1)} AS target")
            for part in build_parts(session, layout, kind, _has_ids(layout))
        ]
    )
    types = dict(rows.dtypes)
    casts = {"patient": "STRING"} if columns.method == "bootstrap" else {}
    for variable in places.variables if columns.method != "bootstrap" else ():
        names = [place.columns[0] for place in variable]
        if len(own := {types[name] for name in names}) > 1:  # values cross from one time's column to another's
            casts |= dict.fromkeys(names, "STRING" if "string" in own else "DOUBLE")
    timeless = [] if "time" in types else [f"{sql.NULL_NUMBER} AS time"]
    return rows.selectExpr(*(f"CAST({n} AS {casts[n]}) AS {n}" if n in casts else n for n in types), *timeless)
