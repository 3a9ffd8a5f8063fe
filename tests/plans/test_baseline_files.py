"""Baselines written as datasets. Every real value tells its patient and its time."""

import stat

import numpy as np
import pandas as pd
import pytest
import yaml

import fidspark
from fidspark.cli import exit_code
from fidspark.errors import InputError
from fidspark.plans.baseline import write_baseline
from fidspark.spec import load_spec

PATIENTS, VISITS = 400, 5
WIDE = {"patient": "id", "time": {"column": "visit", "step": 1}, "variables": ["hr", "sbp"], "covariates": ["zone"]}
LONG = {
    "patient": "id",
    "time": {"column": "seen at", "step": "1d"},
    "long": {"variable": "code", "value": "value"},
    "variables": {"hr": {"range": [0, 5000]}, "rhythm": {"kind": "category"}},
    "covariates": ["sex"],
}
IN_NAMES = {"time": {"step": 1}, "variables": {"hr": {"columns": {0: "hr0", 1: "hr1", 2: "hr2"}}}}


def wide():
    patient, visit = np.divmod(np.arange(PATIENTS * VISITS), VISITS)
    hr = patient * 10 + visit
    sbp = np.where(hr % 7 == 0, np.nan, hr + 0.5)
    return pd.DataFrame({"id": patient, "visit": visit, "hr": hr, "sbp": sbp, "zone": patient, "note": "private"})


def long():
    rows = wide().assign(**{"seen at": lambda rows: pd.Timestamp("2020-01-01") + pd.to_timedelta(rows.visit, "D")})
    first = rows[rows.visit == 0]
    parts = [
        rows.assign(code="hr", value=rows.hr.where(rows.id > 0, 9999).astype(str)),
        rows.assign(code="rhythm", value=np.where(rows.id % 10, "sinus", "paced")),
        first.assign(code="sex", value=np.where(first.id % 2, "F", "M")),
        first.assign(code="hiv", value="positive"),
    ]
    return pd.concat(parts, ignore_index=True)[["id", "seen at", "code", "value"]]


@pytest.fixture
def write(spark, tmp_path):
    def written(real, config, method, name="out"):
        write_baseline(spark, load_spec({"real": real, **config}), method, tmp_path / name)
        return tmp_path / name

    return written


def in_order(path, *keys):
    return pd.read_parquet(path).sort_values(list(keys), ignore_index=True)


def test_permute_moves_that_share_of_each_column_whatever_the_row_order_and_partitions(spark, write):
    real = wide()
    made = in_order(write(spark.createDataFrame(real).coalesce(1), WIDE, "permute-30"), "id", "visit")
    assert list(made) == ["id", "visit", "hr", "sbp", "zone"]
    assert made[["id", "visit"]].equals(real[["id", "visit"]])
    for column in ("hr", "sbp", "zone"):
        np.testing.assert_array_equal(np.sort(made[column]), np.sort(real[column]))
        assert (made[column] != real[column])[real[column].notna()].mean() == pytest.approx(0.3, abs=0.015)
    assert (made.hr % 10 == made.visit).all()
    assert made.sbp.isna().equals(real.sbp.isna())
    assert (made.groupby("id").zone.nunique() == 1).all()
    assert ((made.hr != real.hr) & (made.zone != real.zone)).mean() == pytest.approx(0.3 * 0.3, abs=0.03)

    shuffled = spark.createDataFrame(real.sample(frac=1, random_state=0)).repartition(7)
    assert in_order(write(shuffled, WIDE, "permute-30", "again"), "id", "visit").equals(made)


def test_permute_moves_time_too_where_each_patient_has_one_row(write):
    real = wide().query("visit == id % 5").reset_index(drop=True)
    made = in_order(write(real, WIDE | {"seed": 3}, "permute-100"), "id")
    assert sorted(made.visit) == sorted(real.visit)
    assert (made.visit == real.visit).mean() == pytest.approx(1 / VISITS, abs=0.07)
    assert (made.hr % 10 == made.visit).mean() == pytest.approx(1 / VISITS, abs=0.07)


def test_shuffle_time_keeps_each_patients_values_and_times_through_the_command(spark, tmp_path):
    real, config, out = wide(), tmp_path / "audit.yaml", tmp_path / "shuffled.csv"
    real.to_parquet(tmp_path / "real.parquet")
    config.write_text(yaml.safe_dump(WIDE | {"real": "real.parquet", "time": WIDE["time"] | {"max_steps": 3}}))
    command = ["baseline", str(config), "--method", "shuffle-time", "--out", str(out)]
    assert exit_code(command) == 0
    made = pd.read_csv(out).sort_values(["id", "visit"], ignore_index=True)
    assert made[["id", "visit", "zone"]].equals(real[["id", "visit", "zone"]])
    assert (np.sort(made.hr.to_numpy().reshape(-1, VISITS)).ravel() == real.hr).all()
    assert ((made.hr % 10 < 3) == (made.visit < 3)).all()  # nothing from past max_steps enters the audited steps
    assert (made.hr == real.hr).mean() == pytest.approx(2 / VISITS, abs=0.05)  # one value stays in each of two pools
    assert stat.S_IMODE(out.stat().st_mode) == 0o600

    before = out.read_bytes()
    assert exit_code(command) == 2
    assert out.read_bytes() == before


def test_shuffle_time_crosses_columns_where_time_is_in_their_names(write):
    patient = np.arange(PATIENTS)
    real = pd.DataFrame({"hr0": patient * 10, "hr1": patient * 10 + 1, "hr2": patient * 10 + 2.0})
    made = pd.read_parquet(write(real, IN_NAMES, "shuffle-time"))
    assert list(made) == list(real)
    assert sorted(map(sorted, made.to_numpy().tolist())) == real.to_numpy().tolist()
    assert (made.hr0 % 10 == 0).mean() == pytest.approx(1 / 3, abs=0.08)


def test_the_bootstrap_gives_whole_real_patients_under_new_ids_in_every_table(write):
    events = wide().assign(dx=lambda rows: np.where(rows.id % 3, "E119", "I10"))
    people = pd.DataFrame({"id": range(PATIENTS), "zone": range(PATIENTS), "name": "private"})
    variables = {"hr": {}, "diabetes": {"codes": ["E11*"], "in": ["dx"]}}
    real = {"events": events, "patients": {"frame": people, "where": "zone < 300"}}
    out = write(real, WIDE | {"variables": variables}, "bootstrap")
    drawn, made = pd.read_parquet(out / "patients.parquet"), pd.read_parquet(out / "events.parquet")
    assert (list(drawn), list(made)) == (["id", "zone"], ["id", "visit", "hr", "dx"])
    assert drawn.id.nunique() == len(drawn) == 300
    assert drawn.zone.max() < 300
    assert not set(drawn.id) & set(people.id.astype(str))
    assert drawn.zone.nunique() / 300 == pytest.approx(1 - 1 / np.e, abs=0.07)
    expected = drawn.merge(events.drop(columns="id"), on="zone")[list(made)]
    assert sorted(made.itertuples(index=False)) == sorted(expected.itertuples(index=False))
    assert {stat.S_IMODE(path.stat().st_mode) for path in (out, *out.rglob("*"))} == {0o700, 0o600}


def test_random_is_uniform_between_the_usable_extremes_and_leaves_no_real_value(write):
    real = long()
    made = pd.read_parquet(write(real, LONG, "random"))
    of = {code: rows.set_index("id").value.sort_index() for code, rows in made.groupby("code")}
    assert sorted(of) == ["hr", "rhythm", "sex"]
    assert made[made.code.isna()].value.isna().sum() == PATIENTS  # the rows of a code that is not audited
    assert of["hr"][0].isna().all()  # out of range
    hr, low, high = of["hr"].dropna().astype(float), 10, (PATIENTS - 1) * 10 + VISITS - 1
    assert len(hr) == (PATIENTS - 1) * VISITS
    assert hr.between(low, high).all()
    assert (hr % 1 > 0).all()
    assert hr.quantile([0.25, 0.75]).tolist() == pytest.approx(low + (high - low) * np.array([0.25, 0.75]), abs=150)
    assert of["rhythm"].value_counts(normalize=True).to_dict() == pytest.approx({"sinus": 0.5, "paced": 0.5}, abs=0.04)
    assert of["sex"].tolist() == ["M", "F"] * (PATIENTS // 2)


@pytest.mark.e2e
def test_the_same_config_audits_a_permuted_long_table(write, tmp_path):
    long().to_parquet(real := tmp_path / "real.parquet")
    out = write(real, LONG, "permute-100", "permuted.csv")
    series = fidspark.audit(real, {"permuted": out}, LONG, metrics=["series"], checks=[]).series
    own = series.query("dataset == 'permuted' and variable == 'hr'")
    # Values stay in their step, so the mean is still that of 10 * patient + step over the patients in range.
    everyone = own[own.covariate == "(all)"].sort_values("step")
    assert everyone.value.tolist() == pytest.approx([10 * PATIENTS / 2 + step for step in range(VISITS)])
    sex = pd.read_csv(out).query("code == 'sex'")
    assert sex.value.value_counts().to_dict() == {"F": PATIENTS // 2, "M": PATIENTS // 2}
    assert ((sex.value == "F") == sex.id % 2).mean() == pytest.approx(0.5, abs=0.08)


@pytest.mark.parametrize(
    ("method", "changes", "message"),
    [
        ("permute", {}, "is not a baseline"),
        ("bootstrap", {"standard": "omop"}, "OMOP"),
        ("bootstrap", {"where": "hr > 0"}, "Move it to the source"),
        ("bootstrap", {"variables": ["pulse"]}, "no column `pulse`"),
        ("permute-10", {"birth": "zone", "covariates": {"age": {"from": "birth"}}}, "covariates.age"),
        ("random", {"variables": {"visits": {"kind": "count"}}}, "variables.visits"),
        ("random", {"variables": {"flu": {"codes": ["J10*"], "in": ["note"]}}}, "variables.flu"),
        ("shuffle-time", {"covariates": {"hr": {"bins": [60]}}}, "`hr` as a variable and also"),
        ("shuffle-time", {"patient": "hr", "variables": ["sbp"], "covariates": []}, "a copy of the real data"),
    ],
)
def test_what_cannot_be_written_faithfully_is_refused(write, tmp_path, method, changes, message):
    with pytest.raises(InputError, match=message):
        write(wide(), WIDE | changes, method)
    assert not list(tmp_path.iterdir())
