"""A table as it was read: its columns by name, and the rules that its rows must meet."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cached_property
from typing import NamedTuple

from pyspark.sql import DataFrame

from fidspark.errors import InputError
from fidspark.inputs import sql
from fidspark.inputs.sql import FLOATS, INTEGERS
from fidspark.spec.mistakes import nearest
from fidspark.spec.sources import Source

MOMENTS = ("date", "timestamp", "timestamp_ntz")


def fold(name: str) -> str:
    """`Heart Rate` and `heart_rate` name one column."""
    return re.sub(r"[\s_.\ufeff-]+", "", name).casefold()


class Field(NamedTuple):
    name: str
    sql: str  # over the table's frame
    type: str

    @classmethod
    def of(cls, name: str, column: str, spark_type: str) -> "Field":
        if re.match("string|varchar|char|void", spark_type):
            return cls(name, f"IF(trim({column}) = '', NULL, trim({column}))", "string")
        return cls(name, column, spark_type)

    @property
    def is_text(self) -> bool:
        return self.type == "string"

    @property
    def is_numeric(self) -> bool:
        return self.type in INTEGERS + FLOATS or self.type.startswith("decimal")

    @property
    def as_text(self) -> str:
        """An id or a code. Whole numbers lose the `.0` that a blank elsewhere in the column gave them."""
        if self.is_text:
            return self.sql
        text = f"CAST({self.sql} AS STRING)"
        if self.type in INTEGERS or not self.is_numeric:
            return text
        whole = f"CAST(try_cast({self.sql} AS DECIMAL(38, 0)) AS STRING)"
        return sql.case([(f"isnan({self.sql})", "NULL"), (f"{self.sql} = round({self.sql})", whole)], text)


def blank(name: str) -> Field:
    return Field(name, "CAST(NULL AS STRING)", "string")


class Rule(NamedTuple):
    """Rows for which `holds` is not true are counted under `column` and `problem`."""

    column: str
    problem: str
    holds: str


@dataclass(frozen=True)
class Table:
    label: str  # for messages: the file's or table's name
    source: Source
    frame: DataFrame
    fields: tuple[Field, ...]
    rules: tuple[Rule, ...] = ()
    is_dear: bool = False  # to read a second time
    delimiter: str | None = None
    has_sure_names: bool = True  # false where the header may be a patient's row, so that no message shows it

    @classmethod
    def of(cls, label: str, source: Source, frame: DataFrame) -> "Table":
        types = frame.dtypes
        fields = tuple(Field.of(name, f"_{i}", kind) for i, (name, kind) in enumerate(types))
        return cls(label, source, frame.toDF(*(f"_{i}" for i in range(len(types)))), fields)

    @cached_property
    def _by_name(self) -> dict[str, list[Field]]:
        named = defaultdict(list)
        for field in self.fields:
            named[fold(field.name)].append(field)
        return named

    @property
    def rows(self) -> DataFrame:
        return self.frame.where(sql.all_of(rule.holds for rule in self.rules)) if self.rules else self.frame

    def find(self, name: str | None) -> Field | None:
        alike = self._by_name.get(fold(name), []) if name else []
        found = [field for field in alike if field.name == name] or alike
        if len(found) > 1:
            raise InputError(
                f"{self.label} has {len(found)} columns that could be `{name}`.", "Rename or remove all but one."
            )
        return found[0] if found else None

    def need(self, name: str | None, key: str) -> Field:
        field = self.find(name)
        if field is None:
            raise no_such_column([self], str(name), key)
        return field

    def matching(self, patterns: Iterable[str]) -> list[Field]:
        globs = [fold(pattern).replace("[", "[[]") for pattern in patterns]
        return [field for field in self.fields if any(fnmatchcase(fold(field.name), glob) for glob in globs)]

    def with_fields(self, *added: Field) -> "Table":
        names = {fold(field.name) for field in added}
        return replace(self, fields=(*(field for field in self.fields if fold(field.name) not in names), *added))

    def narrowed(self, fields: Iterable[Field]) -> "Table":
        """The table with only these columns, worked out, so that caching it keeps nothing else."""
        kept = list(dict.fromkeys(fields))
        frame = self.frame.selectExpr(
            *(f"{field.sql} AS _{i}" for i, field in enumerate(kept)),
            *(f"{rule.holds} AS _rule{i}" for i, rule in enumerate(self.rules)),
        )
        # The other names stay known, for the message about a column that is not there.
        position = {field: f"_{i}" for i, field in enumerate(kept)}
        named = tuple(field._replace(sql=position.get(field, "NULL")) for field in self.fields)
        rules = tuple(rule._replace(holds=f"_rule{i}") for i, rule in enumerate(self.rules))
        return replace(self, frame=frame, fields=named, rules=rules)


def no_such_column(tables: Sequence[Table], name: str, key: str) -> InputError:
    cause = f"There is no column `{name}`, which `{key}` names, in {' or '.join(table.label for table in tables)}."
    names = list(dict.fromkeys(field.name for table in tables for field in table.fields))
    if guess := nearest(name, names):
        return InputError(
            cause, f"Did you mean `{guess}`? If only this table calls it so, add `columns: {{{name}: {guess}}}`."
        )
    if not all(table.has_sure_names for table in tables):
        return InputError(cause, "Check the name, and that the file has a header row; `header_line` says where it is.")
    listed = ", ".join(names[:40]) + (", ..." if len(names) > 40 else "")
    return InputError(cause, f"Use one of: {listed}. A source's `columns: {{{name}: NAME}}` renames one.")
