"""The example configs audit the public data straight from its files. PhysioNet and plain ATUS are tested elsewhere."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fidspark
from fidspark.spec import load_spec

CONF = Path(__file__).parents[2] / "conf"
QUICK = {"metrics": ["series"], "checks": []}


def audit(name, **overrides):
    return fidspark.audit(spec=CONF / f"{name}.yaml", **QUICK, **overrides)


def series(result, variable, covariate="(all)", level="(all)", dataset="real"):
    table = result.series.set_index(["dataset", "variable", "covariate", "level"]).sort_index()
    return table.loc[dataset, variable, covariate, level].sort_values("step")


def test_every_example_config_loads(monkeypatch):
    monkeypatch.setenv("FIDSPARK_PUBLIC_DATA", "data")
    examples = [path for path in CONF.glob("*.yaml") if "\nreal:" in path.read_text()]
    assert len([load_spec(path) for path in examples]) >= 10


def member_months(folder, sample):
    """One row for each month in which a member was covered and alive, with that month's claims."""
    text = {"dtype": str}
    years = {
        y: pd.read_csv(folder / f"DE1_0_{y}_Beneficiary_Summary_File_Sample_{sample}.csv.gz", **text)
        for y in range(2008, 2011)
    }
    members = pd.concat(years, names=["year", "row"]).reset_index()
    died = members.groupby("DESYNPUF_ID").BENE_DEATH_DT.first()
    rows = members[members.BENE_HI_CVRAGE_TOT_MONS != "0"].merge(pd.DataFrame({"m": range(1, 13)}), how="cross")
    rows["month"] = rows.year * 100 + rows.m
    rows = rows[~(rows.month > rows.DESYNPUF_ID.map(died).str[:6].astype(float))]
    claims = pd.read_csv(folder / f"DE1_0_2008_to_2010_Inpatient_Claims_Sample_{sample}.csv.gz", **text)
    claims = claims.assign(
        month=claims.CLM_ADMSN_DT.str[:6].astype(int),
        paid=claims.CLM_PMT_AMT.astype(float),
        admissions=1,
        diabetes=claims.filter(regex="^ICD9_DGNS").fillna("").apply(lambda dx: dx.str.startswith("250")).any(axis=1),
    )
    totals = claims.groupby(["DESYNPUF_ID", "month"], as_index=False)[["paid", "admissions"]].sum()
    rows = rows.merge(totals, how="left").fillna({"paid": 0, "admissions": 0})
    first_seen = claims[claims.diabetes].groupby("DESYNPUF_ID").month.min()
    return rows.assign(diabetes=rows.month >= rows.DESYNPUF_ID.map(first_seen))


def test_desynpuf_series_equal_a_pandas_calculation(spark, public_data):
    result = audit("desynpuf")
    for dataset, sample in {"real": 1, "sample-2": 2}.items():
        rows = member_months(public_data / "desynpuf", sample)
        groups = {("(all)", "(all)"): rows, ("race", "2"): rows[rows.BENE_RACE_CD == "2"]}
        groups["sex", "1"] = rows[rows.BENE_SEX_IDENT_CD == "1"]
        for (covariate, level), members in groups.items():
            for variable in ("diabetes", "admissions", "paid"):
                found, months = series(result, variable, covariate, level, dataset), members.groupby("month")[variable]
                np.testing.assert_array_equal(found.patients, months.size())
                np.testing.assert_allclose(found.value, months.mean(), err_msg=f"{dataset} {variable} {level}")


def test_actg175_against_its_three_synthetic_versions(spark, public_data):
    result = audit("actg175")
    assert set(result.scores.dataset) == {"ctgan", "synthpop", "avatar"}
    for dataset, file, sep in [("real", "original_data", ";"), ("ctgan", "CTGAN_base_2", ",")]:
        counts = pd.read_csv(public_data / f"pair_actg175/aids_{file}.csv", sep=sep)[["cd40", "cd420", "cd496"]]
        found = series(result, "cd4", dataset=dataset)
        assert (list(found.step), list(found.patients)) == ([0, 20, 96], list(counts.count()))
        np.testing.assert_allclose(found.value, counts.mean())


def test_atus_with_weights(spark, public_data):
    people = pd.read_csv(public_data / "atus/atus_sleep_2003_2016.csv.gz")
    women = people[(people.sex == "female") & (people.age < 25)]
    weekday = pd.to_datetime(women.diary_date).dt.day_of_week
    expected = (women.t010101 * women.wt).groupby(weekday).sum() / women.wt.groupby(weekday).sum()
    np.testing.assert_allclose(series(audit("atus_weighted"), "sleep", "sex by age", "female & <25").value, expected)


def test_mimic_labs_and_their_meds_form_agree_with_pandas(spark, public_data):
    labs = pd.read_csv(public_data / "mimic_iv_demo/labevents.csv.gz", parse_dates=["charttime"])
    sodium = labs[(labs.itemid == 50983) & labs.valuenum.between(100, 180)]
    months = sodium.groupby([sodium.charttime.dt.month, "subject_id"]).valuenum.mean().groupby("charttime").mean()
    by_month = {"time": {"step": "month", "max_steps": None}}
    np.testing.assert_allclose(series(audit("mimic_labs", **by_month), "sodium").value, months)
    result = audit("meds", **by_month)
    np.testing.assert_allclose(series(result, "sodium").value, months, rtol=1e-3)  # MEDS has all but one of the rows
    assert {"F", "M"} <= set(result.series.level)


def test_omop_shows_concepts_by_name(spark, public_data):
    rows = pd.read_csv(public_data / "omop_synthea27nj/MEASUREMENT.csv.gz")
    rows = rows[(rows.measurement_concept_id == 3004249) & (rows.measurement_date.str[:4] == "2020")]
    expected = rows.groupby("person_id").value_as_number.mean()
    found = series(audit("omop"), "Systolic blood pressure")
    assert (np.isclose(found.value, expected.mean()) & (found.patients == len(expected))).any()


def test_the_second_papers_protocol_runs_on_its_own_source(spark, public_data):
    result = fidspark.audit(spec=CONF / "mimic_ed.yaml")
    assert {"sampen", "slope", "dtw_mean", "cluster_balance"} <= set(result.scores.metric)
    assert "high blood pressure" in set(result.scores.level)


def test_prevalence_by_race_over_enrolment_years(spark):
    members = pd.DataFrame({"member_id": range(4), "race": ["a", "a", "b", "b"]})
    enrolment = members[["member_id"]].assign(from_date=["2010-06-01", "2012-01-01"] * 2, to_date="2019-12-31")
    claims = pd.DataFrame({"member_id": [0, 1, 2], "service_date": "2012-03-01", "dx1": ["F84.0", "29900", "401"]})
    tables = {"events": claims, "patients": members, "enrolment": enrolment}
    result = audit("claims_prevalence", real=tables, synthetic={"same": tables}, min_patients=1)
    # Member 1 is diagnosed in the first year of enrolment, and member 0 in the second.
    assert list(series(result, "autism", "race", "a").value) == pytest.approx([0.5, 1, 1, 1, 1])
    assert list(series(result, "autism", "race", "b").value) == [0] * 5
