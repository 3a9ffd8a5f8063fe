"""The commands and code of the manual run as they are printed, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

import fidspark
from fidspark.cli import exit_code
from fidspark.demo import write_demo
from fidspark.metrics import METRICS

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"))


@pytest.fixture
def demo_data(spark, tmp_path, monkeypatch):
    monkeypatch.chdir(write_demo(tmp_path, 2_000).parent)


def test_the_commands(demo_data, capsys):
    lines = "".join(blocks("docs/getting-started.md", "sh")).replace("\\\n", "").splitlines()
    commands = [line for line in lines if line.startswith("fidspark ")]
    assert commands
    for line in commands:
        command, _, target = line.partition(" > ")
        assert exit_code(shlex.split(command, comments=True)[1:]) == (3 if "# exits 3" in line else 0), line
        printed = capsys.readouterr().out
        if target:
            Path(target).write_text(printed, encoding="utf-8")
    assert list(Path("monthly").glob("*/release/index.csv"))


def test_the_notebook(demo_data):
    names = {}
    for code in blocks("docs/getting-started.md", "python"):
        exec(code, names)
    assert names["worst"].variable in ("heartrate", "sbp")  # where the demo's faults are
    assert set(names["series"].dataset) == {"real", "biased"}


def test_the_metric_that_a_user_adds(demo_data):
    [code], before = blocks("docs/architecture.md", "python"), list(METRICS)
    real = pd.read_parquet("real.parquet")[["patient", "month", "sbp"]]
    try:
        exec(code, {"__name__": "__main__"})
        result = fidspark.audit(real, {"high": real.assign(sbp=real.sbp + 9)}, patient="patient", time="month")
    finally:
        METRICS[:] = before
    [score] = result.scores.query("metric == 'mean_peak'").itertuples()
    peak = real.groupby("patient").sbp.max().mean()
    assert (score.reference, score.value) == pytest.approx((peak, peak + 9))
    assert result.findings.query("check == 'peak'").verdict.tolist() == ["differs"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8")) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings], anchor
