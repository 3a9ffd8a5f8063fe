import csv
import io
import json
import os
import re
import shutil
import subprocess
from functools import cache
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from fidspark.report import first_screen, internal_report, load_policy, release_files
from fidspark.report.figures.evidence import finding_figure
from fidspark.report.figures.series import SeriesPanels
from fidspark.report.view import View
from fidspark.tables import ALL, REAL, table
from tests.report import made_up
from tests.report.made_up import ABOUT

HOSTILE = {"gan": "../<b>x</b>", "north": "=1+1", "south": "$x^$", "pulse": '@a"b,<i>', "bpm": "<u>µ</u>"}


@cache
def tables():
    return made_up.tables_of({name: made_up.patients(i, rare=False) for i, name in enumerate([REAL, "gan"])})


@cache
def reports():
    release = release_files(tables(), ABOUT, load_policy("cms"))
    return {"internal": internal_report(tables(), ABOUT), "release": release["report.html"].decode()}


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes += attrs

    def handle_data(self, data):
        self.text += data

    def values(self, *names):
        return [value for name, value in self.attributes if name in names]


@pytest.mark.parametrize("kind", ["internal", "release"])
def test_a_report_is_self_contained_and_its_links_lead_somewhere(kind):
    page = Parsed(reports()[kind])
    assert "script" not in page.tags
    links = [link for link in page.values("href", "src") if not link.startswith("data:")]
    assert "#finding-1" in links
    assert set(links) <= {f"#{name}" for name in page.values("id")}
    assert "gan differs from the real data" in page.text
    assert "months since first event" in reports()[kind]


def test_unknown_metrics_and_checks_are_in_the_internal_report():
    assert '<th class="score">mine</th>' in reports()["internal"]
    assert "mine: " in reports()["internal"]


def test_the_first_screen_is_a_fragment_with_scoped_styles():
    fragment = first_screen(tables(), ABOUT)
    styles = re.sub(r"@media[^{]*\{", "", re.search(r"<style>(.*)</style>", fragment, re.S)[1])
    assert all(selector.strip().startswith(".fidspark") for selector in re.findall(r"([^{}]+)\{", styles))
    assert not {"html", "a"} & Parsed(fragment).tags
    assert "pulse, (all): is higher than real" in fragment


def test_the_noise_band_is_that_of_a_difference_of_means():
    where = {"variable": "v", "covariate": ALL, "level": ALL, "step": 0, "sd": 6}
    series = table("series", [{"dataset": [REAL, "gan"], "value": [50, 70], "patients": [18, 18], **where}])
    datasets = table("datasets", [{"dataset": [REAL, "gan"], "role": [REAL, "synthetic"]}])
    panel = SeriesPanels(View({"series": series, "datasets": datasets}, ABOUT)).panel(["gan"], ("v", ALL, ALL))
    np.testing.assert_allclose(panel.band.ravel(), [0, 50 - 1.96 * 2, 50 + 1.96 * 2])


def test_changes_are_shown_only_after_a_previous_run_and_only_internally():
    changes = table("changes", [{"dataset": ["gan"], "check": "trend", "change": "fixed", "summary": "was 7 off"}])
    assert 'id="changes"' not in reports()["internal"]
    assert "was 7 off" in internal_report({**tables(), "changes": changes}, ABOUT)
    assert "Nothing is new" in internal_report({"datasets": tables()["datasets"], "changes": changes[:0]}, ABOUT)
    release = release_files({**tables(), "changes": changes}, ABOUT, load_policy("cms"))
    assert not any(b"was 7 off" in content for content in release.values())


@pytest.mark.parametrize(
    "empty",
    [["findings", "distributions", "dtw"], ["scores", "clusters", "silhouettes", "quality"], ["series"], None],
)
def test_any_table_may_be_empty(empty):
    fewer = {name: rows[:0] if empty is None or name in empty else rows for name, rows in tables().items()}
    assert "How to read this" in internal_report(fewer, {})
    assert "report.html" in release_files(fewer, {}, load_policy("cms"))


@pytest.mark.parametrize("partner", [None, "paid"])
def test_a_finding_is_drawn_with_its_own_measurements(partner):
    finding = {"dataset": "gan", "check": "correlation", "variable": "pulse", "covariate": ALL, "level": ALL}
    finding |= {"measure": "correlation", "partner": [partner, "other"], "real_value": [0.5, 0.1], "dataset_value": 0}
    view = View(tables() | {"findings": table("findings", [finding])}, ABOUT)
    figure = finding_figure(SeriesPanels(view), next(view.findings.itertuples()))
    assert figure.rows.real_value.tolist() == [0.5]


def test_user_text_stays_text():
    def renamed(text):
        return re.sub("|".join(HOSTILE), lambda name: HOSTILE[name[0]], text) if isinstance(text, str) else text

    hostile = {name: rows.map(renamed) if len(rows) else rows for name, rows in tables().items()}
    files = release_files(hostile, ABOUT, load_policy("cms"))
    for html in (internal_report(hostile, ABOUT), files["report.html"].decode()):
        assert not re.search("<b>x|<i>|<u>", html)
        assert all(text in Parsed(html).text for text in list(HOSTILE.values())[:4])
    cells = set()
    for path, content in files.items():
        assert re.fullmatch(r"(figures/)?[a-z0-9-]+\.(csv|png|html)", path)
        if path.endswith(".csv"):
            cells.update(*csv.reader(io.StringIO(content.decode())))
        elif path.endswith(".png"):
            Image.open(io.BytesIO(content)).verify()
    assert {"'=1+1", "'" + HOSTILE["pulse"], "$x^$"} <= cells
    assert not [cell for cell in cells if cell.startswith(("=", "@", "+"))]


def test_a_wide_and_long_audit_makes_a_small_report():
    variables, levels = [f"v{i}" for i in range(100)], [ALL, *map(str, range(50))]
    index = pd.MultiIndex.from_product([[REAL, "gan"], variables, levels, range(6)])
    series = index.to_frame(index=False, name=["dataset", "variable", "level", "step"])
    series = series.assign(covariate=np.where(series.level == ALL, ALL, "site"), patients=99, sd=1.0, value=series.step)
    places = series.query("dataset == 'gan' and step == 0")
    wide = {
        "datasets": tables()["datasets"],
        "variables": table("variables", [{"variable": variables, "kind": "number"}]),
        "levels": table("levels", [places.query("variable == 'v0'")]),
        "series": table("series", [series]),
        "scores": table("scores", [places.assign(metric=name) for name in ("rmse", "sampen")]),
        "findings": table(
            "findings",
            [places.assign(check="series", verdict=np.where(places.variable == "v77", "differs", "matches"))],
        ),
    }
    report = internal_report(wide, ABOUT)
    assert len(report) < 2_000_000
    assert re.search(r'aria-label="(\w+), by subgroup', report)[1] == "v77"


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_a_browser_shows_the_report_without_an_outside_request(tmp_path):
    # Both reports in one page, to start the browser once, and without their own guard, which would hide a request.
    page = re.sub(r'<meta http-equiv="Content-Security-Policy"[^>]*>', "", "".join(reports().values()))
    (tmp_path / "report.html").write_text(page, encoding="utf-8")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    flags = [*flags.split(), "disable-sync", f"user-data-dir={tmp_path}/profile", f"log-net-log={tmp_path}/net.json"]
    flags += ["host-resolver-rules=MAP * ~NOTFOUND", "dump-dom"]
    flags += ["no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = ["chromium", *(f"--{flag}" for flag in flags), (tmp_path / "report.html").as_uri()]
    shown = subprocess.run(command, capture_output=True, text=True, timeout=90, check=True).stdout
    assert shown.count("<h2>How to read this</h2>") == 2
    events = [event.get("params", {}) for event in json.loads((tmp_path / "net.json").read_text())["events"]]
    # The browser's own requests have no origin; those of a local page have an opaque one.
    assert not [event["url"] for event in events if event.get("initiator", "not an origin") != "not an origin"]
