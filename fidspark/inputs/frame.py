"""Project a dataset's tables onto the canonical event frame."""

from dataclasses import dataclass, replace

from pyspark.sql import DataFrame
from pyspark.sql.functions import expr

from fidspark.events import EVENT, PERSON, SPAN, TimeKind, covariate_column, variable_column
from fidspark.inputs import sql
from fidspark.inputs.layout import STATIC, Layout
from fidspark.inputs.session import Session
from fidspark.inputs.table import Field, Rule, Table, no_such_column
from fidspark.inputs.times import end_of_day
from fidspark.inputs.variables import LongRows, cell, covariate_code, variable_columns
from fidspark.inputs.where import FILTERED
from fidspark.spec.data import IndexDate

TOTALS = ("total", "totals", "total:", "subtotal", "grand total")
ROUNDED_ID = r"-?\d(?:[.,]\d{1,5})?E\+\d\d"  # 1.23457E+18 stands for many patients


@dataclass(frozen=True)
class Part:
    """All of one table's rows, with the frame's columns and two more: `kept`, and the index of the first `problem`."""

    table: Table
    role: int
    rows: DataFrame
    problems: list[tuple[str, str]]  # column and problem


def build_parts(session: Session, layout: Layout, kind: TimeKind, has_ids: bool) -> list[Part]:
    facts = _patient_facts(layout, kind)
    parts = [_events(session, layout, table, kind, facts[id(table)], has_ids) for table in layout.tables["events"]]
    for table in layout.tables["patients"]:
        parts.append(_part(layout, table, PERSON, {"time": sql.NULL_NUMBER, **facts[id(table)]}))
    if layout.spec.enrolment:
        tables = layout.holding(layout.spec.enrolment.start, ("enrolment", "patients", "events"))
        tables = layout.tables["enrolment"] or tables or layout.tables["events"]
        parts += [_spans(layout, table, kind, facts[id(table)]) for table in tables]
    return _within_chosen_patients(parts)


def event_frame(layout: Layout, parts: list[Part]) -> DataFrame:
    frames = []
    for part in parts:
        rows = part.rows.where("kept").drop("kept", "problem")
        frames.append(_unpivoted(layout, rows) if layout.spec.has_time_in_names and part.role == EVENT else rows)
    if len(frames) > 1:
        frames = [
            frame if "role" in frame.columns else frame.selectExpr("*", f"{part.role}Y AS role")
            for frame, part in zip(frames, parts, strict=True)
        ]
    return sql.stack(frames)


def _patient_facts(layout: Layout, kind: TimeKind) -> dict[int, dict[str, str]]:
    """For each table, the columns that describe a patient. A patients table outranks the others."""
    spec = layout.spec
    facts: dict[int, dict[str, str]] = {id(table): {} for table in layout.all_tables}

    def holders(name: str, key: str) -> list[Table]:
        if tables := layout.holding(name):
            return tables
        raise no_such_column(layout.all_tables, name, key)

    origin = spec.time.origin.column if isinstance(spec.time.origin, IndexDate) else None
    for key, name in {"origin": origin, "birth": spec.birth, "death": spec.death, "weight": spec.weight}.items():
        for table in holders(name, key) if name else ():
            times, column = layout.times(table), table.need(name, key)
            if key == "weight":
                facts[id(table)][key] = f"CAST({times.values.number(column)} AS DOUBLE)"
            else:
                facts[id(table)][key] = (times.read_birth if key == "birth" else times.read)(column, kind)
    long_tables = list(filter(layout.is_long, layout.tables["events"]))
    for index, covariate in enumerate(spec.covariates):
        name, key = covariate.column or covariate.name, f"covariates.{covariate.name}"
        if long_tables and (code := covariate_code(layout, covariate)):
            for table in long_tables:
                facts[id(table)][covariate_column(index)] = LongRows(layout, table).covariate(covariate, code)
        elif not (covariate.from_ or covariate.cross):
            for table in holders(name, key):
                values = layout.values(table)
                read = values.number if covariate.bins else values.level
                facts[id(table)][covariate_column(index)] = read(table.need(name, key))
    return facts


def _events(
    session: Session, layout: Layout, table: Table, kind: TimeKind, facts: dict[str, str], has_ids: bool
) -> Part:
    spec = layout.spec
    notes: list[Rule] = []
    if spec.has_time_in_names:
        columns = {
            f"{variable_column(i)}_{j}": cell(
                layout.values(table), variable, table.need(name, f"variables.{variable.name}")
            )
            for i, variable in enumerate(spec.variables)
            for j, name in enumerate((variable.columns or {}).values())
        }
    else:
        columns, notes = variable_columns(layout, table)
        columns = {"time": layout.times(table).read(table.need(spec.time.column, "time"), kind), **columns}
    if static := table.find(STATIC):
        columns |= {
            "role": f"IF({static.sql}, {PERSON}Y, {EVENT}Y)",
            "time": f"IF({static.sql}, NULL, {columns['time']})",
        }
        notes = [note._replace(holds=f"({static.sql} OR {note.holds})") for note in notes]
    part = _part(layout, table, EVENT, columns | facts, notes=notes, has_ids=has_ids)
    return part if has_ids else replace(part, rows=session.cache(_numbered(part.rows)))


def _spans(layout: Layout, table: Table, kind: TimeKind, facts: dict[str, str]) -> Part:
    names, times = layout.spec.enrolment, layout.times(table)
    assert names
    start = times.read(table.need(names.start, "enrolment.start"), kind)
    end = times.read(table.need(names.end, "enrolment.end"), kind)
    end = end_of_day(end) if kind == "date" else end
    rules = [
        Rule(names.start, "span has no readable start", f"NOT isnan(coalesce({start}, {sql.UNREADABLE}))"),
        Rule(names.end, "span has an unreadable end", f"NOT isnan({end})"),
        Rule(names.end, "span ends before it starts", f"coalesce({end} >= {start}, TRUE)"),
    ]
    return _part(layout, table, SPAN, {"time": start, "until": end, **facts}, rules=rules)


def _part(
    layout: Layout,
    table: Table,
    role: int,
    columns: dict[str, str],
    rules: list[Rule] | None = None,
    notes: list[Rule] | None = None,
    has_ids: bool = True,
) -> Part:
    """Rows that break a rule are counted and left out. Those that break a note are only counted."""
    must_hold = list(table.rules)
    if has_ids:
        column = table.need(layout.spec.patient, "patient")
        patient, id_rules = _patient_id(layout, table, column)
        columns = {"patient": patient, **columns}
        must_hold += id_rules
    must_hold += rules or []
    counted = [*must_hold, *(notes or [])]
    problem = sql.case(
        ((f"NOT coalesce({rule.holds}, FALSE)", i) for i, rule in enumerate(counted)), "CAST(NULL AS INT)"
    )
    columns = columns | layout.carried.get(id(table), {})
    columns = {**columns, "kept": sql.all_of(rule.holds for rule in must_hold), "problem": problem}
    rows = table.frame.selectExpr(*(f"{value} AS {name}" for name, value in columns.items()))
    return Part(table, role, rows, [(rule.column, rule.problem) for rule in counted])


def _patient_id(layout: Layout, table: Table, column: Field) -> tuple[str, list[Rule]]:
    """The id, and the rules that it must meet. A text file may have been through a spreadsheet or pandas."""
    patient = column.sql if column.type in sql.INTEGERS else layout.values(table).text(column)
    rules = [Rule(column.name, "row has no patient id", f"{patient} IS NOT NULL")]
    if not table.delimiter:
        return patient, rules
    is_rounded = f"contains({patient}, 'E+') AND {sql.matches(patient, ROUNDED_ID)}"
    rules += [
        Rule(column.name, "row is a total", f"NOT {sql.is_in(f'lower({patient})', TOTALS)}"),
        Rule(column.name, "id was rounded by a spreadsheet", f"NOT ({is_rounded})"),
    ]
    # pandas writes 7 as 7.0 in a table that has a blank id, and as 7 in the others.
    return f"IF(endswith({patient}, '.0'), {sql.replace(patient, '^(-?[0-9]+)[.]0$', '$1')}, {patient})", rules


def _numbered(rows: DataFrame) -> DataFrame:
    """Make each row a patient, with an id from its values and, among equal rows, its number."""
    spelled = [
        f"CAST(CAST({name} AS DOUBLE) AS STRING)"
        if name.startswith("v") and kind != "string"
        else f"CAST({name} AS STRING)"
        for name, kind in rows.dtypes
        if name not in ("kept", "problem")
    ]
    copies = rows.groupBy(*rows.columns).count().selectExpr("*", "explode(sequence(1L, `count`)) AS copy")
    # A hash skips nulls, and so would not tell (1, null) from (null, 1).
    return copies.selectExpr(f"xxhash64(to_json(array({', '.join(spelled)})), copy) AS patient", *rows.columns)


def _unpivoted(layout: Layout, rows: DataFrame) -> DataFrame:
    """One row for each time in the column names. A time at which nothing was recorded is not an event."""
    variables = layout.spec.variables
    cells = {
        (time, i): f"{variable_column(i)}_{j}"
        for i, variable in enumerate(variables)
        for j, time in enumerate(variable.columns or {})
    }
    names = [variable_column(i) for i in range(len(variables))]
    types = ["STRING" if variable.kind == "category" else "DOUBLE" for variable in variables]

    def values_at(time: float) -> str:
        return ", ".join(
            f"CAST({cells.get((time, i), 'NULL')} AS {types[i]}) AS {name}" for i, name in enumerate(names)
        )

    structs = [f"struct({time!r}D AS time, {values_at(time)})" for time in sorted({time for time, _ in cells})]
    others = [name for name in rows.columns if name not in cells.values()]
    rows = rows.selectExpr(*others, f"inline(array({', '.join(structs)}))")
    is_event = sql.any_of(f"{name} IS NOT NULL" for name in names)
    return rows.selectExpr(
        *others, *names, f"IF({is_event}, time, NULL) AS time", f"IF({is_event}, {EVENT}Y, {PERSON}Y) AS role"
    )


def _within_chosen_patients(parts: list[Part]) -> list[Part]:
    """A `where` on a patients table chooses the cohort. It is the one case that needs a join."""
    choosing = [part for part in parts if part.role == PERSON and any(FILTERED in pair for pair in part.problems)]
    if not choosing:
        return parts
    ids = [part.rows.where("kept").selectExpr("CAST(patient AS STRING) AS chosen") for part in choosing]
    chosen = sql.stack(ids).distinct()

    def restricted(part: Part) -> Part:
        rows = part.rows.join(chosen, expr("CAST(patient AS STRING) = chosen"), "left").selectExpr(
            *part.rows.columns[:-2],
            "kept AND chosen IS NOT NULL AS kept",
            f"IF(kept AND chosen IS NULL, {len(part.problems)}, problem) AS problem",
        )
        return replace(part, rows=rows, problems=[*part.problems, ("(row)", "patient left out by `where`")])

    return [part if any(part is own for own in choosing) else restricted(part) for part in parts]
