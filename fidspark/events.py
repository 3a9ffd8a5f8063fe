"""The canonical event frame: what every layout becomes, and all that the later stages know about the input.

A column that a layout does not need is left out. Rows come in any order, and datasets may differ in column types.

patient   integer or text, never null. The integer 7 and the text "7" are one patient.
role      tinyint EVENT, PERSON or SPAN. Without the column every row is an event.
time      double. Dates and timestamps are seconds from 1970-01-01, elapsed times are seconds, and numbers stay as they
          are. Null if blank and NaN if unreadable: the event is then counted and set aside, but its covariates stand.
          For a SPAN it is the first enrolled moment; for a PERSON it is null.
until     double, like time: a SPAN's last enrolled moment (23:59:59 for a date), or null if it is still open.
origin, birth, death    double, like time, on any of the patient's rows.
weight    double, on any of the patient's rows.
v0, v1..  the value of spec.variables[i]. Any numeric type, or text for a category. Null if blank and NaN if unreadable.
          A count is 1, and a flag from a code list is 1 on a match and 0 otherwise.
code, value, text       in long layouts, in place of v<i>: i as an integer (null for other rows), and its value as a
          double, or as text for a category. One frame may use both forms, for different variables.
c0, c1..  the value of spec.covariates[j], on any of the patient's rows: text, boolean or numeric, and numeric if it is
          binned. Left out for ages from a birth date and for intersections, which are worked out later.

`missing`, `range`, `bins`, the spelling of levels, `carry`, zeros for empty steps, the merging of spans and the whole
of `time` but its parsing are applied later, in `fidspark.batch`.
"""

from typing import Literal

EVENT, PERSON, SPAN = 0, 1, 2

TimeKind = Literal["number", "elapsed", "date"]


def variable_column(index: int) -> str:
    return f"v{index}"


def covariate_column(index: int) -> str:
    return f"c{index}"
