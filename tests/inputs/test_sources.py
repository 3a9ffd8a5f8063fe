import json
import uuid

import pandas as pd
import pytest

from fidspark.errors import InputError
from fidspark.inputs import open_inputs
from fidspark.spec import load_spec
from tests.inputs.reading import read, seconds

VISITS = pd.DataFrame({"id": [1, 2], "t": [0, 1], "x": [1.5, 2.5], "site": ["007", "7"]})
ROWS = [("1", 0, 1.5, "007"), ("2", 1, 2.5, "7")]


def test_every_kind_of_source_gives_the_same_rows(spark, tmp_path):
    frame = spark.createDataFrame(VISITS).coalesce(1)
    frame.write.partitionBy("site").parquet(str(tmp_path / "partitioned"))
    frame.write.partitionBy("site").csv(str(tmp_path / "partitioned_csv"), header=True)
    frame.write.orc(str(tmp_path / "orc"))
    VISITS.to_json(tmp_path / "lines.jsonl", orient="records", lines=True)
    VISITS[:1].to_parquet(tmp_path / "part1.parquet")
    VISITS.iloc[1:, ::-1].to_parquet(tmp_path / "part2.parquet")
    frame.createOrReplaceTempView("visits_view")
    sources = {name.split(".")[0]: tmp_path / name for name in ["partitioned", "partitioned_csv", "orc", "lines.jsonl"]}
    sources |= {
        "glob": tmp_path / "part?.parquet",
        "view": {"table": "visits_view"},
        "query": {"sql": "SELECT * FROM visits_view"},
        "indexed": VISITS.set_index("id"),
        "swapped": {"frame": VISITS.rename(columns={"t": "x", "x": "t"}), "columns": {"t": "x", "x": "t"}},
        "stacked": [{"frame": VISITS[:1].drop(columns="site"), "constants": {"site": "007"}}, VISITS[1:]],
    }
    result = read(spark, frame, synthetic=sources, variables=["x"], covariates=["site"])
    for name in ["real", *sources]:
        rows = result.rows("patient", "time", "v0", "c0", dataset=name)
        assert [(str(patient), *rest) for patient, *rest in rows] == ROWS, name


@pytest.mark.e2e
@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_a_pandas_frame_keeps_its_times_and_gaps(spark, unit):
    moments = pd.Series(pd.to_datetime(["2020-03-01 01:00", "2020-07-01 12:30", None])).dt.as_unit(unit)
    utc = [seconds(2020, 3, 1, 1), seconds(2020, 7, 1, 12, 30)]
    elapsed = pd.Series(pd.to_timedelta(["90s", "2h", None])).dt.as_unit(unit)
    frame = pd.DataFrame({"id": ["a", "b", "c"], "x": pd.array([None, 2, 3], "Int64"), "site": ["007", None, "7"]})
    for times, (first, second) in [(moments, utc), (moments.dt.tz_localize("UTC"), utc), (elapsed, (90, 7200))]:
        found = read(spark, frame.assign(t=times), variables=["x"], covariates=["site"])
        assert found.rows("patient", "time", "v0", "c0")[:2] == [("a", first, None, "007"), ("b", second, 2, None)]


def test_jdbc_takes_its_password_from_the_environment(spark, monkeypatch):
    monkeypatch.setenv("TEST_PASSWORD", "SECRET")
    options = {"url": f"jdbc:derby:memory:{uuid.uuid4().hex};create=true", "dbtable": "visits"}
    options |= {"driver": "org.apache.derby.jdbc.EmbeddedDriver", "user": "APP"}
    spark.createDataFrame(VISITS[["id", "t", "x"]]).write.save(format="jdbc", password="SECRET", **options)
    result = read(spark, {"format": "jdbc", "options": {**options, "password": "${TEST_PASSWORD}"}})
    assert result.by_patient("v0") == {"1": 1.5, "2": 2.5}
    assert "SECRET" not in json.dumps(result.inputs.datasets[0].described)
    with pytest.raises(InputError, match=r"cannot (read|open) the jdbc source") as raised:
        read(spark, {"format": "jdbc", "options": {"url": "jdbc:nothing:db;password=SECRET", "dbtable": "t"}})
    assert "SECRET" not in str(raised.value)


def test_where_reads_text_as_numbers_beside_numbers(spark, write, settings):
    settings("spark.sql.ansi.enabled", "true")
    path = write("a.csv", "id,t,x,Age Years,site\n1,0,1,12.5,007\n2,0,1,12,007\n3,0,1,SECRET,007\n4,0,1,30,7\n")
    result = read(spark, path, where="age_years > 12 and site = '007'", variables=["x"])
    assert result.by_patient("v0") == {"1": 1}
    assert result.set_aside() == {("(row)", "row left out by `where`"): 3}
    assert spark.conf.get("spark.sql.ansi.enabled") == "true"


@pytest.mark.parametrize(
    ("real", "expected"),
    [
        ("nowhere/*.csv", "no file with data"),
        ({"table": "no_such_table"}, "cannot open no_such_table"),
        ({"frame": VISITS, "where": "nothing > 1"}, "`where` cannot be applied"),
        ({"frame": VISITS, "where": "x > 9"}, "Every row"),
        (VISITS[:0], "no rows"),
    ],
)
def test_a_source_that_gives_nothing_is_refused(spark, real, expected):
    with pytest.raises(InputError, match=expected):
        read(spark, real, variables=["x"])


def test_a_delta_table_is_never_read_as_plain_parquet(spark, tmp_path):
    (tmp_path / "_delta_log").mkdir()
    VISITS.to_parquet(tmp_path / "part.parquet")
    with pytest.raises(InputError, match=r"(?i)delta|connector"):
        read(spark, tmp_path)


def test_only_the_columns_in_use_are_read(spark, tmp_path, capsys):
    VISITS.to_parquet(tmp_path / "a.parquet")
    read(spark, tmp_path / "a.parquet", variables=["x"]).inputs.datasets[0].events.explain("formatted")
    assert "ReadSchema: struct<id:bigint,t:bigint,x:double>" in capsys.readouterr().out


def test_the_session_is_left_as_it_was(spark, write):
    spec = load_spec({"real": write("a.csv", "id,t,x\n1,0,1\n"), "patient": "id", "time": "t", "where": "x > 0"})
    before = spark.sql("SET").collect()
    with open_inputs(spark, spec) as inputs:
        events = inputs.datasets[0].events
    assert spark.sql("SET").collect() == before
    assert events.count() == 1


def test_the_patient_count_is_close_and_ignores_order_and_type(spark):
    rows = spark.range(60_000).selectExpr("id % 20000 AS id", "0Y AS t", "1 AS x")
    text = rows.selectExpr("CAST(id AS STRING) AS id", "t", "x").repartition(7)
    with open_inputs(spark, load_spec({"real": rows, "holdout": text, "patient": "id", "time": "t"})) as inputs:
        real, holdout = inputs.datasets
    assert (real.rows, real.patients, holdout.role) == (60_000, holdout.patients, "holdout")
    assert real.patients == pytest.approx(20_000, rel=0.15)


def test_spark_jobs_do_not_grow_with_variables(spark, write):
    if "connect" in type(spark).__module__:
        pytest.skip("Spark Connect does not list jobs")

    def jobs(width):
        names = [f"x{i}" for i in range(width)]
        path = write(f"{width}.csv", ",".join(["id", "t", *names]) + "\n" + ",".join(["1"] * (width + 2)))
        group = uuid.uuid4().hex
        spark.sparkContext.setLocalProperty("spark.jobGroup.id", group)
        read(spark, path, variables=names[::2], covariates=names[1::2])
        spark.sparkContext.setLocalProperty("spark.jobGroup.id", None)
        return len(spark.sparkContext.statusTracker().getJobIdsForGroup(group))

    assert 0 < jobs(40) == jobs(2)
