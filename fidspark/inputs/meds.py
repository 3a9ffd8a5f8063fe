"""The Medical Event Data Standard as a long table."""

import re
from dataclasses import replace
from pathlib import PurePosixPath

from fidspark.inputs.files import FORMATS, escaped, extension, list_files
from fidspark.inputs.layout import STATIC, Layout, read_layout, with_names
from fidspark.inputs.readers import read_table
from fidspark.inputs.session import Session
from fidspark.inputs.table import Field, Table, blank
from fidspark.spec import Spec
from fidspark.spec.data import Long
from fidspark.spec.sources import Source, Sources


def read_meds(session: Session, sources: Sources, spec: Spec) -> Layout:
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
                name = (codes.find("description") or blank(""))._replace(name="name")
                vocabulary = codes.with_fields(name, blank("alias"))
    long = Long(variable="code", value="numeric_value", text="text_value")
    spec = with_names(spec, "time", patient="subject_id", long=long, birth="(birth)", death="(death)")
    layout = read_layout(session, sources, spec)
    tables = {**layout.tables, "events": [_events(table) for table in layout.tables["events"]]}
    return replace(layout, tables=tables, vocabulary=vocabulary)


def _events(table: Table) -> Table:
    time, code = table.need("time", "meds"), table.need("code", "meds").as_text
    is_birth, is_death = (f"startswith({code}, 'MEDS_{name}')" for name in ("BIRTH", "DEATH"))
    number = table.find("numeric_value") or table.find("value") or blank("")
    return table.with_fields(
        number._replace(name="numeric_value"),
        table.find("text_value") or blank("text_value"),
        Field("(birth)", f"IF({is_birth}, {time.sql}, NULL)", time.type),
        Field("(death)", f"IF({is_death}, {time.sql}, NULL)", time.type),
        Field(STATIC, f"coalesce({time.sql} IS NULL OR {is_birth} OR {is_death}, FALSE)", "boolean"),
    )
