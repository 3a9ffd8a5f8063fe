"""The release folder: tables, figures, the report and an index for the output checker."""

import re
from itertools import count
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from fidspark.report.charts.png import data_uri, stand_ins, to_png
from fidspark.report.disclosure import Disclosed, disclose
from fidspark.report.figures.figure import Figure
from fidspark.report.page import page
from fidspark.report.policy import Policy
from fidspark.report.view import SUPPRESSED, View
from fidspark.tables import Tables

_COUNTS = ["patients", "nonzero", "n_real", "n_dataset", "count", "fewest_patients"]
# The columns in which a suppressed row is marked.
_MARKED = [*_COUNTS, "value", "sd", "reference", "real_share", "dataset_share", "verdict"]
_CONTENTS = {
    "datasets": ("Each dataset's size, verdict and rank", "threshold; rounding"),
    "variables": (
        "The variables' kinds, units and overall SDs",
        "rare names left out; an SD only where many share in it",
    ),
    "levels": (
        "Patients in each level of each covariate",
        "threshold; secondary suppression; rounding; rare names left out",
    ),
    "series": (
        "Mean or prevalence for each variable, level and step",
        "threshold on patients, numerators and their complements; dominance; outliers; nearly constant cells; "
        "secondary suppression across levels, intersections, categories and carried steps; rounding; "
        "rates from rounded counts",
    ),
    "distributions": (
        "Histograms of the patients' entropies, slopes and curvatures",
        "thin bins joined; open ends; threshold; secondary suppression; rounding",
    ),
    "clusters": ("Patients in each cluster", "threshold; secondary suppression; rounding; shares from rounded counts"),
    "silhouettes": ("How well each number of clusters fits the real data", "threshold; rounding"),
    "quality": ("Counts of what was set aside", "threshold on patients, rows and the other patients; rounding"),
    "scores": ("Scores with their noise bands", "rests only on released cells; three digits; no minima or maxima"),
    "findings": ("The verdict of each check", "rests only on released cells; no counts in sentences"),
}


def release_files(tables: Tables, about: dict[str, Any], policy: Policy) -> dict[str, bytes]:
    return folder_of(disclose(tables, about, policy))


def folder_of(disclosed: Disclosed) -> dict[str, bytes]:
    """The folder's content by relative path. Nothing here sees the original tables."""
    tables, about, policy = disclosed
    released, numbers = {column for table in tables.values() for column in table}, count(1)
    files: dict[str, bytes] = {}
    index = []

    def add(path: str, content: bytes, description: str, table: str, rows: pd.DataFrame, rules: str = "") -> None:
        files[path] = content
        index.append((path, description, table, rules, _smallest_count(rows), int(_marks(rows).sum())))

    def picture(figure: Figure) -> Markup:
        stem = f"figures/{next(numbers):02}-{_slug(figure.title)}"
        drawing, rules = figure.draw(), _CONTENTS[figure.table][1]
        png = to_png(drawing)
        key = "".join(f"; {mark} stands for {text}" for text, mark in stand_ins(drawing).items())
        rows = figure.rows[[name for name in figure.rows if name in released]]
        rows = rows.loc[:, rows.notna().any() | rows.columns.isin(tables[figure.table].columns)]
        add(f"{stem}.png", png, f"Figure: {figure.title}{key}", f"{stem}.csv", rows, rules)
        add(f"{stem}.csv", _csv(rows), f"The rows behind the figure: {figure.title}", "", rows, rules)
        image = Markup('<img src="{}" width="{}" alt="{}">').format(data_uri(png), drawing.width, figure.title)
        return image + Markup('<p class="quiet">{}</p>').format(key.removeprefix("; ")) if key else image

    report = page(View(tables, about), picture, policy)
    for name, (description, rules) in _CONTENTS.items():
        add(f"{name}.csv", _csv(tables[name]), description, "", tables[name], rules)
    columns = ["file", "description", "table", "rules", "smallest_count", "suppressed_rows"]
    listed = pd.DataFrame(index, columns=columns).sort_values(
        "file", key=lambda paths: paths.str.contains("/"), kind="stable"
    )
    overview = {
        "file": "report.html",
        "description": "The report, drawn from the tables in this folder alone",
        "table": "",
        "rules": "those of the tables; no script; no patient-level chart",
        "smallest_count": listed.smallest_count.min(),
        "suppressed_rows": 0,
    }
    listed = pd.concat([pd.DataFrame([overview]), listed]).assign(policy=describe(policy))
    return {"index.csv": _csv(listed), "report.html": report.encode(), **files}


def describe(policy: Policy) -> str:
    return (
        f"{policy.title}: no count under {policy.threshold}{' except zero' if policy.zeros else ''}; counts rounded to "
        f"{policy.round_to}; no sum of which two patients hold {policy.dominance:.0%}"
    )


def _marks(rows: pd.DataFrame) -> np.ndarray:
    return rows.suppressed.to_numpy(bool) if "suppressed" in rows else np.zeros(len(rows), bool)


def _smallest_count(rows: pd.DataFrame) -> float:
    """The smallest count above 0 that the rows show or imply."""
    counts = [rows[name] for name in _COUNTS if name in rows]
    counts += [rows.patients - rows.nonzero] if "nonzero" in rows else []
    values = np.concatenate([[], *(part.to_numpy(float) for part in counts)])
    return float(values[values > 0].min()) if (values > 0).any() else np.nan


def _csv(rows: pd.DataFrame) -> bytes:
    suppressed, columns = _marks(rows), {}
    for name in rows.columns.drop("suppressed", errors="ignore"):
        # Each distinct value is written once, which is most of the time saved on a long table.
        codes, values = pd.factorize(rows[name])
        fields = np.array([*map(_field, values), "", SUPPRESSED], object)
        columns[name] = fields[np.where(suppressed & (name in _MARKED), -1, np.where(codes < 0, -2, codes))]
    lines = [",".join(columns), *map(",".join, zip(*columns.values(), strict=True)), ""]
    return "\n".join(lines).encode()


def _field(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if not isinstance(value, str):
        return f"{value:.12g}"
    # A spreadsheet would run text that starts like a formula, and a reader would take a name for the marker.
    if value == SUPPRESSED or re.match(r"[\t\r\n]|\s*[=+\-@]", value):
        value = f"'{value}"
    return '"{}"'.format(value.replace('"', '""')) if re.search(r'[",;\t\r\n]', value) else value


def _slug(title: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", title.lower()))[:40].strip("-") or "figure"
