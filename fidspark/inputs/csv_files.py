"""Read text tables as people save them. Every column is text; what it holds is worked out later."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from pyspark.sql import DataFrame
from pyspark.sql.functions import expr

from fidspark.errors import InputError
from fidspark.inputs import sql
from fidspark.inputs.csv_header import DELIMITERS, Header, find_header
from fidspark.inputs.files import Files, escaped
from fidspark.inputs.session import Session
from fidspark.inputs.table import Rule, Table, fold
from fidspark.spec.sources import Source

HEAD_LINES = 60
SETTINGS = {
    "spark.sql.csv.parser.columnPruning.enabled": "false",  # or a row with too many fields goes unnoticed
    "spark.sql.legacy.javaCharsets": "true",  # Spark 4 otherwise refuses windows-1252
}
MALFORMED = "row has more or fewer fields than the header"


def read_csv(session: Session, label: str, source: Source, files: Files, wanted: Collection[str]) -> Table:
    session.set(SETTINGS)
    options = {key.lower(): value for key, value in files.options.items()}
    given_delimiter = source.delimiter or options.pop("sep", None) or options.pop("delimiter", None)
    options["encoding"] = source.encoding or options.get("encoding") or options.get("charset", "UTF-8")
    # Lines cannot be cut at a byte in these encodings.
    options.setdefault("multiline", str("16" in options["encoding"] or "32" in options["encoding"]))

    lines = _lines(session, files.paths, options)
    head = [row.line for row in lines.select("line").limit(HEAD_LINES + (source.header_line or 0)).collect()]
    if not head:
        raise InputError(f"{label} is empty.", "Check the path, and that the export finished.")
    if any("\0" in line for line in head):
        raise _wrong_encoding(label, options["encoding"])
    header = find_header(head, wanted, given_delimiter, source.header_line)
    parts = _inspect(lines, header)
    _check(label, header, parts, options["encoding"])
    if any(part.open_quotes for part in parts):
        options["multiline"] = "true"

    by_header = defaultdict(list)
    for part in parts:
        own = header if len(parts) == 1 else find_header([part.header], header.names, given_delimiter, None)
        by_header[own._replace(titles=header.titles)].append(escaped(unquote(part.file)))
    # With no config to say which columns matter, parts that differ cannot be told from different tables.
    if not wanted and len({frozenset(map(fold, own.names)) for own in by_header}) > 1:
        raise InputError(f"The files in {label} have different columns.", "Name one of them, or narrow with a glob.")
    frames = [_rows(session, paths, own, options) for own, paths in by_header.items()]
    table = Table.of(label, source, _stacked(frames))
    *fields, is_whole = table.fields
    return replace(
        table,
        fields=tuple(fields),
        rules=(Rule("(row)", MALFORMED, is_whole.sql),),
        is_dear=True,
        delimiter=header.delimiter,
        has_sure_names=bool(header.known),
    )


def _lines(session: Session, paths: list[str], options: dict[str, str]) -> DataFrame:
    whole_lines = {"encoding": options["encoding"], "multiline": options["multiline"], "sep": "\x01", "quote": ""}
    reader = session.spark.read.schema("line STRING").options(**whole_lines, recursiveFileLookup=True)
    return reader.csv(paths).selectExpr("line", "_metadata.file_path AS file").where("trim(line) <> ''")


def _inspect(lines: DataFrame, header: Header) -> list[Any]:
    """One pass over the text for each file's own header, and for what decides how it must be parsed."""
    marks = header.known[:3] or [max(header.names, key=len)]
    # The search for a word, which is quick, spares nearly every line the regular expression.
    word = max((mark.replace("_", " ").replace("-", " ").replace(".", " ").split() or [""] for mark in marks), key=len)
    is_header = sql.all_of(
        [
            f"contains(lower(line), {sql.literal(max(word, key=len).lower())})",
            *(f"(line RLIKE {sql.literal(_as_cell(mark, header.delimiter))})" for mark in marks),
        ]
    )
    has_odd_quotes = """contains(line, '"') AND (length(line) - length(replace(line, '"', ''))) % 2 = 1"""
    opens_a_field = (
        f"""contains(concat({sql.literal(header.delimiter)}, line), {sql.literal(header.delimiter + '"')})"""
    )
    facts = {
        "odd_quotes": f"count_if({has_odd_quotes})",
        "open_quotes": f"count_if({has_odd_quotes} AND {opens_a_field})",
        "undecoded": f"count_if(contains(line, {sql.literal(chr(0xFFFD))}))",
    }
    # In two steps, as the maximum of a text column would sort every line.
    counted = lines.groupBy("file", expr(f"IF({is_header}, line, NULL) AS header"))
    totals = {"header": "max(header)", **{name: f"sum({name})" for name in facts}}
    return sorted(sql.aggregate(counted.agg(*(expr(f"{v} AS {k}") for k, v in facts.items())), ["file"], totals))


def _as_cell(name: str, delimiter: str) -> str:
    """A pattern for the name as a whole field, in any spelling that `fold` takes for the same."""
    gap, edge = r'[\s\h_."\ufeff-]*', f"[{DELIMITERS}\\x{{{ord(delimiter[0]):x}}}]"
    letters = gap.join(f"\\x{{{ord(letter):x}}}" for letter in name if fold(letter))
    return f"(?iu)(?:^|{edge}){gap}{letters}{gap}(?:{edge}|$)"


def _check(label: str, header: Header, parts: list[Any], encoding: str) -> None:
    if any(part.undecoded for part in parts):
        raise _wrong_encoding(label, encoding)
    if header.looks_like_data:
        raise InputError(
            f"{label} has no header row with the columns that the config names.",
            "Put the column names in the first line, or check `patient` and `time`, `delimiter` and `header_line`.",
        )
    if len(header.names) < 2:
        raise InputError(f"{label} has only one column.", 'Give the source its `delimiter`, such as `delimiter: " "`.')
    for part in parts:
        name = unquote(part.file).rsplit("/", 1)[-1]
        if len(parts) > 1 and part.header is None:
            raise InputError(
                f"{name} does not have the header of the other files in {label}.",
                "Give every part a header row, or narrow the path with a glob such as claims_*.csv.",
            )
        if part.open_quotes and part.odd_quotes % 2:
            raise InputError(
                f"{name} has a quote that is never closed, which would swallow the rows after it.",
                'Export it again, with quotes inside a field doubled ("").',
            )


def _wrong_encoding(label: str, encoding: str) -> InputError:
    return InputError(
        f"{label} is not {encoding} text.",
        "Save it as UTF-8, or give the source its `encoding` (such as windows-1252 or UTF-16) or `format`.",
    )


def _rows(session: Session, paths: list[str], header: Header, options: dict[str, str]) -> tuple[list[str], DataFrame]:
    """The data rows and their column names. The last column says whether a row has the header's number of fields."""
    columns = [f"_{i}" for i in range(len(header.names))]
    frame = (
        session.spark.read.schema(", ".join(f"{column} STRING" for column in [*columns, "_malformed"]))
        .options(**{"escape": '"', "ignoreleadingwhitespace": "true", "ignoretrailingwhitespace": "true", **options})
        .options(sep=header.delimiter, header=False, mode="PERMISSIVE", columnNameOfCorruptRecord="_malformed")
        .csv(paths)
    )
    partitions = frame.columns[len(columns) + 1 :]
    frame = frame.toDF(*columns, "_malformed", *(f"_partition{i}" for i in range(len(partitions))))
    # Spark can skip only a first line, so the header and the titles are known by what they hold.
    is_not_data = [_is_row(row, len(columns)) for row in (*header.titles, header.names) if any(row)]
    frame = frame.where(f"coalesce({', '.join(columns)}) IS NOT NULL AND NOT {sql.any_of(is_not_data)}")
    names = [name or f"(column {i + 1})" for i, name in enumerate(header.names)]
    others = [f"_partition{i}" for i in range(len(partitions))]
    return [*names, *partitions, "(whole)"], frame.selectExpr(*columns, *others, "_malformed IS NULL")


def _is_row(cells: tuple[str, ...], width: int) -> str:
    padded = (*cells, *[""] * width)[:width]
    first_filled = next((i for i, cell in enumerate(padded) if cell), 0)
    bare = sql.literal('\ufeff" ')
    return sql.all_of(
        f"btrim(coalesce(_{i}, ''), {bare}) = btrim({sql.literal(padded[i])}, {bare})"
        for i in dict.fromkeys([first_filled, *range(min(width, 3))])
    )


def _stacked(parts: list[tuple[list[str], DataFrame]]) -> DataFrame:
    """Line the parts' columns up by name. A column that a part lacks is blank there."""
    if len(parts) == 1:
        return parts[0][1].toDF(*parts[0][0])
    names = {fold(name): name for own, _ in reversed(parts) for name in own[:-1]} | {"": "(whole)"}
    position = {key: f"_{i}" for i, key in enumerate(names)}
    frames = [frame.toDF(*(position[fold(name)] for name in own[:-1]), position[""]) for own, frame in parts]

    return sql.stack(frames).select(*position.values()).toDF(*names.values())
