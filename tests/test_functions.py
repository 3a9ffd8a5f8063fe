import math
import subprocess
import sys

import numpy as np
import pytest

from fidspark.functions import dtw, sample_entropy, trend_slope
from tests.kernels import twins
from tests.kernels.batches import batch, each

NAN = math.nan


def results(spark, rows, *columns, schema="a array<double>, b array<double>"):
    return [tuple(row) for row in spark.createDataFrame(rows, schema).coalesce(1).select(*columns).collect()]


def test_the_functions_agree_with_the_twins(spark):
    pairs = list(zip(each(batch(0, 70, 25)), each(batch(1, 70, 25)), strict=True))
    columns = [dtw("a", "b"), dtw("a", "b", 2, "absolute"), trend_slope("a"), sample_entropy("a", m=1, r=0.5)]
    found = results(spark, [(a.tolist(), b.tolist()) for a, b in pairs], *columns)
    for (a, b), row in zip(pairs, found, strict=True):
        A, B = twins.match_counts(a, 1, 0.5)
        slope = twins.quadratic(np.arange(len(a)), a)[0]
        expected = [twins.dtw(a, b), twins.dtw(a, b, 2, True), slope, -math.log(A / B) if A else NAN]
        assert list(row) == [None if math.isnan(value) else pytest.approx(value, rel=1e-9) for value in expected]


def test_missing_elements_are_left_out_and_undefined_results_are_null(spark):
    cases = [
        # a, b, then dtw, entropy, slope by place, slope against b
        ([0.0, None, 4.0, NAN, 8.0], [0.0, 2.0, 4.0, 6.0, 8.0], (2 + 2, None, 2, 1)),
        ([5.0, 5.0, math.inf, 5.0, 5.0], [5.0], (0, 0, 0, None)),
        ([0.0, 1.0, 2.0, 3.0], [0.0, None, 4.0, 6.0], (0 + 1 + 2 + 3, None, 1, 0.5)),
        (None, [1.0], (None,) * 4),
        ([], None, (None,) * 4),
        ([None], [NAN], (None,) * 4),
    ]
    columns = [dtw("a", "b", cost="absolute"), sample_entropy("a"), trend_slope("a"), trend_slope("a", "b")]
    assert results(spark, [case[:2] for case in cases], *columns) == [pytest.approx(case[2]) for case in cases]


def test_integer_arrays_and_a_batch_of_nothing_but_nulls(spark):
    columns = [trend_slope("a"), dtw("a", "b"), sample_entropy("b")]
    found = results(spark, [([1, None, 7, 10], None)], *columns, schema="a array<int>, b array<float>")
    assert found == [pytest.approx((3, None, None))]


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda: sample_entropy("a", m=0), "m must"),
        (lambda: sample_entropy("a", m=1.5), "m must"),
        (lambda: sample_entropy("a", r=0), "r must"),
        (lambda: dtw("a", "b", window=-1), "window must"),
        (lambda: dtw("a", "b", cost="euclidean"), "cost must"),
    ],
)
def test_bad_parameters_fail_before_spark_runs(call, named):
    with pytest.raises(ValueError, match=named):
        call()


def test_importing_needs_no_session():
    subprocess.run([sys.executable, "-c", "import fidspark.functions"], check=True)
