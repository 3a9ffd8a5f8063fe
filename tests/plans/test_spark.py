"""What Spark adds to the stages: the same tables however the rows arrive, from a fixed number of jobs."""

import numpy as np
import pandas as pd
import pytest

import fidspark
from fidspark.demo import SPEC, simulate
from fidspark.errors import InputError
from fidspark.plans import passes
from fidspark.plans.keys import evenly
from fidspark.session import is_connect
from fidspark.stages import fit
from fidspark.tables import SCHEMAS

CONFIG = {**SPEC, "variables": ["heartrate", "sbp", "infection"], "baselines": ["permute-90", "random"]}


def patients_of(result):
    return result.patients.toPandas().sort_values(["dataset", "patient", "variable"], ignore_index=True)


@pytest.mark.e2e
def test_row_order_partitions_and_arrow_batches_change_nothing(spark, monkeypatch):
    # Several shards, and a sample that is only a part of the data, as in a large audit.
    monkeypatch.setattr(fit, "_BATCH_STEPS", 400)
    monkeypatch.setattr(fit, "_REAL_SAMPLE", 100)
    monkeypatch.setattr(fit, "_LEAST_SAMPLE", 100)
    real, other = simulate(200, 0), simulate(150, 1)

    def audited(partitions, seed):
        x, y = (spark.createDataFrame(frame.sample(frac=1, random_state=seed)) for frame in (real, other))
        result = fidspark.audit(x.repartition(partitions), {"other": y.repartition(partitions)}, CONFIG)
        return result.tables | {"patients": patients_of(result)}

    expected = audited(1, 0)
    monkeypatch.setattr(passes, "_ARROW_VALUES", 30)  # three rows a batch
    found = audited(7, 1)
    for name in [*SCHEMAS.keys() - {"changes"}, "patients"]:
        pd.testing.assert_frame_equal(found[name], expected[name], check_exact=True, obj=name)

    means = real.groupby("month").sbp.mean()
    series = found["series"].query("variable == 'sbp' and level == '(all)'")
    assert series.query("dataset == 'real'").value.tolist() == pytest.approx(means.tolist())
    assert series.query("dataset == 'random'").value.mean() == pytest.approx(
        (real.sbp.min() + real.sbp.max()) / 2, abs=3
    )
    steps = found["patients"].query("dataset == 'real' and variable == 'sbp'").set_index("patient").steps
    assert steps.to_dict() == real.patient.astype(str).value_counts().to_dict()


def test_the_number_of_jobs_does_not_grow_with_variables_or_covariates(spark, tmp_path):
    if is_connect(spark):
        pytest.skip("Spark Connect does not show its jobs")
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"id": np.arange(120) // 4, "t": np.arange(120) % 4})
    frame = frame.assign(**{f"x{i}": rng.random(120) for i in range(9)}, **{f"g{i}": frame.id % 2 for i in range(5)})
    frame.to_parquet(path := tmp_path / "events.parquet")

    def jobs(variables, covariates):
        group = f"{variables} variables"
        spark.sparkContext.setJobGroup(group, group)
        names = {"variables": [f"x{i}" for i in range(variables)], "covariates": [f"g{i}" for i in range(covariates)]}
        fidspark.audit(path, {"other": path}, patient="id", time="t", **names).close()
        return len(spark.sparkContext.statusTracker().getJobIdsForGroup(group))

    assert 0 < jobs(1, 1) == jobs(9, 5)


def test_a_refusal_inside_a_task_reaches_the_user_as_one(spark, monkeypatch):
    monkeypatch.setattr(fit, "_OTHER_SAMPLE", 50)
    monkeypatch.setattr(fit, "_LEAST_SAMPLE", 50)
    frame = pd.DataFrame({"id": np.arange(1_200), "t": 0, "x": 2.5, "zip": 0})
    with pytest.raises(InputError, match=r"'other'.*'zip' has more than 500 levels"):
        fidspark.audit(frame, {"other": frame.assign(zip=frame.id)}, patient="id", time="t", covariates=["zip"])


@pytest.mark.e2e
def test_shards_fill_the_partitions_evenly(spark):
    placed = spark.range(70).repartition(7, evenly("CAST(id AS INT)", 7)).selectExpr("id", "spark_partition_id()")
    assert sorted(map(tuple, placed.collect())) == [(number, number % 7) for number in range(70)]
