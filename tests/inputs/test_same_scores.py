"""Neither the layout nor the session's settings change an audit."""

import pandas as pd
import pytest

import fidspark
from fidspark.inputs import draft_config
from tests.inputs import cohort

QUICK = {"metrics": ["series"], "checks": [], "min_patients": 3}
PLAIN = {"patient": "id", "time": {"column": "t", "step": "1d"}, "covariates": ["sex"], **QUICK}
REAL, OTHER = cohort.wide(1), cohort.wide(2)


def scores(real, other, **config):
    table = fidspark.audit(real, {"other": other}, config).scores
    keys = ["metric", "variable", "covariate", "level"]
    return table.set_index(keys)[["value", "n_real", "n_dataset"]].sort_index()


@pytest.fixture(scope="module")
def expected(spark):
    result = scores(REAL, OTHER, **PLAIN)
    days = [(rows.t - rows.groupby("id").t.transform("min")).dt.days for rows in (REAL, OTHER)]
    gaps = REAL["Heart rate"].groupby(days[0]).mean() - OTHER["Heart rate"].groupby(days[1]).mean()
    rmse = result.value["rmse", "Heart rate", "(all)", "(all)"]
    assert rmse == pytest.approx(1 / (1 + (gaps**2).mean() ** 0.5))
    return result


def test_long_gives_the_scores_of_wide(expected):
    found = scores(cohort.long(REAL), cohort.long(OTHER), **PLAIN, long={"variable": "what", "value": "value"})
    pd.testing.assert_frame_equal(found, expected)


def test_omop_in_a_folder_or_a_schema_gives_the_scores_of_wide(spark, expected, tmp_path):
    real, other = cohort.write_omop(REAL, tmp_path / "real"), cohort.write_omop(OTHER, tmp_path / "other")
    spark.sql("CREATE DATABASE cdm")
    for name in ("MEASUREMENT", "person"):
        spark.createDataFrame(pd.read_parquet(other / f"{name}.parquet")).write.saveAsTable(f"cdm.{name}")
    variables = {3027018: None, "Body weight": {"codes": "code-3025315"}}
    config = {"standard": "omop", "time": {"step": "1d"}, "variables": variables, "covariates": ["sex"], **QUICK}
    pd.testing.assert_frame_equal(scores(real, {"table": "cdm"}, **config), expected)
    assert "standard: omop" in draft_config(spark, "cdm")
    spark.sql("DROP DATABASE cdm CASCADE")


def test_meds_gives_the_scores_of_wide(expected, tmp_path):
    real, other = cohort.write_meds(REAL, tmp_path / "real"), cohort.write_meds(OTHER, tmp_path / "other")
    config = {"standard": "meds", "time": {"step": "1d"}, "covariates": {"sex": {"code": "GENDER//*"}}, **QUICK}
    pd.testing.assert_frame_equal(scores(real, other, **config), expected)


@pytest.mark.parametrize(
    ("ansi", "zone"), [("true", "America/New_York"), ("false", "Asia/Kathmandu"), ("false", "Europe/London")]
)
def test_ansi_mode_and_time_zone_change_nothing(spark, expected, settings, tmp_path, ansi, zone):
    settings("spark.sql.ansi.enabled", ansi)
    settings("spark.sql.session.timeZone", zone)
    REAL.astype({"t": "datetime64[us]"}).to_parquet(tmp_path / "real.parquet")
    OTHER.to_csv(tmp_path / "other.csv", index=False)
    spark.read.parquet(str(tmp_path / "real.parquet")).write.saveAsTable("visits", mode="overwrite")
    pd.testing.assert_frame_equal(scores({"table": "visits"}, tmp_path / "other.csv", **PLAIN), expected)
    spark.sql("DROP TABLE visits")
