"""Find the delimiter and the header in the first lines of a text table."""

import csv
import re
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from fidspark.inputs.table import fold

DELIMITERS = ",;\t|"


class Header(NamedTuple):
    delimiter: str
    names: tuple[str, ...]
    titles: tuple[tuple[str, ...], ...]  # the rows above it
    known: tuple[str, ...]  # those of its names that the config uses
    looks_like_data: bool


def find_header(lines: list[str], wanted: Collection[str], delimiter: str | None, line: int | None) -> Header:
    """The first row with the most of the wanted names; failing that, the first that is as full as the rows below."""
    folded = {fold(name) for name in wanted}
    readings = [_read(lines, folded, candidate, line) for candidate in delimiter or DELIMITERS]
    return max(readings, key=lambda reading: reading[0])[1]


def _read(lines: list[str], wanted: set[str], delimiter: str, line: int | None) -> tuple[tuple[float, ...], Header]:
    cut = (text[:100_000].lstrip("\ufeff") for text in lines)
    rows = [_cells(text, delimiter) for text in cut]
    width, as_wide = max(Counter(map(len, rows)).items(), key=lambda seen: (seen[1], seen[0]))

    def merit(row: tuple[str, ...]) -> tuple[int, bool]:
        return len(wanted & set(map(fold, row))), len(row) >= width and 2 * sum(map(bool, row)) > width

    position = min(line, len(rows)) - 1 if line else max(range(len(rows)), key=lambda i: merit(rows[i]))
    names = rows[position]
    known = tuple(name for name in names if fold(name) in wanted)
    recurs = any(name and name in row[i : i + 1] for row in rows[position + 1 :] for i, name in enumerate(names))
    has_number = any(re.fullmatch(r"[\d\s.,:/+T-]*\d", name) for name in names)
    header = Header(delimiter, names, tuple(rows[:position]), known, not known and (recurs or has_number))
    return (len(known), len(names) > 1 and width > 1, as_wide, len(names)), header


def _cells(line: str, delimiter: str) -> tuple[str, ...]:
    return tuple(cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []))
