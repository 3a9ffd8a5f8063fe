import logging

import pytest

from fidspark import SparkFailure
from fidspark.cli import exit_code
from fidspark.failures import describe, discreet

VALUE = "Jane-1961"


@pytest.fixture
def broken_init(monkeypatch):
    monkeypatch.delenv("FIDSPARK_DEBUG", raising=False)
    monkeypatch.setattr("fidspark.cli.commands.get_spark", lambda brief: float(VALUE))
    return ["init", "table.csv"]


def test_an_unexpected_error_says_where_but_not_what(broken_init, capsys):
    assert exit_code(broken_init) == 1
    said = capsys.readouterr().err
    assert "ValueError" in said and "fidspark/cli/commands.py" in said and "FIDSPARK_DEBUG" in said
    assert VALUE not in said


def test_a_file_error_gives_the_reason_but_not_the_path(tmp_path):
    with pytest.raises(OSError, match=VALUE) as caught:
        (tmp_path / f"patient_id={VALUE}" / "part.parquet").read_bytes()
    assert "No such file" in describe(caught.value)
    assert VALUE not in describe(caught.value) + describe(OSError(f"Failed to open {VALUE}.csv"))


def test_debugging_shows_the_whole_error(broken_init, monkeypatch):
    monkeypatch.setenv("FIDSPARK_DEBUG", "1")
    with pytest.raises(ValueError, match=VALUE):
        exit_code(broken_init)


@pytest.mark.e2e
@pytest.mark.parametrize("where", ["jvm", "worker"])
def test_a_spark_error_does_not_quote_the_record(spark, where, monkeypatch):
    from pyspark.sql import functions as F

    def parse(batches):
        for batch in batches:
            yield float(batch["name"][0].as_py())

    logged = []
    monkeypatch.setattr(logging.Logger, "callHandlers", lambda _, record: logged.append(record.getMessage()))
    names = spark.range(1).select(F.concat(F.lit(VALUE), "id").alias("name"))
    failing = names.select(F.to_number("name", F.lit("9"))) if where == "jvm" else names.mapInArrow(parse, "x double")
    with pytest.raises(SparkFailure) as caught, discreet():
        failing.collect()
    assert VALUE in str(caught.value.original)
    assert caught.value.__suppress_context__
    assert VALUE not in str(caught.value) + str(logged)
    assert ("INVALID_FORMAT" if where == "jvm" else "ValueError") in str(caught.value)
