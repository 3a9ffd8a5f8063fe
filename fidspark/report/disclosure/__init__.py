"""The one step between the result tables and anything that is released.

It works from lists of what may leave: a table, column, metric, check or key that is not named here stays behind.
A row whose numbers are hidden keeps its place and has `suppressed` set.
"""

from typing import Any

import numpy as np
import pandas as pd

from fidspark.report.disclosure import counts
from fidspark.report.disclosure.layout import layouts
from fidspark.report.disclosure.levels import release_levels
from fidspark.report.disclosure.names import Names
from fidspark.report.disclosure.series import release_series, shown_points
from fidspark.report.disclosure.statements import Support, release_findings, release_scores
from fidspark.report.policy import Policy
from fidspark.report.view import complete, min_patients
from fidspark.tables import REAL, Tables


def disclose(tables: Tables, about: dict[str, Any], policy: Policy) -> tuple[Tables, dict[str, Any]]:
    """The tables and the facts about the run, as they may be released."""
    tables = complete(tables)
    laid_out = layouts(tables)
    names = Names(tables, laid_out, policy)
    levels, hidden_levels = release_levels(tables, laid_out, names, policy)
    shown = shown_points(tables, laid_out, names, hidden_levels, policy)
    variables = tables["variables"]
    released = {
        "datasets": _release_datasets(tables["datasets"], names, policy),
        "variables": variables.loc[names.cover(variables), ["variable", "kind", "unit"]],
        "levels": levels[["dataset", "covariate", "level", "patients", "suppressed"]],
        "series": release_series(tables, shown, levels, names, policy),
        "distributions": counts.release_distributions(tables, names, policy),
        "clusters": counts.release_clusters(tables, names, policy),
        "silhouettes": counts.release_silhouettes(tables, names, policy),
        "quality": counts.release_quality(tables, names, policy),
    }
    support = Support(tables, shown, min_patients(about), policy)
    released["scores"] = release_scores(tables["scores"], released, support, names)
    released["findings"] = release_findings(tables["findings"], released, support, names)
    return released, _release_about(about, names)


def _release_datasets(datasets: pd.DataFrame, names: Names, policy: Policy) -> pd.DataFrame:
    crowded = datasets.patients >= policy.threshold
    shown = crowded & crowded[datasets.dataset == REAL].all()
    judged = datasets[["verdict", "summary", "copies", "rank", "recommended"]].where(shown, axis=0)
    judged["summary"] = judged.summary.mask(names.spoil(judged.summary))
    patients = np.where(shown, policy.rounded(datasets.patients), np.nan)
    return datasets[["dataset", "role"]].assign(patients=patients, **judged, suppressed=~shown)


def _release_about(about: dict[str, Any], names: Names) -> dict[str, Any]:
    notes = pd.Series(about.get("notes", []), dtype=object)
    may_hold_a_count = np.array([any(map(str.isdigit, note)) for note in notes], bool)
    return {
        "run": {key: about.get("run", {}).get(key) for key in ("id", "time")},
        "time": {key: about.get("time", {}).get(key) for key in ("step", "axis", "per")},
        "notes": list(notes[~may_hold_a_count & ~names.spoil(notes)]),
        "config": {"min_patients": min_patients(about)},
    }
