import pandas as pd
import pytest

from fidspark.errors import InputError
from fidspark.events import EVENT, PERSON, SPAN
from tests.inputs.reading import BAD, in_order, read, seconds

LONG = {"variable": "what", "value": "value", "unit": "unit"}
LABS = pd.DataFrame(
    [
        (1, 0, "Age", "54", None),
        (1, 0, "Sex", "F", None),
        (1, 1, "glucose", "90", "mg/dL"),
        (1, 2, "glucose", "___", "mg/dL"),
        (2, 1, "glucose", "100", "mg/dL"),
        (2, 2, "glucose", "5.5", "mmol/L"),
        (2, 3, "rhythm", "sinus", None),
        (2, 4, "other", "x", None),
    ],
    columns=["id", "t", "what", "value", "unit"],
)


def test_a_long_table_keeps_every_row_and_one_unit(spark):
    variables = {"glucose": None, "rhythm": {"kind": "category"}}
    result = read(spark, LABS, long=LONG, variables=variables, covariates={"Age": {"bins": [60]}, "Sex": None})
    assert result.rows("patient", "time", "value", code=0) == in_order([(1, 1.0, 90.0), (1, 2.0, BAD), (2, 1.0, 100.0)])
    assert result.rows("value", "text", code=1) == [(None, "sinus")]
    assert result.rows("c0", "c1", time=0) == in_order([(54.0, None), (None, "F")])
    assert len(result.records["real"]) == len(LABS)
    assert result.inputs.spec.variables[0].unit == "mg/dL"
    assert result.set_aside() == {
        ("what", "row has a code that is not audited"): 1,
        ("unit", "row is in another unit than its variable"): 1,
    }


def test_a_long_table_by_default_audits_its_numeric_codes(spark):
    result = read(spark, LABS, long=LONG, covariates=["Age"])
    assert [variable.name for variable in result.inputs.spec.variables] == ["glucose"]
    with pytest.raises(InputError, match=r"`variables.sodium` names `sodium`, which is not a column, nor a code"):
        read(spark, LABS, long=LONG, variables=["sodium"])


@pytest.fixture
def claims(write):
    return {
        "events": write(
            "claims.csv",
            """
            id,t,dx1,dx2,paid
            1,20200115,4019,e11.9,100.5
            1,20200220,25000,,-20
            2,20200301,E1,1250,
            """,
        ),
        "patients": pd.DataFrame({"id": [1, 2, 3], "race": ["a", "b", "b"], "born": [1950, 1960, 1970], "w": 2}),
        "enrolment": write(
            "spans.csv",
            """
            id,from,to
            1,2020-01-01,2020-06-30
            2,2020-02-01,
            3,2020-01-01,2020-01-31
            3,2020-05-01,2020-04-01
            """,
        ),
    }


CLAIMS = {
    "enrolment": {"start": "from", "end": "to"},
    "birth": "born",
    "weight": "w",
    "covariates": ["race"],
    "variables": {
        "diabetes": {"codes": ["250*", "E11.9"], "in": "dx*"},
        "paid": {"kind": "amount"},
        "paid for hypertension": {"kind": "amount", "column": "paid", "codes": "401*", "in": "dx1"},
        "claims": {"kind": "count"},
    },
}


def test_claims_members_and_spans_are_one_frame_without_a_shuffle(spark, claims, capsys):
    result = read(spark, claims, **CLAIMS)
    assert result.rows("patient", "v0", "v1", "v2", "v3", role=EVENT) == in_order(
        [("1", 1, 100.5, 100.5, 1), ("1", 1, -20.0, 0.0, 1), ("2", 0, None, 0.0, 1)]
    )
    assert result.rows("c0", "birth", "weight", "time", role=PERSON, patient="3") == [
        ("b", seconds(1970, 7, 1), 2, None)
    ]
    assert result.rows("patient", "time", "until", role=SPAN) == [
        ("1", seconds(2020, 1, 1), seconds(2020, 6, 30, 23, 59, 59)),
        ("2", seconds(2020, 2, 1), None),
        ("3", seconds(2020, 1, 1), seconds(2020, 1, 31, 23, 59, 59)),
    ]
    assert result.set_aside() == {("to", "span ends before it starts"): 1}
    assert result.inputs.datasets[0].last_event == seconds(2020, 3, 1)
    result.inputs.datasets[0].events.explain()
    assert "Exchange" not in capsys.readouterr().out


def test_where_on_a_patients_column_chooses_the_cohort(spark, claims):
    result = read(spark, claims, where="race = 'b'", **CLAIMS)
    assert set(result.rows("patient", "role")) == {("2", EVENT), ("2", PERSON), ("2", SPAN), ("3", PERSON), ("3", SPAN)}
    assert result.set_aside()["(row)", "patient left out by `where`"] == 2 + 1


def test_time_in_column_names_with_and_without_an_id(spark):
    real = pd.DataFrame({"id": range(5), "a0": [1, 1, None, 2, None], "a9": [None, None, 1, 3, None], "b0": None})
    bare = real.drop(columns="id")
    others = {"bare": bare, "shuffled": spark.createDataFrame(bare[::-1].astype(float)).repartition(3)}
    variables = {"a": {"columns": {0: "a0", 9: "a9"}}, "b": {"columns": {0: "b0"}}}
    result = read(spark, real, time=None, synthetic=others, variables=variables)
    assert result.inputs.time_kind == "number"
    assert result.rows("patient", "time", "v0", role=EVENT) == [(0, 0, 1), (1, 0, 1), (2, 9, 1), (3, 0, 2), (3, 9, 3)]
    assert result.rows("time", "v0", dataset="bare") == result.rows("time", "v0")
    assert len(set(result.rows("patient", dataset="bare"))) == 5
    assert result.rows("patient", "time", "v0", dataset="bare") == result.rows(
        "patient", "time", "v0", dataset="shuffled"
    )


def test_an_id_may_be_absent_only_if_real_patients_have_one_row(spark):
    survey = pd.DataFrame({"id": [1, 2], "t": [1, 1], "x": [5, 5]})
    others = {"bare": survey.drop(columns="id")}
    assert len(read(spark, survey, synthetic=others).by_patient("v0", "bare")) == 2
    with pytest.raises(InputError, match="no column `id`"):
        read(spark, survey.assign(id=1), synthetic=others)
