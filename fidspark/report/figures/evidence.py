"""The picture of a finding: what differs, beside how far the same check is off elsewhere."""

from typing import Any

import numpy as np
import pandas as pd

from fidspark.report.charts.panels import Dot, Dots, Panel
from fidspark.report.charts.shapes import BAND, FOCUS
from fidspark.report.figures.figure import Figure
from fidspark.report.figures.series import SeriesPanels
from fidspark.report.figures.trajectories import cluster_shares, histogram, variable_title
from fidspark.report.view import View, stratum
from fidspark.tables import ALL, REAL

MOST_ROWS = 8
Evidence = tuple[Panel, str, pd.DataFrame]  # with the table and the rows behind it


def finding_figure(series: SeriesPanels, finding: Any) -> Figure | None:
    view = series.view
    evidence = _from_tables(series, finding) or _side_by_side(view, finding)
    panels = [panel for panel in (evidence and evidence[0], _effects(view, finding)) if panel]
    if not panels:
        return None
    legend = view.legend([REAL, finding.dataset])
    legend += [("95% noise band", BAND)] * (getattr(panels[0], "band", None) is not None)
    legend += [("the steps that the finding names", FOCUS)] * (getattr(panels[0], "focus", None) is not None)
    table, rows = evidence[1:] if evidence else ("findings", view.findings.iloc[:0])
    if len(panels) > 1 or not evidence:
        rows = pd.concat([part for part in (rows, _peers(view, finding)) if len(part)], ignore_index=True)
    return Figure(
        f"The {finding.check} check on {finding.dataset}", panels, legend, table, rows, finding.summary, columns=2
    )


def _from_tables(series: SeriesPanels, finding: Any) -> Evidence | None:
    view, both = series.view, [REAL, finding.dataset]
    title = f"{variable_title(finding.variable)}, {stratum(finding.covariate, finding.level).replace('All p', 'all p')}"
    if finding.check in ("series", "spread", "visits"):
        return _over_time(series, finding)
    if finding.check in ("entropy", "trend"):
        rows = view.tables["distributions"]
        metric = "sampen" if finding.check == "entropy" else "curvature" if finding.measure == "curvature" else "slope"
        here = (
            (rows.variable == finding.variable) & (rows.covariate == finding.covariate) & (rows.level == finding.level)
        )
        rows = rows[here & (rows.metric == metric) & rows.dataset.isin(both)]
        if len(rows) and (panel := histogram(view, title, rows)).curves:
            return panel, "distributions", rows
    if finding.check == "clusters" and finding.covariate == ALL:
        rows = view.tables["clusters"]
        rows = rows[(rows.dataset == finding.dataset) & (rows.variable == finding.variable)]
        return (cluster_shares(view, title, rows), "clusters", rows) if len(rows) else None
    return _mix(view, finding) if finding.check == "mix" else None


def _over_time(series: SeriesPanels, finding: Any) -> Evidence | None:
    view = series.view
    variable = view.variables[0] if finding.variable == ALL and view.variables else finding.variable
    place = (variable, finding.covariate, finding.level)
    # Of the visits check, only what concerns who is still there shows in a series.
    off_topic = finding.check == "visits" and "gap" in str(finding.measure)
    if off_topic or not series.has_points([finding.dataset], place):
        return None
    is_mean = finding.check == "series" or view.is_proportion(variable)
    panel = series.panel(
        [finding.dataset], place, "patients" if finding.check == "visits" else "value" if is_mean else "sd"
    )
    if not any(np.isfinite(curve.y).any() for curve in panel.curves):  # SDs are not released
        return None
    panel.title = f"{variable}, {panel.title.replace('All p', 'all p')}"
    if np.isfinite([finding.first_step, finding.last_step]).all():
        panel.focus = (finding.first_step, finding.last_step)
    return panel, "series", series.rows([finding.dataset], [place])


def _mix(view: View, finding: Any) -> Evidence | None:
    rows = view.tables["levels"]
    rows = rows[(rows.covariate == finding.covariate) & rows.dataset.isin([REAL, finding.dataset])]
    totals = view.datasets.set_index("dataset").patients
    shares = {(row.dataset, row.level): 100 * row.patients / max(totals[row.dataset], 1) for row in rows.itertuples()}
    levels = list(dict.fromkeys([finding.level, *rows.level]))[:MOST_ROWS]
    lanes = [
        (level, [Dot(shares.get((name, level), 0), view.styles[name]) for name in (REAL, finding.dataset)])
        for level in rows.level.unique()
        if level in levels
    ]
    return (
        (Dots(f"Patients by {finding.covariate}", "% of patients", lanes, include=[0]), "levels", rows)
        if lanes
        else None
    )


def _side_by_side(view: View, finding: Any) -> Evidence | None:
    """The finding's measure on both sides, in each subgroup where the check reported it."""
    rows = view.findings
    same = (rows.dataset == finding.dataset) & (rows.variable == finding.variable) & (rows.measure == finding.measure)
    same &= (rows.check == finding.check) & rows.partner.isin([finding.partner])
    rows = rows[same & rows.real_value.notna() & rows.dataset_value.notna()].head(MOST_ROWS)
    lanes = [
        (_place(row), [Dot(row.real_value, view.styles[REAL]), Dot(row.dataset_value, view.styles[row.dataset])])
        for row in rows.itertuples()
    ]
    return (Dots("What was measured", finding.measure, lanes, include=[0]), "findings", rows) if lanes else None


def _peers(view: View, finding: Any) -> pd.DataFrame:
    rows = view.findings
    rows = rows[(rows.dataset == finding.dataset) & (rows.check == finding.check) & np.isfinite(rows.times)]
    return rows.head(MOST_ROWS)


def _effects(view: View, finding: Any) -> Dots | None:
    style = view.styles[finding.dataset]
    lanes = [
        (_place(row), [Dot(row.times, style, row.effect_low / row.tolerance, row.effect_high / row.tolerance)])
        for row in _peers(view, finding).itertuples()
    ]
    label = "effect, in tolerances (dashed line: 1)"
    return Dots("Where this check is furthest off", label, lanes, whiskers=True, include=[0], mark=1) if lanes else None


def _place(finding: Any) -> str:
    variables = " and ".join(
        name for name in (finding.variable, finding.partner) if isinstance(name, str) and name != ALL
    )
    subgroup = "" if finding.covariate == ALL else stratum(finding.covariate, finding.level)
    return ", ".join(filter(None, [variables, subgroup])) or "All patients"
