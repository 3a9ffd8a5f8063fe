import datetime as dt
import os

import pandas as pd
import pytest

from fidspark import store
from fidspark.errors import InputError
from fidspark.remote_table import RemoteTable
from fidspark.session import is_connect
from fidspark.tables import table


def write(folder, day, patients=None, overwrite=False):
    run = {"id": f"day-{day}", "time": f"2030-01-{day:02}T02:00:00.000+00:00"}
    with store.claim(folder, overwrite) as claim:
        store.stage_tables(claim, {"scores": table("scores", [{"dataset": ["a"], "value": [day / 10]}])}, run)
        if patients is not None:
            store.stage_patients(claim, RemoteTable.of(patients), run)
        claim.finish({"run": run})


@pytest.fixture
def mounted(spark, tmp_path):
    """A Hadoop filesystem that needs no network, whose files are those of tmp_path."""
    key = f"fs.viewfs.mounttable.audit{os.getpid()}.link./{tmp_path.name}"
    spark.conf.set(key, tmp_path.as_uri())
    spark.conf.set("fs.viewfs.impl.disable.cache", "true")
    yield f"viewfs://audit{os.getpid()}/{tmp_path.name}"
    spark.conf.unset(key)
    spark.conf.unset("fs.viewfs.impl.disable.cache")


def test_placeholders_expand_and_a_percent_sign_is_text():
    now = dt.datetime(2030, 3, 9, 7, 15)
    assert store.expand_placeholders("100%d/{month}/{date}T{time}", now) == "100%d/2030-03/2030-03-09T071500"
    with pytest.raises(InputError, match="not a placeholder"):
        store.expand_placeholders("runs/{day}", now)


def test_previous_is_the_latest_finished_run_other_than_this_one(tmp_path):
    runs = store.locate(tmp_path)
    for name, day in {"b": 1, "a": 2, "today": 3}.items():
        write(runs.at(name), day)
    runs.write("killed/internal/scores.parquet", b"")
    runs.write("other-tool/manifest.json", b"{}")
    runs.write("audit.log", b"")
    assert store.open_previous(runs, runs.at("today")).manifest["run"]["id"] == "day-2"
    assert store.open_previous(runs.at("b")).manifest["run"]["id"] == "day-1"


def test_only_the_first_run_of_a_schedule_may_lack_a_previous_one(tmp_path):
    runs = store.locate(tmp_path / "runs")
    assert store.open_previous(runs, runs.at("today")) is None
    with pytest.raises(InputError, match="no finished run"):
        store.open_previous(store.locate(tmp_path / "rnus"), runs.at("today"))


def test_a_damaged_table_is_named(tmp_path):
    write(store.locate(tmp_path), 1)
    (tmp_path / "internal/scores.parquet").write_bytes(b"PAR1")
    with pytest.raises(InputError, match=r"scores\.parquet is missing, damaged"):
        store.open_run(store.locate(tmp_path)).table("scores")


@pytest.mark.e2e
def test_a_folder_of_runs_reads_as_one_table(spark, tmp_path):
    runs = store.locate(tmp_path / "monthly runs", spark)
    for day in (1, 2):
        write(runs.at(str(day)), day, spark.range(day))
    for name, rows in {"scores": [1, 2], "patients": [1, 2, 2]}.items():
        both = spark.read.parquet(f"{runs.location}/*/internal/{name}.parquet")
        stamps = sorted(map(tuple, both.selectExpr("run_id", "unix_seconds(run_time)").collect()))
        assert stamps == [(f"day-{day}", pd.Timestamp(2030, 1, day, 2, tz="UTC").timestamp()) for day in rows]
        assert set(pd.read_parquet(f"{runs.location}/2/internal/{name}.parquet")["run_id"]) == {"day-2"}


@pytest.mark.e2e
def test_a_run_is_written_replaced_and_read_on_a_hadoop_filesystem(spark, tmp_path, mounted):
    if is_connect(spark):
        with pytest.raises(InputError, match="Spark Connect"):
            store.locate(f"{mounted}/run", spark)
        return
    folder = store.locate(f"{mounted}/run", spark)
    write(folder, 1, spark.range(3))
    (tmp_path / "run/internal/notes.txt").write_text("mine")
    with pytest.raises(InputError, match="--overwrite"):
        write(folder, 2)
    write(folder, 2, spark.range(5), overwrite=True)

    assert store.open_previous(store.locate(mounted, spark)).table("scores")["value"].tolist() == [0.2]
    assert store.open_previous(store.locate(f"{mounted}/new", spark), store.locate(f"{mounted}/new/a", spark)) is None
    assert len(pd.read_parquet(tmp_path / "run/internal/patients.parquet")) == 5
    assert (tmp_path / "run/internal/notes.txt").read_text() == "mine"
    assert folder.children() == ["internal", "manifest.json"]


def test_a_filesystem_that_spark_lacks_is_a_wrong_input(spark):
    with pytest.raises(InputError, match="nosuchfs"):
        store.locate("nosuchfs:///run", spark)
