"""The OMOP common data model as long tables."""

from pathlib import PurePosixPath

from fidspark.errors import InputError
from fidspark.inputs import sql
from fidspark.inputs.files import list_files
from fidspark.inputs.layout import Layout, with_names
from fidspark.inputs.readers import label_of, read_table
from fidspark.inputs.session import Session
from fidspark.inputs.table import MOMENTS, Field, Table, blank
from fidspark.spec import Spec
from fidspark.spec.data import Enrolment, Long
from fidspark.spec.sources import Source, Sources

# Each clinical table, with the prefixes of its concept column and of its date.
EVENTS = {
    "measurement": ("measurement", "measurement"),
    "observation": ("observation", "observation"),
    "condition_occurrence": ("condition", "condition_start"),
    "drug_exposure": ("drug", "drug_exposure_start"),
    "procedure_occurrence": ("procedure", "procedure"),
    "visit_occurrence": ("visit", "visit_start"),
}
TABLES = [*EVENTS, "person", "observation_period", "death", "concept"]
LEVELS = {
    "gender": {"8507": "Male", "8532": "Female"},
    "race": {
        "8515": "Asian",
        "8516": "Black or African American",
        "8527": "White",
        "8557": "Native Hawaiian or Other Pacific Islander",
        "8657": "American Indian or Alaska Native",
    },
    "ethnicity": {"38003563": "Hispanic or Latino", "38003564": "Not Hispanic or Latino"},
}


def read_omop(session: Session, sources: Sources, spec: Spec) -> Layout:
    found = omop_sources(session, sources.events[0])
    if "person" not in found or not found.keys() & EVENTS:
        raise InputError(
            f"{label_of(sources.events[0])} lacks the OMOP table `person`, or any such as `measurement`.",
            "Name the folder that holds them, or their schema: `{table: SCHEMA}`.",
        )
    tables = {name: read_table(session, source, ["person_id", "concept_id"]) for name, source in found.items()}
    spec = with_names(
        spec,
        "event_time",
        patient="person_id",
        long=Long(variable="concept_id", value="value_as_number", text="value_as_concept_id", unit="unit"),
        birth="birth",
        death="death_date" if "death" in tables else None,
    )
    if "observation_period" in tables and not spec.enrolment:
        spans = Enrolment(start="observation_period_start_date", end="observation_period_end_date")
        spec = spec.model_copy(update={"enrolment": spans})
    roles = {
        "events": [_events(tables[name], *prefixes) for name, prefixes in EVENTS.items() if name in tables],
        "patients": [_people(tables["person"]), *([tables["death"]] if "death" in tables else [])],
        "enrolment": [tables["observation_period"]] if "observation_period" in tables else [],
    }
    roles["patients"] += [read_table(session, source, ["person_id"]) for source in sources.patients]
    vocabulary = tables.get("concept")
    if vocabulary:
        names = {"code": "concept_id", "name": "concept_name", "alias": "concept_code"}
        vocabulary = vocabulary.with_fields(
            *(vocabulary.need(own, "omop")._replace(name=n) for n, own in names.items())
        )
    return Layout(spec, roles, vocabulary)


def omop_sources(session: Session, source: Source) -> dict[str, Source]:
    if source.table:
        shown = session.spark.sql(f"SHOW TABLES IN {source.table}").collect()
        names = {row.tableName.lower() for row in shown if not row.isTemporary}.intersection(TABLES)
        return {name: source.model_copy(update={"table": f"{source.table}.{name}"}) for name in names}
    if not source.path:
        raise InputError("An OMOP dataset is several tables.", "Name their folder, or their schema: `{table: SCHEMA}`.")
    folder = PurePosixPath(source.path).name
    found = {}
    for file in list_files(session.spark, source.path):
        entry = file.rpartition(f"/{folder}/")[2].split("/")[0]
        if (name := entry.split(".")[0].lower()) in TABLES:
            found[name] = source.model_copy(update={"path": f"{source.path.rstrip('/')}/{entry}"})
    return found


def _events(table: Table, domain: str, date: str) -> Table:
    day, moment = table.need(f"{date}_date", "omop"), table.find(f"{date}_datetime")
    # pandas writes both as nanoseconds, which Spark reads as integers.
    if moment and moment.type == "bigint":
        moment = Field(moment.name, f"timestamp_micros({moment.sql} DIV 1000)", "timestamp")
    if moment and day.type == "bigint":
        day = Field(day.name, f"timestamp_micros(IF(abs({day.sql}) > 1e9, {day.sql}, NULL) DIV 1000)", "timestamp")
    time = day
    if moment and {moment.type, day.type} <= {*MOMENTS}:
        time = Field("", f"coalesce(CAST({moment.sql} AS TIMESTAMP), CAST({day.sql} AS TIMESTAMP))", "timestamp")
    elif moment:
        time = Field("", f"coalesce({moment.as_text}, {day.as_text})", "string")
    unit, spelled = (table.find(name) or blank(name) for name in ("unit_concept_id", "unit_source_value"))
    return table.with_fields(
        time._replace(name="event_time"),
        _concept(table.need(f"{domain}_concept_id", "omop"))._replace(name="concept_id"),
        (table.find(f"{domain}_source_value") or blank(""))._replace(name="source_value"),
        table.find("value_as_number") or blank("value_as_number"),
        _known(table.find("value_as_concept_id") or blank("value_as_concept_id")),
        Field("unit", f"coalesce({_known(unit).sql}, {spelled.as_text})", "string"),
    )


def _concept(column: Field) -> Field:
    """pandas writes 8840 as 8840.0 in a column that has blanks."""
    text = sql.replace(column.sql, r"\.0$", "") if column.is_text else column.as_text
    return Field(column.name, text, "string")


def _known(column: Field) -> Field:
    """The concept 0 means that none was found."""
    concept = _concept(column)
    return concept._replace(sql=f"nullif({concept.sql}, '0')")


def _people(table: Table) -> Table:
    levels = []
    for name, labels in LEVELS.items():
        if column := table.find(f"{name}_concept_id"):
            concept = _known(column).sql
            named = sql.case(((f"{concept} = '{key}'", sql.literal(label)) for key, label in labels.items()), concept)
            levels += [Field(alias, named, "string") for alias in ({name, "sex"} if name == "gender" else {name})]
    year = _concept(table.need("year_of_birth", "omop")).sql
    month, day = (_concept(table.find(name) or blank(name)).sql for name in ("month_of_birth", "day_of_birth"))
    birth = f"concat({year}, '-', coalesce({month}, '7'), '-', coalesce({day}, '1'))"
    return table.with_fields(*sorted(levels), Field("birth", f"try_cast({birth} AS DATE)", "date"))
