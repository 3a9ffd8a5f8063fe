"""From a config to the event frame of each dataset."""

from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import replace
from typing import Literal

from pyspark.sql import SparkSession

from fidspark import limits
from fidspark.errors import InputError
from fidspark.events import TimeKind, variable_column
from fidspark.inputs import sql
from fidspark.inputs.codes import coded_variables
from fidspark.inputs.dataset import Dataset, Inputs
from fidspark.inputs.defaults import default_variables
from fidspark.inputs.frame import Part, build_parts, event_frame
from fidspark.inputs.layout import Layout, prepared, read_layout
from fidspark.inputs.meds import read_meds
from fidspark.inputs.omop import read_omop
from fidspark.inputs.profile import Profile, set_aside, take_profiles
from fidspark.inputs.readers import failures_explained
from fidspark.inputs.session import SETTINGS, Session, threads
from fidspark.inputs.table import no_such_column
from fidspark.inputs.variables import absence
from fidspark.spec import Spec

Notes = list[tuple[str, str, int]]
ABSENT = "column is not in this dataset"
ROLES: dict[str, Literal["real", "holdout"]] = {"real": "real", "holdout": "holdout"}


@contextmanager
def open_inputs(spark: SparkSession, spec: Spec) -> Iterator[Inputs]:
    """The frames are good until the block ends, when the session's settings and cache are put back."""
    with Session(spark) as session:
        session.set(SETTINGS)
        yield _open(session, spec)


def _open(session: Session, spec: Spec) -> Inputs:
    layouts, skipped = _read_all(session, spec)
    real, notes = layouts["real"], {}
    with _about("real"):
        kind = time_kind(real)
    parts: dict[str, list[Part]] = {}
    for name, layout in layouts.items():
        with _about(name):
            notes[name] = [*(skipped if layout is real else []), *_absent_variables(layout, spec), *_markers(layout)]
            _check_time_kind(layout, kind)
            parts[name] = build_parts(session, layout, kind, _has_ids(layout, parts.get("real")))
            parts[name] = [_parsed_once(session, part) for part in parts[name]]
    with failures_explained("the data", {}):
        profiles = take_profiles(list(parts.values()), needs_last_event=real.spec.enrolment is not None)
    datasets = []
    for name, profile in zip(parts, profiles, strict=True):
        with _about(name):
            datasets.append(_dataset(name, layouts[name], parts[name], profile, notes[name]))
    return Inputs(real.spec, kind, datasets)


def _read_all(session: Session, spec: Spec) -> tuple[dict[str, Layout], Notes]:
    """Side by side, as a compressed file keeps only one core busy. The others wait if the real data names variables."""
    standards = [spec.standard, *(sources.standard for sources in spec.datasets.values())]
    are_settled = bool(spec.variables) and not any(standards)
    with threads(session.spark) as submit:

        def others(config: Spec) -> dict[str, Future[Layout]]:
            return {name: submit(read_dataset, session, name, config) for name in spec.datasets if name != "real"}

        reading = others(spec) if are_settled else None
        with _about("real"):
            real, skipped = with_variables(read_dataset(session, "real", spec))
        layouts, fitted = {"real": real}, {"variables": real.spec.variables}
        for name, future in (reading or others(spec.model_copy(update=fitted))).items():
            with _about(name):
                layouts[name] = replace(future.result(), spec=future.result().spec.model_copy(update=fitted))
    return layouts, skipped


def _parsed_once(session: Session, part: Part) -> Part:
    """Three passes read the events, and parsing text costs more than any of them."""
    return replace(part, rows=session.cache(part.rows)) if part.table.is_dear else part


@contextmanager
def _about(dataset: str) -> Iterator[None]:
    try:
        with failures_explained("it", {}):
            yield
    except InputError as error:
        raise InputError(error.cause, error.fix, dataset) from None


def read_dataset(session: Session, name: str, spec: Spec) -> Layout:
    sources = spec.datasets[name]
    spec = spec.model_copy(update={"standard": sources.standard or spec.standard})
    read = {"omop": read_omop, "meds": read_meds, None: read_layout}[spec.standard]
    return prepared(session, read(session, sources, spec))


def with_variables(real: Layout) -> tuple[Layout, Notes]:
    spec, tables = real.spec, real.tables["events"]
    variables, skipped = list(spec.variables), Notes()
    if spec.long:
        if not any(map(real.is_long, tables)):
            raise no_such_column(tables, spec.long.variable, "long.variable")
        variables = coded_variables(real)
    elif not variables:
        variables, skipped = default_variables(real)
    if not 0 < len(variables) <= limits.VARIABLES:
        raise InputError(
            f"It has {len(variables):,} usable variables; an audit takes from 1 to {limits.VARIABLES:,}.",
            "List those to audit under `variables`. Codes make flags and counts: `{kind: count}` counts rows.",
        )
    return replace(real, spec=spec.model_copy(update={"variables": tuple(variables)})), skipped


def time_kind(real: Layout) -> TimeKind:
    if real.spec.has_time_in_names:
        return "number"
    tables = real.tables["events"]
    kinds = (real.times(table).kind(table.need(real.spec.time.column, "time")) for table in tables)
    return next(filter(None, kinds), "number")


def _check_time_kind(layout: Layout, kind: TimeKind) -> None:
    for table in () if layout.spec.has_time_in_names else layout.tables["events"]:
        times, column = layout.times(table), table.need(layout.spec.time.column, "time")
        # Numbers beside numbers are not worth a pass over the column.
        if not (kind == "number" and column.is_numeric) and times.kind(column) not in (kind, None):
            raise times.mismatch(column, kind)


def _absent_variables(layout: Layout, config: Spec) -> Notes:
    """A generator that dropped a column is a finding; a column that the config names and a table lacks is a mistake."""
    absent = {each.name: error for each in layout.spec.variables if (error := absence(layout, each))}
    if absent and (config.variables or len(absent) == len(layout.spec.variables)):
        raise next(iter(absent.values()))
    return [(name, ABSENT, 1) for name in absent]


def _markers(layout: Layout) -> Notes:
    surveys = [layout.values(table).survey for table in layout.all_tables]
    return [
        (column.name, "listed in `missing`", forms["missing"])
        for survey in surveys
        for column, forms in survey.forms.items()
        if forms["missing"]
    ]


def _has_ids(layout: Layout, real: list[Part] | None) -> bool:
    """A table may lack the id only where each row is known to be a patient."""
    if len(layout.all_tables) > 1 or layout.tables["events"][0].find(layout.spec.patient):
        return True
    if layout.spec.has_time_in_names:
        return real is None and layout.spec.patient is not None
    if real is None:
        return True
    [counts] = sql.aggregate(real[0].rows.where("kept"), [], {"repeats": "count(*) - count(DISTINCT patient)"})
    return bool(counts.repeats)


def _dataset(name: str, layout: Layout, parts: list[Part], profile: Profile, notes: Notes) -> Dataset:
    counts = [*set_aside(parts, profile), *notes]
    events = event_frame(layout, parts)
    absent = [
        f"CAST(NULL AS {'STRING' if variable.kind == 'category' else 'DOUBLE'}) AS {variable_column(i)}"
        for i, variable in enumerate(layout.spec.variables)
        if (variable.name, ABSENT, 1) in notes
    ]
    sources = layout.spec.datasets[name].model_dump(mode="json", exclude_none=True)
    return Dataset(
        name=name,
        role=ROLES.get(name, "synthetic"),
        events=events.selectExpr("*", *absent) if absent else events,
        rows=profile.rows.total(),
        patients=profile.patients,
        last_event=profile.last_event,
        set_aside=counts,
        described={"tables": [table.label for table in layout.all_tables], "sources": sources},
    )
