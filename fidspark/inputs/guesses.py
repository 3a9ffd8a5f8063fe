"""Guess what a table's columns are for, from their names and from counts of their values."""

import re
from collections import defaultdict
from collections.abc import Iterable

from fidspark.inputs import sql
from fidspark.inputs.defaults import ID_NAME, is_category
from fidspark.inputs.survey import TIME_FORMS, WORD_FORMS, take_survey
from fidspark.inputs.table import MOMENTS, Field, Table, fold

# Each list is in order of preference, and is matched against whole names without case or separators.
PATIENT = [
    r"(patient|subject|person|member|bene|desynpuf|enrol|pat|pt|usubj|subj)(id|num|no|key)?",
    r"pid(num)?|mrn|id",
]
PATIENT += [r".*(patient|subject|person|member|case|record)id", r"(stay|hadm|encounter)id"]
DATE = [
    r"(chart|event|visit|service|measurement)?(time|date|datetime|timestamp)",
    r".*(from|start|admsn|admit|in).*",
    ".*",
]
NUMERIC_TIME = [
    r".*(date|dt|time|timestamp)",
    r"t|(study|visit)?(step|visit|day|week|month|year|hour)s?(no|num|number)?",
]
NOT_EVENT_TIME = r".*(birth|death).*|dob|dod"
CODE = [r"parameter|param(cd)?|variable|itemid|.*conceptid|code|test|measure|measurement|label|name"]
VALUE = [r"valuenum|numericvalue|valueasnumber|aval", r"value|result"]
UNIT = [r"valueuom|units?|uom"]
AGE = r"(anchor)?age"
GROUP = r"(bene)?(sex|gender|race|ethnicity)(identcd|cd)?|arms?"
WEIGHT = [r"wt|wgt|(survey|sampl(e|ing))weight"]


class Guesses:
    def __init__(self, table: Table) -> None:
        self.table = table
        self.survey = take_survey(table, [], table.fields, [], is_exploring=True)
        self.patient = first(table.fields, PATIENT)
        patient = self.patient.as_text if self.patient else "NULL"
        facts = {"rows": "count(*)", "patients": f"count(DISTINCT {patient})"}
        [counts] = sql.aggregate(table.rows, [], facts)
        self.rows, self.has_row_per_patient = counts.rows, counts.patients in (0, counts.rows)

    def time(self) -> Field | None:
        """The likeliest column of dates or elapsed times that is mostly filled, else a number with a time's name."""
        columns = [
            column
            for column in self.table.fields
            if not (re.fullmatch(NOT_EVENT_TIME, fold(column.name)) or ID_NAME.search(column.name))
        ]
        numbers = [column for column in columns if column.is_numeric or self.survey.filled(column)]
        return first(list(filter(self.is_time, columns)), DATE) or first(numbers, NUMERIC_TIME)

    def is_time(self, column: Field) -> bool:
        is_typed = column.type in MOMENTS or column.type.startswith("interval")
        return is_typed or 2 * self.survey.count(column, TIME_FORMS) > self.rows

    def timed_names(self) -> dict[str, dict[int, str]]:
        """Columns such as hr_0 and hr_6. A stem may end in a digit (cd40, cd420) if its times start at 0 or 1."""
        groups: dict[str, dict[int, str]] = defaultdict(dict)
        for name in (column.name for column in self.table.fields):
            for cut in range(1, len(name)):
                if re.fullmatch("0|[1-9][0-9]*", name[cut:]) or (name[cut:].isdecimal() and name[cut - 1] == "_"):
                    groups[name[:cut]][int(name[cut:])] = name
        chosen: dict[str, dict[int, str]] = {}
        for stem, columns in sorted(groups.items()):
            is_series = len(columns) > 1 and (min(columns) <= 1 or stem[-1] in "_ .-")
            if is_series and not any(stem.rstrip("0123456789") == taken for taken in chosen):
                chosen[stem] = dict(sorted(columns.items()))
        return {stem.rstrip("_ .-") or stem: columns for stem, columns in chosen.items()}

    def placeholders(self) -> list[str]:
        """The spellings of "not recorded" that the table uses. They come from a fixed list, so none is a patient's."""
        columns = [
            column.sql
            for column in self.table.fields
            if self.survey.forms[column]["placeholder"] and not is_category(column, self.survey)
        ]
        if not columns:
            return []
        cells = self.table.rows.selectExpr(f"explode(array({', '.join(columns)})) AS value")
        return sorted(
            row.value for row in cells.where(sql.matches("value", WORD_FORMS["placeholder"])).distinct().collect()
        )


def first(columns: Iterable[Field], patterns: list[str]) -> Field | None:
    columns = list(columns)
    found = (column for pattern in patterns for column in columns if re.fullmatch(pattern, fold(column.name)))
    return next(found, None)
