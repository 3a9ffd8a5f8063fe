"""What the config reads from each real table. Nothing else is written, not even from other rows of a long table."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

from fidspark.events import covariate_column, variable_column
from fidspark.inputs import sql
from fidspark.inputs.layout import Layout
from fidspark.inputs.survey import NUMBER_FORMS
from fidspark.inputs.table import Field, Table, fold
from fidspark.inputs.values import is_listed
from fidspark.inputs.variables import LongRows, covariate_code, is_coded
from fidspark.plans.baseline.rewrite import Place, Places
from fidspark.spec.data import IndexDate

EVERY_ROW = "TRUE"


class Use(NamedTuple):
    purpose: Literal["variable", "covariate", "time", "fixed"]  # a weight moves as a covariate does
    field: Field
    canonical: str = ""  # the event frame's column that is read from it
    is_number: bool = False
    rows: str = EVERY_ROW


class Columns:
    """Columns are carried under the names f0, f1 and so on, shared by the tables that have the same column."""

    def __init__(self, layout: Layout, method: str) -> None:
        self.layout, self.method = layout, method
        self.uses = [list(_uses(layout, table)) for table in layout.all_tables]
        folded = dict.fromkeys(fold(use.field.name) for uses in self.uses for use in uses)
        self._names = {name: f"f{number}" for number, name in enumerate(folded)}

    def name(self, field: Field) -> str:
        return self._names[fold(field.name)]

    def carried(self) -> dict[int, dict[str, str]]:
        carried = {}
        for table, uses in zip(self.layout.all_tables, self.uses, strict=True):
            by_field = defaultdict(list)
            for use in uses:
                by_field[use.field].append(use)
            carried[id(table)] = {self.name(field): self._value(table, field, own) for field, own in by_field.items()}
            carried[id(table)] |= {f"has_{use.canonical}": use.rows for use in uses if use.purpose == "covariate"}
        return carried

    def headers(self) -> dict[str, dict[str, str]]:
        """For each table to write, its carried columns and their real names, in the real order."""
        names = [
            role if len(tables) == 1 else f"{role}-{number + 1}"
            for role, tables in self.layout.tables.items()
            for number in range(len(tables))
        ]
        headers = {}
        for name, table, uses in zip(names, self.layout.all_tables, self.uses, strict=True):
            kept = {use.field: self.name(use.field) for use in uses} | {table.find(self.layout.spec.patient): "patient"}
            headers[name] = {kept[field]: field.name for field in table.fields if field in kept}
        return headers

    def places(self) -> Places:
        uses = [use for own in self.uses for use in own]
        by_canonical = defaultdict(list)
        for use in uses:
            by_canonical[use.canonical].append(use)

        def place(canonical: str) -> Place:
            own = by_canonical[canonical]
            names = tuple(dict.fromkeys(self.name(use.field) for use in own))
            return Place(canonical, names, any(use.is_number for use in own))

        variables = [
            [place(f"{variable_column(i)}_{j}") for j in range(len(variable.columns))]
            if variable.columns
            else [place(variable_column(i))]
            for i, variable in enumerate(self.layout.spec.variables)
        ]
        covariates = [place(name) for name in dict.fromkeys(u.canonical for u in uses if u.purpose == "covariate")]
        return Places(variables, covariates, place("time"), ["patient", "target", *self._names.values()])

    def _value(self, table: Table, field: Field, uses: list[Use]) -> str:
        """The value as it is stored, but a number where text holds nothing else or numbers will be drawn."""
        times, values = self.layout.times(table), self.layout.values(table)
        as_stored = [use.rows for use in uses if not use.is_number]
        is_drawn = self.method == "random" and any(use.purpose == "variable" and use.is_number for use in uses)
        survey, value = values.survey, field.sql
        is_parsed = field.is_text and not as_stored and survey.count(field, NUMBER_FORMS) == survey.filled(field)
        if is_drawn or is_parsed:
            is_whole = not is_drawn and survey.count(field, ["bit", "whole"]) == survey.filled(field)
            number = values.number(field, holds_many_variables=uses[0].rows != EVERY_ROW)
            value = f"try_cast({number} AS {'BIGINT' if is_whole else 'DOUBLE'})"
            if field.is_text and as_stored:
                value = f"IF({sql.any_of(as_stored)}, {field.sql}, CAST({value} AS STRING))"
        elif uses[0].purpose == "time" and times.is_in_nanoseconds(field):
            value = f"timestamp_micros({value} DIV 1000)"  # Spark reads pandas' timestamps as integers
        return f"IF({sql.any_of(dict.fromkeys(use.rows for use in uses))}, {value}, NULL)"


def _uses(layout: Layout, table: Table) -> Iterator[Use]:
    spec = layout.spec

    def is_in(tables: list[Table]) -> bool:
        return any(table is each for each in tables)

    is_events = is_in(layout.tables["events"])
    if is_events and spec.time.column:
        yield Use("time", table.need(spec.time.column, "time"), "time")
    origin = spec.time.origin.column if isinstance(spec.time.origin, IndexDate) else None
    for key, name in {"origin": origin, "birth": spec.birth, "death": spec.death}.items():
        if is_in(layout.holding(name)):
            yield Use("time", table.need(name, key))
    if spans := spec.enrolment:
        holders = layout.tables["enrolment"] or layout.holding(spans.start, ("patients", "events"))
        if is_in(holders):
            yield from (Use("time", table.need(name, "enrolment")) for name in (spans.start, spans.end))
    if is_in(layout.holding(spec.weight)):
        yield Use("covariate", table.need(spec.weight, "weight"), "weight", is_number=True)
    for index, covariate in enumerate(spec.covariates):
        name, is_number = covariate.column or covariate.name, bool(covariate.bins)
        if spec.long and (code := covariate_code(layout, covariate)):
            if is_events and layout.is_long(table):
                rows, codes = is_listed(LongRows(layout, table).code, [code]), table.need(spec.long.variable, "long")
                is_in_code = code.endswith("*") and not is_number
                for field in [codes] if is_in_code else _long_values(layout, table, is_number):
                    yield Use("covariate", field, covariate_column(index), is_number, rows)
                yield from [] if is_in_code else [Use("fixed", codes, rows=rows)]
        elif not (covariate.from_ or covariate.cross) and is_in(layout.holding(name)):
            yield Use("covariate", table.need(name, "covariates"), covariate_column(index), is_number)
    if is_events:
        yield from _variable_uses(layout, table)


def _variable_uses(layout: Layout, table: Table) -> Iterator[Use]:
    long = layout.spec.long
    for index, variable in enumerate(layout.spec.variables):
        canonical, key = variable_column(index), f"variables.{variable.name}"
        is_number, only_marks = variable.kind != "category", variable.kind in ("flag", "count")
        if variable.columns:
            for j, name in enumerate(variable.columns.values()):
                yield Use("variable", table.need(name, key), f"{canonical}_{j}", is_number and not variable.codes)
        elif long and is_coded(layout, table, variable):
            rows = LongRows(layout, table).has(variable)
            yield from (Use("fixed", table.need(name, key), rows=rows) for name in (long.variable, long.unit) if name)
            own = [] if only_marks else _long_values(layout, table, is_number)
            for field in [table.need(variable.column, key)] if variable.column else own:
                yield Use("variable", field, canonical, is_number and variable.kind != "count", rows)
        else:
            yield from (Use("fixed", field) for field in table.matching(variable.in_ or ()))
            if column := table.find(variable.column or variable.name):
                is_read_as_text = variable.kind == "count" or (variable.codes and not variable.in_)
                yield Use("variable", column, canonical, is_number and not is_read_as_text)


def _long_values(layout: Layout, table: Table, is_number: bool) -> list[Field]:
    assert layout.spec.long
    names = [None if is_number else layout.spec.long.text, layout.spec.long.value]
    return [table.need(name, "long") for name in names if name]
