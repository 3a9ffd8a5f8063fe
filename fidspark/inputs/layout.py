"""A dataset's tables by role, read and surveyed, beside the config that names their columns."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from fidspark.errors import InputError
from fidspark.inputs.readers import read_table
from fidspark.inputs.session import Session
from fidspark.inputs.survey import take_survey
from fidspark.inputs.table import Field, Table
from fidspark.inputs.times import Times
from fidspark.inputs.values import Values
from fidspark.inputs.where import filtered
from fidspark.spec import Spec
from fidspark.spec.data import IndexDate
from fidspark.spec.sources import TABLE_ROLES, Sources

# A standard may add a column of this name, true on the event rows that describe a person and not an event.
STATIC = "(static)"


@dataclass(frozen=True)
class Layout:
    spec: Spec  # a standard fills in the names of its own columns
    tables: dict[str, list[Table]]  # by role
    vocabulary: Table | None = None  # code, name and, in OMOP, alias
    ready: dict[int, Times] = field(default_factory=dict)
    carried: dict[int, dict[str, str]] = field(default_factory=dict)  # by table: columns beside the canonical ones

    @property
    def all_tables(self) -> list[Table]:
        return [table for role in TABLE_ROLES for table in self.tables[role]]

    def times(self, table: Table) -> Times:
        return self.ready[id(table)]

    def values(self, table: Table) -> Values:
        return self.times(table).values

    def is_long(self, table: Table) -> bool:
        return self.spec.long is not None and table.find(self.spec.long.variable) is not None

    def holding(self, name: str | None, roles: Sequence[str] = ("patients", "events", "enrolment")) -> list[Table]:
        """The tables that have the column, from the first role in which any has."""
        found = ([table for table in self.tables[role] if table.find(name)] for role in roles)
        return next(filter(None, found), [])


def read_layout(session: Session, sources: Sources, spec: Spec) -> Layout:
    names = [*_time_names(spec), *_number_names(spec), *_other_names(spec)]
    tables = {role: [read_table(session, source, names) for source in getattr(sources, role)] for role in TABLE_ROLES}
    return Layout(spec, tables)


def with_names(spec: Spec, time: str, **names: object) -> Spec:
    """The config with the column names that a standard fixes."""
    return spec.model_copy(update={"time": spec.time.model_copy(update={"column": time}), **names})


def prepared(session: Session, layout: Layout) -> Layout:
    """Filter the tables, cache what is needed of those that are dear to read, and survey their text."""
    spec = layout.spec
    tables = {
        role: [filtered(session, table, table.source.where) if table.source.where else table for table in own]
        for role, own in layout.tables.items()
    }
    if spec.where:
        tables = _filtered_somewhere(session, tables, spec.where)
    times = {role: [_prepare(session, table, spec, role) for table in own] for role, own in tables.items()}
    return replace(
        layout,
        tables={role: [each.values.table for each in own] for role, own in times.items()},
        ready={id(each.values.table): each for own in times.values() for each in own},
    )


def _filtered_somewhere(session: Session, tables: dict[str, list[Table]], condition: str) -> dict[str, list[Table]]:
    """The config's `where` filters all tables of events if it can, or else the other tables that have its columns."""
    try:
        return {**tables, "events": [filtered(session, table, condition) for table in tables["events"]]}
    except InputError as failure:
        for role in ("patients", "enrolment"):
            tried = list(tables[role])
            for index, table in enumerate(tried):
                with suppress(InputError):
                    tried[index] = filtered(session, table, condition)
            if any(new is not old for new, old in zip(tried, tables[role], strict=True)):
                return {**tables, role: tried}
        raise failure from None


def _prepare(session: Session, table: Table, spec: Spec, role: str) -> Times:
    markers = [marker.strip() for marker in spec.missing if not _is_number(marker)]
    needs_all = role == "events" and not spec.variables and not spec.long
    if table.is_dear:
        patterns = [pattern for variable in spec.variables for pattern in variable.in_ or ()]
        needed = table.fields if needs_all else [*used_fields(table, spec), *table.matching(patterns)]
        table = table.narrowed(needed or table.fields[:1])
        table = replace(table, frame=session.cache(table.frame))
    # Levels and codes need no parsing; they are surveyed only to count the markers in them.
    surveyed = _fields(table, [*_number_names(spec), *(_other_names(spec) if markers else ())])
    keys = _fields(table, [spec.patient, *((spec.long.variable, spec.long.unit) if spec.long else ())])
    used = set(used_fields(table, spec))
    candidates = [column for column in table.fields if needs_all and column not in used]
    values = [column for column in [*surveyed, *candidates] if column not in keys]
    survey = take_survey(table, _fields(table, _time_names(spec)), values, markers, is_exploring=needs_all)
    return Times(Values(table, survey, markers), table.source.time_format or spec.time.format)


def used_fields(table: Table, spec: Spec) -> list[Field]:
    return _fields(table, [*_time_names(spec), *_number_names(spec), *_other_names(spec)])


def _fields(table: Table, names: Sequence[str | None]) -> list[Field]:
    return [column for name in names if (column := table.find(name))]


def _time_names(spec: Spec) -> list[str]:
    origin = spec.time.origin.column if isinstance(spec.time.origin, IndexDate) else None
    spans = (spec.enrolment.start, spec.enrolment.end) if spec.enrolment else ()
    return [name for name in (spec.time.column, origin, spec.birth, spec.death, *spans) if name]


def _number_names(spec: Spec) -> list[str]:
    names = [spec.weight, spec.long and spec.long.value]
    names += [covariate.column or covariate.name for covariate in spec.covariates if covariate.bins]
    for variable in spec.variables:
        if variable.kind != "category" and not (variable.kind == "count" and variable.column):
            names += (variable.columns or {0: variable.column or variable.name}).values()
    return [name for name in names if name]


def _other_names(spec: Spec) -> list[str]:
    names = [spec.patient, STATIC, *((spec.long.variable, spec.long.text, spec.long.unit) if spec.long else ())]
    names += [covariate.column or covariate.name for covariate in spec.covariates]
    for variable in spec.variables:
        names += (variable.columns or {0: variable.column or variable.name}).values()
    return [name for name in names if name]


def _is_number(text: str) -> bool:
    return text.strip().lstrip("+-").replace(".", "", 1).isdigit()
