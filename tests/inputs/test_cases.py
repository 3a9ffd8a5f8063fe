"""Awkward inputs whose right result shows only after the event frame."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

import fidspark
from fidspark import limits
from fidspark.errors import InputError
from tests.inputs.reading import text_frame
from tests.tiny import audit, cohort

QUICK = {"patient": "id", "metrics": ["series"], "checks": [], "min_patients": 1}


def points(result, variable, dataset="real", level="(all)"):
    rows = result.series.query("variable == @variable and dataset == @dataset and level == @level")
    return list(rows.sort_values("step")[["value", "patients"]].itertuples(index=False, name=None))


@pytest.mark.e2e
def test_long_claims_in_text_files_give_series_for_each_enrolled_member(spark, write):
    claims = """
        id;day;code;paid
        -9223372036854775807;15/01/2020;E11.9;100,5
        -9223372036854775807;20/01/2020;I10;___
        -9223372036854775806;03/02/2020;I10;30
        """
    members = """
        id,from,to,plan
        -9223372036854775807,20200101,20200229,=1+1
        -9223372036854775806,20200101,20200229,=1+1
        007,20200101,20200131,<b>x</b>
        7,20200101,20200229,<b>x</b>
        """
    real = {"events": write("claims.csv", claims), "enrolment": write("members.csv", members)}
    # The same ids again, with other claims.
    other = {**real, "events": pd.DataFrame({"id": [7], "day": [20200210], "code": ["E11.9"], "paid": [9.0]})}
    result = fidspark.audit(
        real,
        {"other": other},
        QUICK,
        time={"column": "day", "origin": "calendar", "step": "1mo"},
        long={"variable": "code", "value": "paid"},
        enrolment={"start": "from", "end": "to"},
        variables={"a`b": {"codes": "E11*", "carry": True}, "cost": {"kind": "amount", "codes": ["E11.9", "I10"]}},
        covariates=["plan"],
    )
    assert points(result, "a`b") == [(1 / 4, 4), (1 / 3, 3)]
    assert points(result, "cost") == [(100.5 / 4, 4), (30 / 3, 3)]
    assert points(result, "cost", level="=1+1") == [(100.5 / 2, 2), (30 / 2, 2)]
    assert points(result, "cost", "other", "<b>x</b>") == [(0, 2), (9, 1)]
    assert list(result.quality.query("dataset == 'real' and problem == 'not a finite number'")["count"]) == [1]


def test_a_column_that_is_mostly_not_numbers_is_refused_without_its_values(spark):
    real = text_frame(spark, t=["0", "1", "2"], x=["1", "SECRET", "<0.02"])
    with pytest.raises(InputError, match=r"(?s)Most values of 'x' are not numbers.*`missing`") as raised:
        fidspark.audit(real, {"other": real}, QUICK, time="t", variables=["x"])
    assert "SECRET" not in str(raised.value)


def categories(*names):
    return pd.DataFrame({"id": range(len(names)), "t": 0, "x": names})


def test_a_category_on_one_side_has_a_share_of_zero_on_the_other():
    result = audit(categories(*"aabb"), categories(*"accc"), variables={"x": {"kind": "category"}})
    shares = result.series.pivot(index="variable", columns="dataset", values="value")
    assert shares.real.to_dict() == {"x=a": 2 / 4, "x=b": 2 / 4, "x=c": 0}
    assert shares.other.to_dict() == {"x=a": 1 / 4, "x=b": 0, "x=c": 3 / 4}


def test_too_many_categories_are_refused_with_the_key_that_helps():
    real = categories(*(f"c{i}" for i in range(limits.CATEGORIES + 1)))
    with pytest.raises(InputError, match=r"(?s)more than 100 categories.*variables.x.codes"):
        audit(real, real, variables={"x": {"kind": "category"}})


def test_clustering_90_000_patients_takes_nothing_like_their_square_in_memory():
    patients, config = 90_000, {"metrics": ["clusters"], "checks": [], "clusters": {"k": 2, "repeats": 1}}
    few = cohort([0, 1], [1, 0], [5, 6], [6, 5])
    audit(few, few, **config)  # so that loading the kernels is not traced
    ids = np.repeat(np.arange(patients), 2)
    real = pd.DataFrame({"id": ids, "t": np.tile([0, 1], patients), "x": 10.0 * (ids % 2)})
    tracemalloc.start()
    try:
        score = audit(real, real.assign(x=10.0 * (ids % 4 == 0)), **config).score("cluster_balance", "x")
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (score.value, score.n_real) == (pytest.approx(1 - (1 / 2 - 1 / 4)), patients)
    assert peak < patients**2 * 8 / 100
