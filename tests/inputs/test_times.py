import datetime as dt
import random

import pandas as pd
import pytest

from fidspark.errors import InputError
from tests.inputs.reading import BAD, read, seconds, text_frame

COUNT = {"variables": {"n": {"kind": "count"}}}
DAY_FIRST = ["%d/%m/%Y %H:%M:%S", "%d.%m.%Y %I:%M:%S %p"]
MONTH_FIRST = ["%m/%d/%Y %I:%M:%S %p", "%m-%d-%Y %H:%M:%S"]
CLEAR = ["%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%SZ", "%Y%m%d%H%M%S", "%Y/%m/%d %H:%M:%S", "%d%b%Y:%H:%M:%S"]
CLEAR += ["%d %B %Y %H:%M:%S", "%b %d, %Y %I:%M:%S %p"]


def times_of(result, dataset="real"):
    found = result.by_patient("time", dataset)
    return [found[str(i)] for i in range(len(found))]


@pytest.mark.parametrize(("ansi", "zone"), [("true", "America/New_York"), ("false", "Australia/Lord_Howe")])
def test_any_spelling_of_a_moment_gives_that_moment(spark, settings, ansi, zone):
    settings("spark.sql.ansi.enabled", ansi)
    settings("spark.sql.session.timeZone", zone)
    draw = random.Random(1)
    moments = [dt.datetime(1930, 1, 1) + dt.timedelta(seconds=draw.randrange(7 * 10**9)) for _ in range(300)]
    moments.append(dt.datetime(2024, 3, 10, 2, 30))  # New York's clocks skip this

    def spelled(formats):
        return text_frame(spark, t=[moment.strftime(draw.choice(formats)) for moment in moments])

    typed = pd.DataFrame({"id": range(len(moments)), "t": moments})
    others = {"day": spelled(CLEAR + DAY_FIRST), "month": spelled(MONTH_FIRST)}
    result = read(spark, typed, synthetic=others, **COUNT)
    for name in ["real", *others]:
        assert times_of(result, name) == [seconds(*moment.timetuple()[:6]) for moment in moments], name
    assert spark.conf.get("spark.sql.session.timeZone") == zone


@pytest.mark.e2e
def test_dates_mix_with_timestamps_and_bad_ones_are_marked(spark, settings):
    settings("spark.sql.ansi.enabled", "true")
    cases = {
        "2020-01-05": seconds(2020, 1, 5),
        "2020-01-05 07:15": seconds(2020, 1, 5, 7, 15),
        "2020-01-05T07:15:00.5+02:00": seconds(2020, 1, 5, 5, 15) + 0.5,
        "20080412": seconds(2008, 4, 12),
        "20080412.0": seconds(2008, 4, 12),
        "01JAN2020": seconds(2020, 1, 1),
        "25/04/2020": seconds(2020, 4, 25),
        "03/04/2020": seconds(2020, 4, 3),
        "2021-02-30": BAD,
        "20210230": BAD,
        "today": BAD,
        "2020": BAD,
        " ": None,
        "unknown": None,
    }
    result = read(spark, text_frame(spark, t=list(cases)), missing=["unknown"], **COUNT)
    assert times_of(result) == list(cases.values())


def test_typed_dates_in_parquet(spark, tmp_path):
    days = pd.Series(pd.to_datetime(["2008-04-12", "1960-12-31"]))
    columns = {
        "nanoseconds": days,
        "date": days.dt.date,
        "integer": [20080412, 19601231],
        "float": [20080412.0, 19601231],
    }
    columns["zoned"] = days.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo").dt.as_unit("us")
    for name, column in columns.items():
        pd.DataFrame({"id": [0, 1], "t": column}).to_parquet(tmp_path / f"{name}.parquet")
    result = read(spark, tmp_path / "integer.parquet", synthetic=[tmp_path / f"{n}.parquet" for n in columns], **COUNT)
    assert result.inputs.time_kind == "date"
    for name in columns:
        assert times_of(result, name) == [seconds(2008, 4, 12), seconds(1960, 12, 31)], name


def test_elapsed_times(spark):
    text = text_frame(spark, t=["00:07", "48:00", "1:02:03.5", "-0:30", "1 days 01:00:00", "1:75"])
    expected = [420, 48 * 3600, 3723.5, -1800, 25 * 3600]
    typed = pd.DataFrame({"id": range(5), "t": pd.to_timedelta(expected, unit="s")})
    result = read(spark, text, synthetic={"typed": typed}, **COUNT)
    assert result.inputs.time_kind == "elapsed"
    assert (times_of(result), times_of(result, "typed")) == ([*expected, BAD], expected)


def test_a_format_settles_what_is_in_doubt(spark):
    doubtful = text_frame(spark, t=["03/04/2020", "03/04/2020 10:00"])
    with pytest.raises(InputError, match="format: dd/MM/yyyy"):
        read(spark, doubtful, **COUNT)
    others = {
        "american": {"frame": text_frame(spark, t=["04/03/20"]), "time_format": "MM/dd/yy"},
        "epoch": {"frame": pd.DataFrame({"id": [0], "t": [1585872000500]}), "time_format": "epoch_ms"},
        "excel": {"frame": text_frame(spark, t=["43924.25", "2020-04-03"]), "time_format": "excel"},
        "sas": {"frame": pd.DataFrame({"id": [0], "t": [22008]}), "time_format": "sas"},
    }
    result = read(spark, doubtful, time={"column": "t", "format": "dd/MM/yyyy"}, synthetic=others, **COUNT)
    day = seconds(2020, 4, 3)
    assert (
        dt.date(1899, 12, 30) + dt.timedelta(43924) == dt.date(1960, 1, 1) + dt.timedelta(22008) == dt.date(2020, 4, 3)
    )
    expected = [[day, day + 36_000], [day], [day + 0.5], [day + 6 * 3600, day], [day]]
    assert [times_of(result, name) for name in ["real", *others]] == expected


@pytest.mark.parametrize(
    ("real", "other", "expected"),
    [
        (["25/04/2020", "04/25/2020"], ["1"], "day first in some rows"),
        (["SECRET", "SECRET2"], ["1"], "not a date, an elapsed time or a number"),
        (["2020-01-01"], ["1"], "'other'.*plain numbers, but the real data's times are dates"),
    ],
)
def test_times_that_cannot_be_compared_are_refused(spark, real, other, expected):
    with pytest.raises(InputError, match=expected) as raised:
        read(spark, text_frame(spark, t=real), synthetic={"other": text_frame(spark, t=other)}, **COUNT)
    assert "SECRET" not in str(raised.value)
