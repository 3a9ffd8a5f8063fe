"""Turn a `where` condition into a rule of a table."""

import re
from dataclasses import replace

from pyspark.errors import AnalysisException

from fidspark.errors import InputError
from fidspark.inputs import sql
from fidspark.inputs.readers import first_sentence
from fidspark.inputs.session import Session
from fidspark.inputs.table import Field, Rule, Table

FILTERED = "row left out by `where`"
STRINGS = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
NAME = r"`(?:[^`]|``)+`|[^\W\d]\w*"
OPERATOR = r"\s*(?:[-+*/<>=!]+|(?:not\s+)?(?:between|in\s*\())\s*"


def filtered(session: Session, table: Table, condition: str) -> Table:
    # Under ANSI a failed cast stops the job and prints the value.
    session.set({"spark.sql.ansi.enabled": "false"})
    bare = re.sub(STRINGS, "''", condition)
    tokens = {token.strip("`").lower(): token for token in re.findall(NAME, bare)}
    named = [
        f"{_operand(table, field, token, bare)} AS {token}"
        for token in tokens.values()
        if (field := table.find(token.removeprefix("`").removesuffix("`").replace("``", "`")))
    ]
    column = f"_where{len(table.rules)}"
    try:
        frame = table.frame.selectExpr("*", *named).selectExpr(*table.frame.columns, f"({condition}\n) AS {column}")
        result_type = frame.dtypes[-1][1]
    except AnalysisException as error:
        raise InputError(
            f"`where` cannot be applied to {table.label}: {re.split(' Did you mean', first_sentence(error))[0]}",
            "Write a Spark SQL condition on one table's columns, with text in single quotes.",
        ) from None
    if result_type != "boolean":
        raise InputError("`where` is not a condition.", "Write a comparison, such as `age >= 18`.")
    return replace(table, frame=frame, rules=(*table.rules, Rule("(row)", FILTERED, column)))


def _operand(table: Table, field: Field, token: str, condition: str) -> str:
    """Text that is compared with a number is read as one; Spark alone would cut 12.5 down to 12."""
    name = rf"(?<!\w){re.escape(token)}(?!\w)"
    meets_number = re.search(rf"{name}{OPERATOR}[-+.]?\d|\d{OPERATOR}{name}", condition, re.IGNORECASE)
    if not (field.is_text and meets_number):
        return field.sql
    has_decimal_comma = (table.source.decimal or ("," if table.delimiter == ";" else ".")) == ","
    text = sql.replace(field.sql, ",", "." if has_decimal_comma else "")
    return f"try_cast({text} AS DECIMAL(38, 12))"
