"""The frame's columns for the variables, from one table of events."""

from collections import Counter

from fidspark.errors import InputError
from fidspark.events import variable_column
from fidspark.inputs import sql
from fidspark.inputs.layout import Layout
from fidspark.inputs.table import Field, Rule, Table, no_such_column
from fidspark.inputs.values import Values, any_is_listed, is_listed
from fidspark.spec.data import Covariate, Variable

ACCUMULATED = ("flag", "amount", "count")


def is_coded(layout: Layout, table: Table, variable: Variable) -> bool:
    """Whether the variable is picked out by code from the rows of a long table, rather than being a column."""
    long = layout.spec.long
    if not long or not layout.is_long(table) or variable.in_:
        return False
    column = table.find(variable.column or variable.name)
    is_own_column = column is not None and column not in (table.find(long.variable), table.find(long.value))
    return bool(variable.codes) or not (is_own_column or variable.column)


def codes_of(variable: Variable) -> tuple[str, ...]:
    return variable.codes or (variable.name,)


def covariate_code(layout: Layout, covariate: Covariate) -> str | None:
    if covariate.code or covariate.column or covariate.from_ or covariate.cross or layout.holding(covariate.name):
        return covariate.code
    return covariate.name


def variable_columns(layout: Layout, table: Table) -> tuple[dict[str, str], list[Rule]]:
    """The columns, and rules that count the rows that feed no variable. Those rows stay events."""
    variables = dict(enumerate(layout.spec.variables))
    coded = {i: variable for i, variable in variables.items() if is_coded(layout, table, variable)}
    own = {i: _from_columns(layout, table, variable) for i, variable in variables.items() if i not in coded}
    columns = {variable_column(i): value for i, value in own.items() if value}
    if not coded:
        return columns, []
    long = LongRows(layout, table)
    return columns | long.columns(coded), [] if columns else long.notes(list(coded.values()))


def cell(values: Values, variable: Variable, column: Field) -> str:
    if variable.kind == "category":
        return values.text(column)
    if variable.codes and variable.kind in (None, "binary", "flag", "count") and not variable.in_:
        return f"CAST({any_is_listed([column], variable.codes)} AS TINYINT)"
    if variable.kind == "count" and not variable.columns:
        return f"CAST({values.text(column)} IS NOT NULL AS TINYINT)"
    return values.number(column)


def _from_columns(layout: Layout, table: Table, variable: Variable) -> str | None:
    """None if the table does not have the variable."""
    values = layout.values(table)
    if (layout.spec.long or layout.spec.real.standard) and not variable.in_ and table.find(variable.name):
        # The codes are those of the real data's long table; this table has the variable as a column.
        kind = "amount" if variable.kind == "count" and not variable.column else variable.kind
        variable = variable.model_copy(update={"codes": None, "kind": kind})
    marks_rows = not variable.column and (variable.kind == "count" or (variable.kind == "flag" and variable.in_))
    column = None if marks_rows else table.find(variable.column or variable.name)
    if variable.kind == "count" and marks_rows and not variable.in_ and table.find(variable.name):
        raise InputError(
            f"The variable `{variable.name}` counts rows, but {table.label} also has a column of that name.",
            "Use `kind: amount` to add that column up, or give the count another name.",
        )
    if not (marks_rows or column):
        return None
    value = cell(values, variable, column) if column else "1Y"
    if not variable.in_:
        return value
    searched = table.matching(variable.in_)
    return _where(any_is_listed(searched, codes_of(variable)), value, variable) if searched else None


def _where(condition: str, value: str, variable: Variable) -> str:
    return f"IF({condition}, {value}, {'0Y' if variable.kind in ACCUMULATED else 'NULL'})"


def absence(layout: Layout, variable: Variable) -> InputError | None:
    """Why no table of events has the variable, if none has."""
    tables, key = layout.tables["events"], f"variables.{variable.name}"
    for pattern in variable.in_ or ():
        if not any(table.matching([pattern]) for table in tables):
            return no_such_column(tables, pattern, f"{key}.in")
    if variable.columns or any(
        is_coded(layout, table, variable) or _from_columns(layout, table, variable) for table in tables
    ):
        return None
    return no_such_column(tables, variable.column or variable.name, key)


class LongRows:
    """A table with one row for each measurement."""

    def __init__(self, layout: Layout, table: Table) -> None:
        assert layout.spec.long
        self.layout, self.table, self.names = layout, table, layout.spec.long
        self.values = layout.values(table)
        self.code = table.need(self.names.variable, "long.variable").as_text
        self.unit = f"coalesce({table.need(self.names.unit, 'long.unit').as_text}, '')" if self.names.unit else None

    @property
    def number(self) -> str:
        value = self.values.number(self.table.need(self._value_name, "long.value"), holds_many_variables=True)
        return f"CAST({value} AS DOUBLE)"

    @property
    def text(self) -> str:
        names = [self.names.text, self.names.value] if self.names.text else [self._value_name]
        return f"coalesce({', '.join(self.values.text(self.table.need(name, 'long')) for name in names if name)})"

    @property
    def _value_name(self) -> str:
        if not self.names.value:
            raise InputError(
                "The config lacks `long.value`.", "Name the column of values, or audit only flags and counts."
            )
        return self.names.value

    def has(self, variable: Variable) -> str:
        listed = is_listed(self.code, codes_of(variable))
        if self.unit and variable.unit_code is not None:
            return f"({listed} AND {self.unit} = {sql.literal(variable.unit_code)})"
        return listed

    def columns(self, variables: dict[int, Variable]) -> dict[str, str]:
        """A row has room for one `code`, so variables that may share rows get columns of their own."""
        uses = Counter((code, variable.unit_code) for variable in variables.values() for code in codes_of(variable))
        exclusive = {
            i: variable
            for i, variable in variables.items()
            if variable.kind not in ACCUMULATED
            and not variable.column
            and all(uses[code, variable.unit_code] == 1 and "*" not in code for code in codes_of(variable))
        }
        columns = {variable_column(i): self._own(variable) for i, variable in variables.items() if i not in exclusive}
        if exclusive:
            columns["code"] = sql.case((self.has(variable), i) for i, variable in exclusive.items())
        categories = [self.has(variable) for variable in exclusive.values() if variable.kind == "category"]
        if len(categories) < len(exclusive):
            columns["value"] = f"IF({sql.any_of(categories)}, NULL, {self.number})" if categories else self.number
        if categories:
            columns["text"] = f"IF({sql.any_of(categories)}, {self.text}, NULL)"
        return columns

    def covariate(self, covariate: Covariate, code: str) -> str:
        value = self.number if covariate.bins else self.text
        if code.endswith("*") and not covariate.bins:
            value = f"substring({self.code}, {len(code)})"
        return f"IF({is_listed(self.code, [code])}, {value}, NULL)"

    def notes(self, variables: list[Variable]) -> list[Rule]:
        covariates = [code for each in self.layout.spec.covariates if (code := covariate_code(self.layout, each))]
        audited = is_listed(self.code, [*(code for variable in variables for code in codes_of(variable)), *covariates])
        notes = [Rule(self.names.variable, "row has a code that is not audited", audited)]
        if self.unit:
            used = [*map(self.has, variables), *([is_listed(self.code, covariates)] if covariates else [])]
            notes.append(Rule(str(self.names.unit), "row is in another unit than its variable", sql.any_of(used)))
        return notes

    def _own(self, variable: Variable) -> str:
        if variable.column:
            column = self.table.need(variable.column, f"variables.{variable.name}")
            value = cell(self.values, variable.model_copy(update={"codes": None}), column)
        elif variable.kind in ("flag", "count"):
            value = "1Y"
        elif variable.kind == "category":
            value = self.text if self.names.value or self.names.text else self.code
        else:
            value = self.number
        return _where(self.has(variable), value, variable)
