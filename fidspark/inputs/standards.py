"""OMOP and MEDS as long tables, so that nothing after this knows them apart."""

import re
from dataclasses import replace
from pathlib import PurePosixPath

from fidspark.errors import InputError
from fidspark.inputs import sql
from fidspark.inputs.files import FORMATS, escaped, extension, list_files
from fidspark.inputs.layout import STATIC, Layout, read_layout
from fidspark.inputs.readers import label_of, read_table
from fidspark.inputs.session import Session
from fidspark.inputs.table import Field, Table
from fidspark.spec import Spec
from fidspark.spec.data import Enrolment, Long
from fidspark.spec.sources import Source, Sources

# Each clinical table, with the prefixes of its concept column and of its date.
OMOP_EVENTS = {
    "measurement": ("measurement", "measurement"),
    "observation": ("observation", "observation"),
    "condition_occurrence": ("condition", "condition_start"),
    "drug_exposure": ("drug", "drug_exposure_start"),
    "procedure_occurrence": ("procedure", "procedure"),
    "visit_occurrence": ("visit", "visit_start"),
}
OMOP_TABLES = [*OMOP_EVENTS, "person", "observation_period", "death", "concept"]
OMOP_LEVELS = {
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


def read_standard(session: Session, sources: Sources, spec: Spec) -> Layout:
    standard = sources.standard or spec.standard
    read = _read_omop if standard == "omop" else _read_meds
    return read(session, sources, spec.model_copy(update={"standard": standard}))


def _naming(spec: Spec, time: str, **names: object) -> Spec:
    return spec.model_copy(update={"time": spec.time.model_copy(update={"column": time}), **names})


def _blank(name: str) -> Field:
    return Field(name, "CAST(NULL AS STRING)", "string")


def _read_omop(session: Session, sources: Sources, spec: Spec) -> Layout:
    found = _omop_sources(session, sources.events[0])
    if "person" not in found or not found.keys() & OMOP_EVENTS:
        raise InputError(
            f"{label_of(sources.events[0])} lacks the OMOP table `person`, or any clinical table such as `measurement`.",
            "Name the folder that holds them, or their schema: `{table: SCHEMA}`.",
        )
    tables = {name: read_table(session, source, ["person_id", "concept_id"]) for name, source in found.items()}
    spec = _naming(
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
        "events": [_omop_events(tables[name], *prefixes) for name, prefixes in OMOP_EVENTS.items() if name in tables],
        "patients": [_omop_people(tables["person"]), *([tables["death"]] if "death" in tables else [])],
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


def _omop_sources(session: Session, source: Source) -> dict[str, Source]:
    if source.table:
        listed = {
            row.tableName.lower()
            for row in session.spark.sql(f"SHOW TABLES IN {source.table}").collect()
            if not row.isTemporary
        }
        return {
            name: source.model_copy(update={"table": f"{source.table}.{name}"})
            for name in OMOP_TABLES
            if name in listed
        }
    if not source.path:
        raise InputError("An OMOP dataset is several tables.", "Name their folder, or their schema: `{table: SCHEMA}`.")
    folder = PurePosixPath(source.path).name
    found = {}
    for file in list_files(session.spark, source.path):
        entry = file.rpartition(f"/{folder}/")[2].split("/")[0]
        if (name := entry.split(".")[0].lower()) in OMOP_TABLES:
            found[name] = source.model_copy(update={"path": f"{source.path.rstrip('/')}/{entry}"})
    return found


def _omop_events(table: Table, domain: str, date: str) -> Table:
    day, moment = table.need(f"{date}_date", "omop"), table.find(f"{date}_datetime")
    time = day
    if moment and moment.type == "bigint" and day.type != "bigint":
        pass  # nanoseconds beside a date: the date is the one that every row has
    elif moment and moment.type == day.type:
        time = day._replace(sql=f"coalesce({moment.sql}, {day.sql})")
    elif moment:
        time = Field("", f"coalesce({moment.as_text}, {day.as_text})", "string")
    unit, spelled = (table.find(name) or _blank(name) for name in ("unit_concept_id", "unit_source_value"))
    return table.with_fields(
        time._replace(name="event_time"),
        _concept(table.need(f"{domain}_concept_id", "omop"))._replace(name="concept_id"),
        (table.find(f"{domain}_source_value") or _blank(""))._replace(name="source_value"),
        table.find("value_as_number") or _blank("value_as_number"),
        _known(table.find("value_as_concept_id") or _blank("value_as_concept_id")),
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


def _omop_people(table: Table) -> Table:
    levels = []
    for name, labels in OMOP_LEVELS.items():
        if column := table.find(f"{name}_concept_id"):
            concept = _known(column).sql
            named = sql.case(((f"{concept} = '{key}'", sql.literal(label)) for key, label in labels.items()), concept)
            levels += [Field(alias, named, "string") for alias in ({name, "sex"} if name == "gender" else {name})]
    year = _concept(table.need("year_of_birth", "omop")).sql
    month, day = (_concept(table.find(name) or _blank(name)).sql for name in ("month_of_birth", "day_of_birth"))
    birth = f"concat({year}, '-', coalesce({month}, '7'), '-', coalesce({day}, '1'))"
    return table.with_fields(*sorted(levels), Field("birth", f"try_cast({birth} AS DATE)", "date"))


def _read_meds(session: Session, sources: Sources, spec: Spec) -> Layout:
    root = sources.events[0]
    files = list_files(session.spark, root.path) if root.path else []
    folder = re.escape(PurePosixPath(root.path or "").name)
    vocabulary = None
    if any(re.search(f"/{folder}/data/", file) for file in files):
        data = root.model_copy(update={"path": f"{str(root.path).rstrip('/')}/data"})
        sources = sources.model_copy(update={"events": (data, *sources.events[1:])})
        for file in files:
            if re.search(rf"/{folder}/metadata/codes\.\w+$", file) and extension(file) in FORMATS:
                codes = read_table(session, Source(path=escaped(file)), ["code"])
                name = (codes.find("description") or _blank(""))._replace(name="name")
                vocabulary = codes.with_fields(name, _blank("alias"))
    long = Long(variable="code", value="numeric_value", text="text_value")
    spec = _naming(spec, "time", patient="subject_id", long=long, birth="(birth)", death="(death)")
    layout = read_layout(session, sources, spec)
    tables = {**layout.tables, "events": [_meds_events(table) for table in layout.tables["events"]]}
    return replace(layout, tables=tables, vocabulary=vocabulary)


def _meds_events(table: Table) -> Table:
    time, code = table.need("time", "meds"), table.need("code", "meds").as_text
    is_birth, is_death = (f"startswith({code}, 'MEDS_{name}')" for name in ("BIRTH", "DEATH"))
    number = table.find("numeric_value") or table.find("value") or _blank("")
    return table.with_fields(
        number._replace(name="numeric_value"),
        table.find("text_value") or _blank("text_value"),
        Field("(birth)", f"IF({is_birth}, {time.sql}, NULL)", time.type),
        Field("(death)", f"IF({is_death}, {time.sql}, NULL)", time.type),
        Field(STATIC, f"coalesce({time.sql} IS NULL OR {is_birth} OR {is_death}, FALSE)", "boolean"),
    )
