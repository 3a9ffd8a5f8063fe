"""Draft a commented config for a table. What cannot be guessed is left blank, with a comment that says so."""

import json
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from pyspark.sql import SparkSession

from fidspark.errors import InputError
from fidspark.inputs import guesses
from fidspark.inputs.codes import coded_variables, common_codes
from fidspark.inputs.defaults import CODE_NAME, is_category, why_unusable
from fidspark.inputs.files import FORMATS, extension, list_files
from fidspark.inputs.guesses import Guesses, first
from fidspark.inputs.omop import omop_sources
from fidspark.inputs.opening import read_dataset
from fidspark.inputs.readers import failures_explained, read_table
from fidspark.inputs.session import SETTINGS, Session
from fidspark.inputs.table import Field, fold
from fidspark.inputs.times import Times
from fidspark.inputs.values import Values
from fidspark.spec import load_spec
from fidspark.spec.data import Variable
from fidspark.spec.sources import Source

AGE_BINS = "bins: [18, 40, 65]"
STEPS = "30min, 1h, 7d, 1mo, 1y, a number, or visit; left out, it is chosen from the data"


def draft_config(spark: SparkSession, table: str) -> str:
    """`table` is a file, folder or glob, or a table or schema in the catalog."""
    with Session(spark) as session, failures_explained(table, {}):
        session.set(SETTINGS)
        source = _source(spark, table)
        lines = [
            "# A draft: check each guess. docs/inputs.md explains every key.",
            f"real: {_text(source.path) if source.path else f'{{table: {_text(table)}}}'}",
            "# synthetic:",
            "#   my-generator: synthetic.csv",
            "baselines: [bootstrap]  # made from the real data, so that this runs before there is a synthetic dataset",
            *_body(session, source),
        ]
    return "\n".join(lines) + "\n"


def _source(spark: SparkSession, table: str) -> Source:
    source = Source.model_validate(table)
    is_name = re.fullmatch(r"\w+(\.\w+){0,2}", table) and extension(table) not in (*FORMATS, "txt")
    return Source.model_validate({"table": table}) if is_name and not list_files(spark, str(source.path)) else source


def _body(session: Session, source: Source) -> list[str]:
    is_one_table = source.table and session.spark.catalog.tableExists(source.table)
    if source.table and not (is_one_table or session.spark.catalog.databaseExists(source.table)):
        raise InputError(f"There is no file, folder, table or schema called {source.table}.", "Check the name.")
    if not is_one_table and "person" in omop_sources(session, source):
        return _standard(session, source, "omop", ["  gender:", "  race:"])
    if source.path and list_files(session.spark, f"{source.path}/data") and not source.path.endswith("*"):
        return _standard(session, source, "meds", ['  # sex: {code: "GENDER//*"}'])
    table = read_table(session, source)
    if all(map(table.find, ["subject_id", "time", "code"])) and first(table.fields, ["(numeric)?value"]):
        return _standard(session, source, "meds", ['  # sex: {code: "GENDER//*"}'])
    if table.is_dear:
        table = replace(table, frame=session.cache(table.frame))
    return _plain(session, Guesses(table))


def _standard(session: Session, source: Source, standard: str, covariates: list[str]) -> list[str]:
    variables = coded_variables(read_dataset(session, "real", load_spec({"real": source, "standard": standard})))
    return [
        f"standard: {standard}",
        f"time: {{step: visit, max_steps: 20}}  # the step is {STEPS}",
        *_listed("variables", map(_coded, variables), "the commonest numeric codes"),
        *_listed("covariates", [*covariates, f"  age: {{from: birth, {AGE_BINS}}}"], "the subgroups to compare"),
    ]


def _plain(session: Session, found: Guesses) -> list[str]:
    table, patient = found.table, found.patient
    timed_names = found.timed_names() if found.has_row_per_patient else {}
    time = found.time()
    if time and found.is_time(time):
        timed_names = {}
    lines = [f"patient: {_text(patient.name)}"] if patient else []
    if not (patient or timed_names):
        lines.append("patient:  # cannot guess: name the column of patient ids")
    lines += ["time: {step: 1}  # time is in the column names"] if timed_names else _time(found, time)
    markers = found.placeholders()
    lines.append(f"missing: [{', '.join(map(_text, markers))}]  # add any value that means not recorded, such as -1")
    if weight := first(table.fields, guesses.WEIGHT):
        lines.append(f"# weight: {_text(weight.name)}  # if this is a sampling weight")
    others = [column for column in table.fields if column not in (patient, weight) and (timed_names or column != time)]
    covariates = _covariates(column.name for column in others)
    code, value = first(others, guesses.CODE), first(others, guesses.VALUE)
    if timed_names:
        variables = [
            f"  {_text(stem)}: {{columns: {{{', '.join(f'{at}: {_text(name)}' for at, name in columns.items())}}}}}"
            for stem, columns in timed_names.items()
        ]
    elif code and value and patient and time:
        unit = first(others, guesses.UNIT)
        long = {"variable": code.name, "value": value.name, **({"unit": unit.name} if unit else {})}
        lines.append(f"long: {{{', '.join(f'{key}: {_text(name)}' for key, name in long.items())}}}")
        config: dict[str, Any] = {"real": table.source, "patient": patient.name, "time": time.name, "long": long}
        codes = common_codes(read_dataset(session, "real", load_spec({**config, "missing": markers})))
        covariates = _covariates(codes) | covariates
        variables = [f"  {_text(name)}:" for name in codes if name not in covariates][:20]
    else:
        variables = [_column(found, column) for column in others if column.name not in covariates]
        has_none = all(line.startswith("  #") for line in variables)
        variables.append(f"  {'' if has_none else '# '}events: {{kind: count}}")
        if any(CODE_NAME.search(column.name) for column in others):
            variables.append('  # diabetes: {kind: flag, codes: ["250*", "E11*"], in: ["DIAGNOSIS_COLUMNS*"]}')
    return [
        *lines,
        *_listed("variables", variables, "add `{range: [low, high]}` to set impossible values aside"),
        *_listed(
            "covariates", covariates.values(), "the subgroups to compare" + ("" if covariates else "; cannot guess any")
        ),
    ]


def _time(found: Guesses, column: Field | None) -> list[str]:
    if column is None:
        return ["time:  # cannot guess: name the column of event times"]
    lines = ["time:", f"  column: {_text(column.name)}"]
    times = Times(Values(found.table, found.survey, []), None)
    try:
        kind = times.kind(column) or "number"
        times.read(column, kind)
    except InputError as error:
        return [*lines, f"  format:  # cannot guess. {error.cause} Write one such as dd/MM/yyyy."]
    if kind == "date" and found.has_row_per_patient:
        return [*lines, "  origin: calendar  # each patient has one row", "  step: 1y  # or 1mo, weekday, month"]
    origin = ["  origin: first_event  # or calendar"] * (kind == "date")
    return [*lines, *origin, f"  # step: {'1' if kind == 'number' else '1d'}  # {STEPS}"]


def _covariates(names: Iterable[str]) -> dict[str, str]:
    lines = {}
    for name in names:
        if re.fullmatch(guesses.AGE, fold(name)):
            lines[name] = f"  {_text(name)}: {{{AGE_BINS}}}"
        elif re.fullmatch(guesses.GROUP, fold(name)):
            lines[name] = f"  {_text(name)}:"
    return lines


def _column(found: Guesses, column: Field) -> str:
    if reason := why_unusable(column, found.survey):
        return f"  # {_text(column.name)}: {reason}"
    return f"  {_text(column.name)}:" + (" {kind: category}" if is_category(column, found.survey) else "")


def _coded(variable: Variable) -> str:
    return f"  {_text(variable.name)}:" + (f" {{codes: [{_text(variable.codes[0])}]}}" if variable.codes else "")


def _listed(key: str, lines: Iterable[str], comment: str) -> list[str]:
    return [f"{key}:  # {comment}", *lines]


def _text(text: str) -> str:
    is_plain = re.fullmatch(r"[\w/]([\w /.()-]*[\w)])?", text) and text != "null"
    return text if is_plain else json.dumps(text, ensure_ascii=False)
