"""Choose the variables of a wide table when the config lists none."""

import re

from fidspark.inputs.layout import Layout, used_fields
from fidspark.inputs.survey import NUMBER_FORMS, TIME_FORMS, Survey
from fidspark.inputs.table import Field, fold
from fidspark.spec.data import Kind, Variable

MOST_CATEGORIES = 50
ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|key|uuid|npi|mrn|ssn|zip|name)$|(patient|case|item|record)id$)|[a-z]I[Dd]$"
    r"|(?i:^(index$|unnamed: |\(column|__index))"
)
CODE_NAME = re.compile(r"(?i)[\W_](cd|code)([\W_]?\d+)?$|^(dx|icd|diag)[\W_]?\d+$|prvdr")
DATE_NAME = re.compile(r"(?i)(^|[\W_])(date|dt|datetime|timestamp|dob|dod)$|(chart|store|admit|disch|^in|^out)time$")


def default_variables(layout: Layout) -> tuple[list[Variable], list[tuple[str, str, int]]]:
    """The usable columns that have no other part in the config, and a note on each of the rest."""
    variables, skipped = {}, []
    for table in layout.tables["events"]:
        used = set(used_fields(table, layout.spec))
        for column in (column for column in table.fields if column not in used):
            survey = layout.values(table).survey
            if reason := why_unusable(column, survey):
                skipped.append((column.name, f"column not audited: {reason}", 1))
            else:
                kind: Kind | None = "category" if is_category(column, survey) else None
                variables[fold(column.name)] = Variable(name=column.name, kind=kind)
    return list(variables.values()), skipped


def is_category(column: Field, survey: Survey) -> bool:
    return column.is_text and 2 * survey.count(column, [*NUMBER_FORMS, "truth"]) <= survey.filled(column)


def why_unusable(column: Field, survey: Survey) -> str | None:
    if ID_NAME.search(column.name):
        return "looks like an id"
    if DATE_NAME.search(column.name) or 2 * survey.count(column, TIME_FORMS) > survey.filled(column):
        return "holds dates or times"
    if CODE_NAME.search(column.name):
        return "holds codes"
    if not column.is_text:
        return None if column.is_numeric or column.type == "boolean" else f"has the type {column.type.split('<')[0]}"
    if not survey.filled(column):
        return "empty"
    if is_category(column, survey) and survey.words[column] > min(MOST_CATEGORIES, survey.filled(column) / 2):
        return "free text or codes"
    return None
