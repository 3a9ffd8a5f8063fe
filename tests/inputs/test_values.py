import decimal

import numpy as np
import pandas as pd
import pytest

from fidspark.errors import InputError
from tests.inputs.reading import BAD, in_order, read, text_frame


def test_text_is_a_number_a_blank_or_unreadable(spark, settings):
    settings("spark.sql.ansi.enabled", "true")
    cases = {"61": 61, " -1.5e2 ": -150, "1,234.5": 1234.5, "1 234": 1234, ".5": 0.5, "": None, "n.d.": None}
    cases |= dict.fromkeys(["___", "NA", "<0.02", "5d", "0x1p3", "Infinity", "N"], BAD)
    answers = ["yes", "No", "TRUE", "false", "Y", "n", "1"] * 2
    paid = {"$1,070.25": 1070.25, "12.5 €": 12.5, "7": 7, "(20.5)": -20.5, "($3)": -3, "$(4.00)": -4, "-$5": -5}
    paid |= {"20.5-": -20.5, "\u22126": -6, **dict.fromkeys(["3-4", "(7", "-8-", "(-9)", "$"], BAD)}
    frame = text_frame(spark, t=["0"] * len(cases), x=list(cases), smoker=answers, paid=list(paid))
    result = read(spark, frame, variables=["x", "smoker", "paid"], missing=["n.d.", -1])
    assert result.by_patient("v2") == {str(i): value for i, value in enumerate(paid.values())}
    assert result.by_patient("v0") == {str(i): value for i, value in enumerate(cases.values())}
    assert result.by_patient("v1") == {str(i): value for i, value in enumerate([1, 0, 1, 0, 1, 0, 1] * 2)}
    assert result.set_aside() == {("x", "listed in `missing`"): 1}


def test_ids_keep_every_digit(spark):
    large = [-9223372036854775807, -9223372036854775806]
    others = {
        "text": pd.DataFrame({"id": ["007", "7"], "t": 0, "x": 1}),
        "float": pd.DataFrame({"id": [7.0, 12345678901.0, np.nan], "t": 0, "x": 1}),
        "unsigned": pd.DataFrame({"id": np.array([2**64 - 1, 2**64 - 2], "uint64"), "t": 0, "x": 1}),
    }
    result = read(spark, pd.DataFrame({"id": pd.array([*large, None], "Int64"), "t": 0, "x": 1}), synthetic=others)
    assert result.rows("patient") == in_order((patient,) for patient in large)
    assert set(result.by_patient("v0", "text")) == {"007", "7"}
    assert set(result.by_patient("v0", "float")) == {"7", "12345678901"}
    assert set(result.by_patient("v0", "unsigned")) == {str(2**64 - 1), str(2**64 - 2)}
    assert result.set_aside() == result.set_aside("float") == {("id", "row has no patient id"): 1}


def test_any_name_or_code_stays_text(spark):
    names = ["alk.phos", "heart rate", "a`b", "it's ${env:HOME}", "\\"]
    wide = pd.DataFrame({"id": [1], "t": 0, "group": "<b>x</b> =1+1", **{name: i for i, name in enumerate(names)}})
    long = wide.melt(["id", "t", "group"], var_name="what")
    config = {"long": {"variable": "what", "value": "value"}, "variables": names, "covariates": ["group"]}
    result = read(spark, long, synthetic={"wide": wide}, **config)
    assert result.rows("code", "value") == [(i, i) for i in range(5)]
    assert result.rows("v0", "v1", "v2", "v3", "v4", "c0", dataset="wide") == [(0, 1, 2, 3, 4, "<b>x</b> =1+1")]


def test_default_variables_are_the_usable_columns(spark):
    rows = 40
    real = pd.DataFrame(
        {
            "id": range(rows),
            "t": 0,
            "sex": "F",
            "hr": [np.nan, 60.0] * 20,
            "dose": decimal.Decimal("1.5"),
            "sick": True,
            "rhythm": pd.Categorical(["sinus", "paced"] * 20),
            "stay_id": range(rows),
            "note": [f"SECRET {i}" for i in range(rows)],
            "seen": "2020-01-01",
            "nothing": None,
        }
    )
    result = read(spark, real, synthetic={"less": real.drop(columns="dose")}, covariates=["sex"])
    assert [(each.name, each.kind) for each in result.inputs.spec.variables] == [
        ("hr", None),
        ("dose", None),
        ("sick", None),
        ("rhythm", "category"),
    ]
    assert set(result.rows("v0", "v1", "v2", "v3")) == {(None, 1.5, 1, "sinus"), (60, 1.5, 1, "paced")}
    assert {column for column, _ in result.set_aside()} == {"stay_id", "note", "seen", "nothing"}
    assert result.set_aside("less") == {("dose", "column is not in this dataset"): 1}


def test_an_unknown_column_names_the_dataset_and_the_nearest(spark):
    real = pd.DataFrame({"id": [1], "t": 0, "heartrate": 60})
    other = real.rename(columns={"heartrate": "heartrates"})
    with pytest.raises(InputError, match=r"(?s)'gan'.*`variables.heartrate`.*Did you mean `heartrates`"):
        read(spark, real, synthetic={"gan": other}, variables=["heartrate"])


def test_too_many_default_variables_are_refused(spark):
    wide = spark.range(1).selectExpr("id", "0Y AS t", *(f"1 AS x{i}" for i in range(501)))
    with pytest.raises(InputError, match=r"(?s)501 usable variables.*`variables`"):
        read(spark, wide)
