import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import fidspark
from fidspark.cli import exit_code
from fidspark.cli.commands import audit as audit_command

SPEC = {"patient": "id", "time": "visit", "covariates": ["sex"]}
QUICK = {"metrics": ["rmse"], "checks": ["series"]}
SCHEDULES = Path(__file__).parents[2] / "conf/schedule"


def cohort(seed, shift=0.0):
    patient, visit = np.divmod(np.arange(300 * 6), 6)
    sbp = np.random.default_rng(seed).normal(120 + shift, 10, len(patient))
    return pd.DataFrame({"id": patient, "visit": visit, "sex": np.where(patient % 2, "F", "M"), "sbp": sbp})


@pytest.fixture
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cohort(0).to_parquet("real.parquet")
    cohort(1).to_parquet("good.parquet")
    cohort(2, shift=8).to_csv("bad.csv.gz", index=False)
    config = {"real": "real.parquet", "synthetic": {"gan": "good.parquet"}, **SPEC, **QUICK}
    Path("audit.yaml").write_text(yaml.safe_dump(config))
    Path("unjudged.yaml").write_text(yaml.safe_dump(config | {"checks": []}))


def run(line):
    return exit_code(line.split())


def manifest(folder):
    return json.loads(Path(folder, "manifest.json").read_text())


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("audit --out run", "nothing to audit"),
        ("audit absent.yaml --out run", "absent.yaml"),
        ("audit audit.yaml", "--out"),
        ("audit audit.yaml --out run --policy cmss", "opensafely"),
        ("audit audit.yaml --out run --step fortnight", "step"),
        ("audit audit.yaml --out real.parquet/run", "Cannot write"),
        ("audit audit.yaml --out {week}", "placeholder"),
        ("audit audit.yaml --out run --previous absent", "no finished run"),
        ("audit audit.yaml --out run --synthetic a/x.csv --synthetic b/x.parquet", "named 'x'"),
        ("audit unjudged.yaml --out run --fail-on differs", "no verdict"),
        ("baseline audit.yaml --method permute --out copy", "permute-P"),
        ("demo --out .", "not empty"),
        ("release absent", "no finished run"),
    ],
)
def test_a_mistake_exits_2_before_spark_starts(inputs, monkeypatch, capsys, line, message):
    for home in ("fidspark.session", "fidspark.cli.commands"):
        monkeypatch.setattr(f"{home}.get_spark", lambda *_: pytest.fail("Spark was started"))
    assert run(line) == 2
    said = capsys.readouterr().err
    assert message in said and len(said.splitlines()) <= 4


def test_the_schedule_examples_use_options_that_exist():
    [task] = json.loads((SCHEDULES / "databricks-job.json").read_text())["tasks"]
    cron = re.search(r"fidspark (audit .*?) >>", (SCHEDULES / "crontab").read_text())[1]
    for _, *arguments in (task["python_wheel_task"]["parameters"], cron.split()):
        assert audit_command.make_context("audit", arguments).params["fail_on"] == "differs"


@pytest.mark.e2e
def test_a_schedule_is_gated_compared_repeated_and_released(spark, inputs, capsys):
    gated = "--previous runs --fail-on differs"
    assert run(f"audit audit.yaml --out runs/1 {gated} --no-report") == 0
    assert not Path("runs/1/release").exists()
    assert re.match(r"\d{4}-\d\d-\d\dT\S+ Starting Spark\n", capsys.readouterr().err)

    assert run(f"audit audit.yaml --synthetic gan=bad.csv.gz --out runs/2 {gated}") == 3
    assert "gan: differs" in capsys.readouterr().out
    assert manifest("runs/2")["verdicts"] == {"gan": "differs"}
    assert manifest("runs/2")["previous"] == manifest("runs/1")["run"]
    assert set(pd.read_parquet("runs/2/internal/changes.parquet")["change"]) == {"new"}

    assert run("audit runs/2/manifest.json --out again --no-report") == 0
    first, again = (pd.read_parquet(f"{folder}/internal/scores.parquet") for folder in ("runs/2", "again"))
    pd.testing.assert_frame_equal(*(scores.drop(columns=["run_id", "run_time"]) for scores in (first, again)))

    Path("real.parquet").unlink()
    report = Path("runs/2/release/report.html").read_text()
    assert run("release runs/2 --policy n3c") == 0
    assert Path("runs/2/release/report.html").read_text() != report
    files = {str(path.relative_to("runs/2")) for path in Path("runs/2").glob("*/**/*") if path.is_file()}
    assert files == set(manifest("runs/2")["files"]) > {"internal/scores.parquet", "internal/report.html"}


def test_options_alone_are_enough(spark, inputs):
    columns = "--patient id --time visit --by sex"
    assert run(f"audit --real real.parquet --synthetic bad.csv.gz {columns} --out run --no-report") == 0
    assert manifest("run")["verdicts"] == {"bad": "differs"}
    assert {"F", "M"} < set(pd.read_parquet("run/internal/series.parquet")["level"])


def test_a_drafted_config_writes_a_baseline(spark, inputs, capsys):
    assert run("init real.parquet") == 0
    Path("draft.yaml").write_text(capsys.readouterr().out)
    assert run("baseline draft.yaml --method shuffle-time --out shuffled.parquet") == 0
    real, shuffled = (
        pd.read_parquet(name).sort_values(["id", "visit"]) for name in ("real.parquet", "shuffled.parquet")
    )
    assert sorted(shuffled["sbp"]) == sorted(real["sbp"]) and list(shuffled["sbp"]) != list(real["sbp"])


@pytest.mark.e2e
def test_python_audits_frames_and_leaves_the_session_as_it_was(spark, tmp_path):
    settings = dict(spark.sql("set").collect())
    result = fidspark.audit(spark.createDataFrame(cohort(0)), {"gan": cohort(2, shift=8)}, SPEC, seed=7)
    folder = result.write(tmp_path / "{date}", reports=False)

    assert result.verdicts == {"gan": "differs"}
    assert "differs" in set(result.findings["verdict"]) and "gan" in result._repr_html_()
    assert len(pd.read_parquet(f"{folder}/internal/patients.parquet")) == result.patients.count() == 600
    assert manifest(folder)["config"]["seed"] == 7
    result.close()
    assert dict(spark.sql("set").collect()) == settings
