"""Read a column as numbers, as levels, or as codes to match."""

from collections.abc import Sequence
from dataclasses import dataclass

from fidspark.errors import InputError
from fidspark.inputs import sql
from fidspark.inputs.survey import GAP, NUMBER_FORMS, NUMBER_PATTERNS, Survey, undressed
from fidspark.inputs.table import Field, Table

PLAIN_FORMS = {"bit", "whole", "point_or_thousands", "point", "missing"}


@dataclass(frozen=True)
class Values:
    table: Table
    survey: Survey
    markers: Sequence[str]  # text that means "not recorded"

    def text(self, column: Field) -> str:
        if column.is_text and self.markers:
            return f"IF({sql.is_in(column.sql, self.markers)}, NULL, {column.sql})"
        return column.as_text

    def level(self, column: Field) -> str:
        if column.is_numeric:
            return self.number(column)
        return column.sql if column.type == "boolean" else self.text(column)

    def number(self, column: Field, holds_many_variables: bool = False) -> str:
        """Null if blank, and NaN if unreadable. A NaN in a numeric column is how pandas says blank."""
        if column.type in sql.INTEGERS:
            return column.sql
        if column.type in sql.FLOATS:
            return f"nanvl({column.sql}, CAST(NULL AS {column.type}))"
        if column.is_numeric or column.type == "boolean":
            return f"CAST({column.sql} AS DOUBLE)"
        if not column.is_text:
            raise InputError(
                f"The column `{column.name}` holds values of type {column.type}, not numbers.",
                "Name another column, or give the variable `kind: category`.",
            )
        text, forms, mark = self.text(column), self.survey.forms[column], self._decimal_mark(column)
        if column in self.survey.dressed:
            text = undressed(text)
        if mark == "." and PLAIN_FORMS.issuperset(forms):
            return f"try_cast({text} AS DOUBLE)"
        bare = sql.replace(text, f"{GAP}|{',' if mark == '.' else '[.]'}", "")
        branches = [
            (f"{text} IS NULL", "NULL"),
            (sql.matches(text, NUMBER_PATTERNS[mark]), f"try_cast(replace({bare}, ',', '.') AS DOUBLE)"),
        ]
        # A stray "N" among measurements is not a 0.
        is_yes_or_no = forms["truth"] >= self.survey.count(column, NUMBER_FORMS) - forms["bit"]
        if is_yes_or_no or holds_many_variables:
            for value, words in enumerate((["false", "no", "n"], ["true", "yes", "y"])):
                branches.append((sql.is_in(f"lower({text})", words if is_yes_or_no else words[:2]), f"{value}D"))
        return sql.case(branches, sql.UNREADABLE)

    def _decimal_mark(self, column: Field) -> str:
        """The column's own evidence decides, then that of the rest of the table."""
        if self.table.source.decimal:
            return self.table.source.decimal
        survey, forms = self.survey, self.survey.forms[column]
        points, commas = ("point", "grouped_point"), ("comma",)
        if survey.count(column, points + commas):
            return "," if survey.count(column, commas) > survey.count(column, points) else "."
        if not forms["comma_or_thousands"] + forms["point_or_thousands"]:
            return "."
        if bool(survey.total(points)) != bool(survey.total(commas)):
            return "," if survey.total(commas) else "."
        if forms["comma_or_thousands"] or self.table.delimiter == ";":
            raise InputError(
                f"In {self.table.label}, the mark in the numbers of `{column.name}` may be decimal or for thousands.",
                'Give the source `decimal: "."` or `decimal: ","`.',
            )
        return "."


def is_listed(code: str, codes: Sequence[str]) -> str:
    """Whether the code is one of these, where `E11*` stands for all that start with E11."""
    by_length: dict[int, list[str]] = {}
    for prefix in (listed[:-1] for listed in codes if listed.endswith("*")):
        by_length.setdefault(len(prefix), []).append(prefix)
    whole = [listed for listed in codes if not listed.endswith("*")]
    tests = [sql.is_in(f"left({code}, {length})", prefixes) for length, prefixes in by_length.items()]
    return sql.any_of([*tests, sql.is_in(code, whole)] if whole else tests)


def any_is_listed(columns: Sequence[Field], codes: Sequence[str]) -> str:
    """For diagnosis and procedure columns, where E11.9, E119 and e119 are one code."""
    test = is_listed("_code", [code.strip().upper().replace(".", "") for code in codes])
    cells = ", ".join(f"upper(replace({column.as_text}, '.', ''))" for column in columns)
    return f"coalesce(exists(array({cells}), _code -> {test}), FALSE)"
