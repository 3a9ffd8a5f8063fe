"""The one step between the result tables and anything that is released.

It works from lists of what may leave: a table, column, metric, check or key that is not named here stays behind.
A row whose numbers are hidden keeps its place and has `suppressed` set.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fidspark.report.disclosure import counts
from fidspark.report.disclosure.layout import layouts
from fidspark.report.disclosure.levels import release_levels
from fidspark.report.disclosure.names import Names
from fidspark.report.disclosure.points import described_points
from fidspark.report.disclosure.series import release_series, release_variables, released_values, shown_points
from fidspark.report.disclosure.statements import Support, release_findings, release_scores
from fidspark.report.policy import Policy
from fidspark.report.view import complete, min_patients
from fidspark.tables import ALL, REAL, UNCLEAR, Tables

# How the notes that may leave begin. They describe the run's settings, and no patients.
NOTES = (
    "There is no enrolment table",
    "The series are weighted",
    "Every event falls in one step",
    "No step has ",
    "Check the ",
)
_UNCLEAR = "No difference was found, but there are too few patients to rule one out."


class Disclosed(NamedTuple):
    tables: Tables
    about: dict[str, Any]
    policy: Policy


def disclose(tables: Tables, about: dict[str, Any], policy: Policy) -> Disclosed:
    """The tables and the facts about the run, as they may be released."""
    tables = complete(tables)
    laid_out = layouts(tables)
    names = Names(tables, laid_out, policy)
    levels, hidden_levels = release_levels(tables, laid_out, names, policy)
    points = described_points(tables)
    shown = shown_points(tables, points, laid_out, names, hidden_levels, policy)
    values = released_values(points[shown], policy)
    released = {
        "variables": release_variables(tables["variables"], points, shown, names, policy),
        "levels": levels[["dataset", "covariate", "level", "patients", "suppressed"]],
        "series": release_series(tables, values, levels, names, policy),
        "distributions": counts.release_distributions(tables, names, policy),
        "clusters": counts.release_clusters(tables, names, policy),
        "silhouettes": counts.release_silhouettes(tables, names, policy),
        "quality": counts.release_quality(tables, names, policy),
    }
    support = Support(tables, points, shown, levels, min_patients(about), policy)
    scored = values[points.patients[shown] >= min_patients(about)]
    released["scores"] = release_scores(tables["scores"], released, scored, support, names)
    released["findings"] = release_findings(tables["findings"], support, names)
    released["datasets"] = _release_datasets(tables, released["findings"], policy)
    return Disclosed(released, _release_about(about), policy)


def _release_datasets(tables: Tables, released_findings: pd.DataFrame, policy: Policy) -> pd.DataFrame:
    datasets, findings = tables["datasets"], tables["findings"]
    crowded = datasets.patients >= policy.threshold
    shown = crowded & crowded[datasets.dataset == REAL].all()
    judged = datasets[["verdict", "summary", "copies", "rank", "recommended"]].where(shown, axis=0)
    # The summary of an unclear dataset quotes one of its unclear findings about all patients.
    withheld = findings.drop(released_findings.index[~released_findings.suppressed])
    quoting = withheld.dataset[(withheld.verdict == UNCLEAR) & (withheld.covariate == ALL)]
    judged["summary"] = judged.summary.mask((judged.verdict == UNCLEAR) & datasets.dataset.isin(quoting), _UNCLEAR)
    patients = np.where(shown, policy.rounded(datasets.patients), np.nan)
    return datasets[["dataset", "role"]].assign(patients=patients, **judged, suppressed=~shown)


def _release_about(about: dict[str, Any]) -> dict[str, Any]:
    return {
        "run": {key: about.get("run", {}).get(key) for key in ("id", "time")},
        "time": {key: about.get("time", {}).get(key) for key in ("step", "axis", "per")},
        "notes": [note for note in about.get("notes", []) if note.startswith(NOTES)],
        "config": {"min_patients": min_patients(about)},
    }
