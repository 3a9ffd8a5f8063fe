"""Tell what kind of time a column holds, and read it as seconds or as a plain number."""

import re
from dataclasses import dataclass, field, replace

from fidspark.errors import InputError
from fidspark.events import TimeKind
from fidspark.inputs import sql
from fidspark.inputs.survey import NUMBER_FORMS, TIME_FORMS, YEAR
from fidspark.inputs.table import MOMENTS, Field
from fidspark.inputs.values import Values

DAY = 86_400
DATE_FORMS = [form for form in TIME_FORMS if form != "elapsed"]
EPOCH_UNITS = {"epoch_s": 1, "epoch_ms": 10**3, "epoch_us": 10**6, "epoch_ns": 10**9}
DAY_COUNTS = {"excel": 25_569, "sas": 3_653}  # the number that each gives to 1970-01-01
MONTH_NAMES = "janfebmaraprmayjunjulaugsepoctnovdec"
KIND_NAMES = {"date": "dates", "elapsed": "elapsed times", "number": "plain numbers"}


@dataclass(frozen=True)
class Times:
    values: Values
    format: str | None
    _numeric_formats: dict[Field, str | None] = field(default_factory=dict)

    def kind(self, column: Field) -> TimeKind | None:
        """None for a column with nothing in it."""
        if column.type in MOMENTS or (self.format and (column.is_text or column.is_numeric)):
            return "date"
        if column.type.startswith("interval"):
            return "elapsed"
        if column.is_numeric:
            return "date" if self._numeric_format(column) else "number"
        survey = self.values.survey
        counts: dict[TimeKind, int] = {
            "date": survey.count(column, DATE_FORMS),
            "elapsed": survey.count(column, ["elapsed"]),
            "number": survey.count(column, NUMBER_FORMS),
        }
        kind = max(counts, key=lambda name: counts[name])
        if not column.is_text or 2 * counts[kind] < survey.filled(column):
            raise InputError(
                f"Most of `{column.name}` in {self.values.table.label} is not a date, an elapsed time or a number.",
                "Check the column, or give its pattern: `time: {format: dd/MM/yy}`, or `time_format` for one source.",
            )
        return kind if counts[kind] else None

    def read(self, column: Field, kind: TimeKind) -> str:
        """Null if blank, and NaN if unreadable."""
        if column.type in MOMENTS or column.type.startswith("interval"):
            if self.kind(column) != kind:
                raise self.mismatch(column, kind)
            return (
                _seconds(column.sql)
                if kind == "date"
                else f"CAST(CAST({column.sql} AS INTERVAL SECOND) AS DECIMAL(24, 6)) * 1D"
            )
        if kind == "number":
            return f"CAST({self.values.number(column)} AS DOUBLE)"
        text = self.values.text(column)
        seconds = _elapsed(text) if kind == "elapsed" else self._date(column, text)
        return f"IF({text} IS NULL, NULL, coalesce({seconds}, {sql.UNREADABLE}))"

    def read_birth(self, column: Field, kind: TimeKind) -> str:
        """A year alone is taken as 1 July, which is at most six months out."""
        if kind != "date" or column.type in MOMENTS:
            return self.read(column, kind)
        text = self.values.text(column)
        midyear = _seconds(f"concat(left({text}, 4), '-07-01')")
        return f"IF({sql.matches(text, YEAR + '(?:[.]0)?')}, {midyear}, {self.read(column, kind)})"

    def is_in_nanoseconds(self, column: Field) -> bool:
        return column.type == "bigint" and not self.format and self._numeric_format(column) == "epoch_ns"

    def mismatch(self, column: Field, kind: TimeKind) -> InputError:
        return InputError(
            f"`{column.name}` in {self.values.table.label} holds {KIND_NAMES[self.kind(column) or kind]}, "
            f"but the real data's times are {KIND_NAMES[kind]}.",
            "Use one kind of time throughout. If these are dates, give the source a `time_format`.",
        )

    def _date(self, column: Field, text: str) -> str:
        if self.format in DAY_COUNTS:
            return self._counted_days(column, text, DAY_COUNTS[self.format])
        pattern = self.format if column.is_text else self._numeric_format(column) or self.format or "yyyyMMdd"
        if pattern in EPOCH_UNITS:
            units = EPOCH_UNITS[str(pattern)]
            whole = f"try_cast({text} AS DECIMAL(28, 6))" if column.type != "bigint" else column.sql
            return f"({whole} DIV {units} + ({whole} % {units}) / {units}D)"
        forms = [form for form in DATE_FORMS if self.values.survey.forms[column][form]]
        readings = [_seconds(f"try_to_timestamp({text}, {sql.literal(pattern)})")] if pattern else []
        if forms == ["iso"] and not pattern and self.values.survey.forms[column].keys() <= {"iso", "missing"}:
            return _seconds(text)
        # The branch taken depends on the value alone, so dates and timestamps can be mixed.
        branches = [(sql.matches(text, TIME_FORMS[form]), self._in_form(form, column, text)) for form in forms]
        return f"coalesce({', '.join([*readings, sql.case(branches, sql.NULL_NUMBER)])})"

    def _counted_days(self, column: Field, text: str, epoch: int) -> str:
        """The format may be the config's, and so also reach tables whose dates are written out."""
        days = f"nanvl(CAST({self.values.number(column)} AS DOUBLE), NULL)"
        counted = f"IF(abs({days}) < 1e7, round(({days} - {epoch}) * {DAY}), NULL)"
        return f"coalesce({counted}, {replace(self, format=None)._date(column, text)})"

    def _in_form(self, form: str, column: Field, text: str) -> str:
        if form == "iso":
            return _seconds(text)
        if form == "compact":
            digits = f"rpad({sql.replace(text, '[.]0+$|[ TZ]', '')}, 14, '0')"
            return _seconds(f"try_to_timestamp({digits}, 'yyyyMMddHHmmss')")
        order = {"year_first": "ymd", "day_and_name": "dmy", "name_and_day": "mdy"}.get(form) or self._order(column)
        parts = r"^(\d+|[A-Za-z]+)\W*(\d+|[A-Za-z]+)\W*(\d+)[ T:,]*(.*)$"
        year, month, day = (sql.group(text, parts, order.index(part) + 1) for part in "ymd")
        if "name" in form:
            month = f"(instr('{MONTH_NAMES}', lower(left({month}, 3))) + 2) DIV 3"
        clock = sql.group(text, parts, 4)
        moment = _seconds(
            f"trim(concat({year}, '-', {month}, '-', {day}, ' ', {sql.replace(clock, '(?i) ?[AP]M', '')}))"
        )
        half_days = [(sql.matches(clock, "(?i)12:.*AM.*"), -1), (sql.matches(clock, "(?i)(0?[1-9]|1[01]):.*PM.*"), 1)]
        return f"({moment} + {DAY // 2} * {sql.case(half_days, 0)})"

    def _order(self, column: Field) -> str:
        """Whether 03/04/2020 is in April or in March, from the pattern or from any date in the table that shows it."""
        if self.format and (letters := re.findall("[dM]", self.format)) and not self.format.startswith("y"):
            return "dmy" if letters[0] == "d" else "mdy"
        day_first, month_first = (self.values.survey.total([form]) for form in ("day_first", "month_first"))
        if bool(day_first) != bool(month_first):
            return "dmy" if day_first else "mdy"
        doubt = (
            "put the day first in some rows and the month first in others"
            if day_first
            else "may have the day or the month first"
        )
        raise InputError(
            f"The dates in `{column.name}` of {self.values.table.label} {doubt}.",
            "Give the format: `time: {format: dd/MM/yyyy}` or `MM/dd/yyyy`, or `time_format` for one source.",
        )

    def _numeric_format(self, column: Field) -> str | None:
        """Numbers are dates if most look like 20080412, or are as large as the nanoseconds that pandas writes."""
        if column.type in ("tinyint", "smallint"):
            return None
        if column not in self._numeric_formats:
            value = self.values.number(column)
            facts = {
                "yyyyMMdd": f"count_if({value} BETWEEN 18000101 AND 99991231 AND {value} % 10000 BETWEEN 101 AND 1231)",
                "epoch_ns": f"count_if({value} NOT BETWEEN -1e16 AND 1e16)",
                "filled": f"count({value})",
            }
            [counts] = sql.aggregate(self.values.table.rows, [], facts)
            likely = (name for name in ("yyyyMMdd", "epoch_ns") if 2 * counts[name] > counts.filled)
            self._numeric_formats[column] = next(likely, None)
        return self._numeric_formats[column]


def end_of_day(seconds: str) -> str:
    """A span that ends on a date includes that day."""
    return f"IF({seconds} % {DAY} = 0, {seconds} + {DAY - 1}, {seconds})"


def _seconds(moment: str) -> str:
    return f"(unix_micros(try_cast({moment} AS TIMESTAMP)) / 1e6)"


def _elapsed(text: str) -> str:
    """Hours and minutes, with or without seconds, after the days that pandas may write before them."""
    clock = f"substring_index({text}, ' ', -1)"
    parts = (f"substring_index(substring_index(concat({clock}, ':0'), ':', {i}), ':', -1)" for i in (1, 2, 3))
    seconds = "abs(CAST({} AS DOUBLE)) * 3600 + CAST({} AS INT) * 60 + CAST({} AS DOUBLE)".format(*parts)
    days = f"IF(contains({text}, ' '), CAST(substring_index({text}, ' ', 1) AS DOUBLE), 0)"
    total = f"{days} * {DAY} + IF(startswith({clock}, '-'), -1, 1) * ({seconds})"
    return f"IF({sql.matches(text, TIME_FORMS['elapsed'])}, {total}, NULL)"
