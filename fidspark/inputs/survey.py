"""Count the forms that the values of text columns take, over all rows, so that no decision rests on row order."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from fidspark.inputs import sql
from fidspark.inputs.table import Field, Table

GAP = "[ '\u00a0\u202f]"
CLOCK = r"(?:[ T:,]+\d\d?:\d\d.*)?"
MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]*\.?"
UP_TO_12, OVER_12 = r"(?:0?[1-9]|1[0-2])", r"(?:1[3-9]|2\d|3[01])"
YEAR = r"(?:1[89]|2[0-2]|99)\d\d"


def _decimal(mark: str, grouping: str) -> str:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:(?:{grouping}|{GAP})\d{{3}})+)"
    return rf"[+-]?(?:{whole}(?:{mark}\d*)?|{mark}\d+)(?:[eE][+-]?\d+)?"


NUMBER_PATTERNS = {".": _decimal(r"\.", ","), ",": _decimal(",", r"\.")}

# In both lists the first form that fits is the value's form.
NUMBER_FORMS = {
    "whole": r"[+-]?\d+",
    "point_or_thousands": r"[+-]?[1-9]\d{0,2}\.\d{3}",
    "point": r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?",
    "comma_or_thousands": r"[+-]?[1-9]\d{0,2},\d{3}",
    "spaced": rf"[+-]?[1-9]\d{{0,2}}(?:{GAP}\d{{3}})+",
    "grouped_point": NUMBER_PATTERNS["."],
    "comma": NUMBER_PATTERNS[","],
}
TIME_FORMS = {
    "iso": r"\d{4}-\d\d?(?:-\d\d?(?:[ T]\d[^AaPp]*)?)?",
    "compact": rf"{YEAR}(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])(?:\.0+|[ T]?\d{{4}}(?:\d\d)?Z?)?",
    "elapsed": r"(?:-?\d+ days?,? \+?)?-?\d+:[0-5]\d(?::[0-5]\d(?:\.\d+)?)?",
    "year_first": rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?{CLOCK}",
    "day_first": rf"{OVER_12}[-/.]{UP_TO_12}[-/.]\d{{4}}{CLOCK}",
    "month_first": rf"{UP_TO_12}[-/.]{OVER_12}[-/.]\d{{4}}{CLOCK}",
    "either_first": rf"{UP_TO_12}[-/.]{UP_TO_12}[-/.]\d{{4}}{CLOCK}",
    "day_and_name": rf"\d\d?[-/. ]*{MONTH}[-/, ]*\d{{4}}{CLOCK}",
    "name_and_day": rf"{MONTH}[- ]+\d\d?[-, ]+\d{{4}}{CLOCK}",
}
WORD_FORMS = {
    "truth": "(?i)true|false|yes|no|y|n",
    "placeholder": r"(?i)na|n/a|#n/a|nan|nat|null|none|\\N|[-_.?*]+",
}


@dataclass
class Survey:
    forms: dict[Field, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    distinct: Counter[Field] = field(default_factory=Counter)  # roughly, and only where it was asked for

    def count(self, column: Field, forms: Iterable[str]) -> int:
        return sum(self.forms[column][form] for form in forms)

    def total(self, forms: Iterable[str]) -> int:
        return sum(self.count(column, forms) for column in list(self.forms))

    def filled(self, column: Field) -> int:
        return self.forms[column].total() - self.count(column, ["missing", "placeholder"])


def take_survey(
    table: Table, times: Sequence[Field], values: Sequence[Field], markers: Sequence[str], count_distinct: bool = False
) -> Survey:
    """One job however many columns there are, and none if no column is text."""
    survey = Survey()
    times = [column for column in dict.fromkeys(times) if column.is_text]
    columns = [column for column in dict.fromkeys([*times, *values]) if column.is_text]
    if not columns:
        return survey
    as_time = _form({**TIME_FORMS, **NUMBER_FORMS, **WORD_FORMS})
    as_value = _form({**NUMBER_FORMS, **WORD_FORMS, **(TIME_FORMS if count_distinct else {})})
    listed = [(sql.is_in("value", markers), "'missing'")] if markers else []
    form = sql.case([*listed, (f"position < {len(times)}", as_time)], as_value)
    cells = table.rows.selectExpr(f"posexplode(array({', '.join(c.sql for c in columns)})) AS (position, value)")
    cells = cells.where("value IS NOT NULL").selectExpr("position", "value", f"{form} AS form")
    facts = {"cells": "count(*)", "kinds": "approx_count_distinct(value)" if count_distinct else "max(0)"}
    for row in sql.aggregate(cells, ["position", "form"], facts):
        survey.forms[columns[row.position]][row.form] = row.cells
        survey.distinct[columns[row.position]] += row.kinds
    return survey


def _form(patterns: dict[str, str]) -> str:
    return sql.case(((sql.matches("value", pattern), f"'{name}'") for name, pattern in patterns.items()), "'other'")
