"""Count the forms that the values of text columns take, over all rows, so that no decision rests on row order."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from fidspark.inputs import sql
from fidspark.inputs.table import Field, Table

WORD_LENGTH = 64  # enough to tell words apart, without moving whole notes between machines
GAP = "[ '\u00a0\u202f]"
CLOCK = r"(?:[ T:,]+\d\d?:\d\d.*)?"
MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]*\.?"
UP_TO_12, OVER_12 = r"(?:0?[1-9]|1[0-2])", r"(?:1[3-9]|2\d|3[01])"
YEAR = r"(?:1[89]|2[0-2]|99)\d\d"


def _decimal(mark: str, grouping: str) -> str:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:(?:{grouping}|{GAP})\d{{3}})+)"
    return rf"[+-]?(?:{whole}(?:{mark}\d*)?|{mark}\d+)(?:[eE][+-]?\d+)?"


NUMBER_PATTERNS = {".": _decimal(r"\.", ","), ",": _decimal(",", r"\.")}

# A number as accounts show it: $1,070.25, 12,50 €, and (20.50) or 20.50- or a typeset minus for a refund.
CURRENCY = rf"{GAP}?[$€£¥]{GAP}?"
DRESSED = rf"[(+\u2212-]?(?:{CURRENCY})?[(\u2212-]?[.,]?\d(?:[\d.,]|{GAP})*[)-]?(?:{CURRENCY})?\)?"

# In both lists the first form that fits is the value's form.
NUMBER_FORMS = {
    "bit": "[01]",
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
    "placeholder": r"NA|na|(?i)n/a|#n/a|nan|nat|null|none|\\N|[-_.?*]+",
}


@dataclass
class Survey:
    forms: dict[Field, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    words: Counter[Field] = field(default_factory=Counter)  # distinct values that are neither numbers nor times
    dressed: set[Field] = field(default_factory=set)  # columns with numbers that must be `undressed`

    def count(self, column: Field, forms: Iterable[str]) -> int:
        return sum(self.forms[column][form] for form in forms)

    def total(self, forms: Iterable[str]) -> int:
        return sum(self.count(column, forms) for column in list(self.forms))

    def filled(self, column: Field) -> int:
        return self.forms[column].total() - self.count(column, ["missing", "placeholder"])


def take_survey(
    table: Table, times: Sequence[Field], values: Sequence[Field], markers: Sequence[str], is_exploring: bool = False
) -> Survey:
    """One job however many columns there are, and none if no column is text.

    Exploring is for columns whose use is not known yet: it also looks for dates in them.
    """
    survey = Survey()
    times = [column for column in dict.fromkeys(times) if column.is_text]
    columns = [column for column in dict.fromkeys([*times, *values]) if column.is_text]
    if not columns:
        return survey
    as_time = {**TIME_FORMS, **NUMBER_FORMS}
    as_value = {"compact": TIME_FORMS["compact"], **NUMBER_FORMS, **TIME_FORMS} if is_exploring else NUMBER_FORMS
    form = f"IF(position < {len(times)}, {_form(as_time)}, {_form(as_value)})"
    is_marker = sql.is_in("value", markers) if markers else "FALSE"
    cells = table.rows.selectExpr(f"posexplode(array({', '.join(c.sql for c in columns)})) AS (position, value)")
    # Numbers seldom repeat, and are sorted into forms at once. Words repeat, so each is looked at only once.
    form = sql.case([(is_marker, "'missing'"), (f"ascii(value) <= {ord('9')}", form)])
    cells = cells.where("value IS NOT NULL").selectExpr("position", "value", f"{form} AS form")
    cells = cells.selectExpr("position", "form", f"IF(form IS NULL, left(value, {WORD_LENGTH}), NULL) AS value")
    word_form = _form({**WORD_FORMS, "name_and_day": TIME_FORMS["name_and_day"]})
    counted = cells.groupBy("position", "form", "value").count()
    counted = counted.selectExpr("*", f"IF({sql.matches('value', DRESSED)}, {undressed('value')}, NULL) AS bare")
    form = f"coalesce(form, {_form(NUMBER_FORMS, 'bare')}, {word_form}, 'other')"
    counted = counted.selectExpr("position", "value", "bare", "`count`", f"{form} AS form")
    facts = {"cells": "sum(`count`)", "words": "count(value)", "dressed": "count(bare)"}
    for row in sql.aggregate(counted, ["position", "form"], facts):
        survey.forms[columns[row.position]][row.form] = row.cells
        survey.words[columns[row.position]] += row.words
        if row.dressed and row.form in NUMBER_FORMS:
            survey.dressed.add(columns[row.position])
    return survey


def undressed(text: str) -> str:
    bare = sql.replace(sql.replace(text, CURRENCY, ""), "\u2212", "-")
    return sql.replace(bare, r"^\((.+)\)$|^(.+)-$", "-$1$2")


def _form(patterns: dict[str, str], value: str = "value") -> str:
    return sql.case(((sql.matches(value, pattern), f"'{name}'") for name, pattern in patterns.items()))
