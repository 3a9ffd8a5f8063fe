"""The figures of Budu et al.: clusters, DTW matrices, and the distributions of entropy and slope."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from fidspark.report.charts.panels import Curve, Dot, Dots, Heatmap, Lines, Panel
from fidspark.report.charts.shapes import Style
from fidspark.report.figures.figure import Figure, left_out
from fidspark.report.view import View
from fidspark.tables import ALL, REAL

MOST_PANELS, MOST_MATRICES, MOST_CLUSTERS = 11, 3, 8
TAIL = 0.005  # of each end of a histogram is not drawn, so that outliers do not flatten the rest


def variable_title(variable: str) -> str:
    return "All variables together" if variable == ALL else variable


def histogram(view: View, title: str, rows: pd.DataFrame) -> Lines:
    """One metric's bins for one variable and level, as densities, since the bins differ in width."""
    metric, variable = rows.metric.iloc[0], rows.variable.iloc[0]
    curves = []
    for dataset, bins in rows[rows.low.notna() | rows.high.notna()].groupby("dataset", sort=False):
        low, high, patients = bins[["low", "high", "patients"]].to_numpy(float)[np.argsort(bins.high.to_numpy())].T
        low = np.nan_to_num(low) if metric == "sampen" else low  # entropy starts at 0
        share = patients / max(np.nansum(patients), 1)
        reached = np.nancumsum(share)
        inner = np.isfinite(high - low) & (reached > TAIL) & (reached - np.nan_to_num(share) < 1 - TAIL)
        low, high, density = low[inner], high[inner], (share / np.where(high > low, high - low, np.nan))[inner]
        # Bins without patients may have no row, so the outline drops to 0 wherever two bins do not meet.
        apart = low[1:] > high[:-1]
        corners = np.column_stack(
            [np.append(False, apart), np.ones((len(apart) + 1, 2), bool), np.append(apart, False)]
        )
        if len(low):
            x, y = np.column_stack([low, low, high, high]), np.outer(density, [0, 1, 1, 0])
            curves.append(Curve(x[corners], y[corners], view.styles[str(dataset)]))
    per = f"{view.unit(variable) or 'units'} per {view.time('per')}"
    x_label = {"sampen": "sample entropy", "slope": f"slope, {per}", "curvature": f"curvature, {per}²"}
    return Lines(
        title, x_label.get(metric, metric), "density", curves, include=[0], empty="Too few patients with a value"
    )


def distribution_figures(view: View, metric: str, title: str) -> Iterator[Figure]:
    rows = view.tables["distributions"]
    rows = rows[(rows.metric == metric) & (rows.covariate == ALL)]
    variables = view.worst_first(rows.variable[(rows.low.notna() & rows.high.notna()) & (rows.patients > 0)])
    for datasets in view.batches if variables else ():
        drawn = rows[rows.dataset.isin([REAL, *datasets]) & rows.variable.isin(variables[:MOST_PANELS])]
        parts = dict(iter(drawn.groupby("variable")))
        names = [name for name in variables if name in parts]
        panels: list[Panel] = [histogram(view, name, parts[name]) for name in names]
        if panels:
            caption = f"Open-ended tails are not drawn. {left_out(len(panels), len(variables), 'variables')}"
            panels += [_undefined(view, names, [REAL, *datasets], drawn)] if metric == "sampen" else []
            yield Figure(title, panels, view.legend([REAL, *datasets]), "distributions", drawn, caption)


def _undefined(view: View, variables: list[str], datasets: list[str], bins: pd.DataFrame) -> Dots:
    key, is_undefined = [bins.variable, bins.dataset], bins.low.isna() & bins.high.isna()
    unknown = (is_undefined & bins.suppressed).groupby(key).any()
    shares = (100 * (bins.patients * is_undefined).groupby(key).sum() / bins.patients.groupby(key).sum()).mask(unknown)
    lanes = [(name, [Dot(shares.get((name, own), np.nan), view.styles[own]) for own in datasets]) for name in variables]
    return Dots("Undefined entropy", "% of patients", lanes, include=(0, 100))


def cluster_shares(view: View, title: str, rows: pd.DataFrame) -> Dots:
    lanes = [
        (f"cluster {number}", [_share(view, row) for row in members.itertuples()])
        for number, members in rows.groupby("cluster")
    ]
    return Dots(title, "dataset's share of the cluster, %", lanes[:MOST_CLUSTERS], True, (35, 65), mark=50)


def _share(view: View, row: Any) -> Dot:
    share, low, high = (100 * getattr(row, name) for name in ("dataset_share", "share_min", "share_max"))
    return Dot(share, view.styles[row.dataset], low, high)


def cluster_figures(view: View) -> Iterator[Figure]:
    clusters = view.tables["clusters"]
    variables = view.worst_first(clusters.variable[clusters.dataset_share.notna()])
    for datasets in view.batches:
        rows = clusters[clusters.dataset.isin(datasets) & clusters.variable.isin(variables[:MOST_PANELS])]
        parts = dict(iter(rows.groupby("variable")))
        panels = [cluster_shares(view, variable_title(name), parts[name]) for name in variables if name in parts]
        if panels:
            caption = (
                "Each dataset is pooled with the real data and clustered by itself, so clusters with one number need "
                f"not be alike. {left_out(len(panels), len(variables), 'variables')}"
            )
            yield Figure(
                "Shares of the clusters; 50% is ideal", panels, view.legend(datasets), "clusters", rows, caption
            )
    with_centres = clusters[clusters.centre.notna() & clusters.dataset.isin(view.compared[:4])]
    for variable in [name for name in view.worst_first(with_centres.variable) if name != ALL][:2]:
        rows = with_centres[with_centres.variable == variable]
        centres = [_centres(view, str(dataset), members) for dataset, members in rows.groupby("dataset", sort=False)]
        caption = "Beside each centre are the cluster's number and the dataset's share of it."
        yield Figure(f"Cluster centres of {variable}", centres, [], "clusters", rows, caption)


def _centres(view: View, dataset: str, rows: pd.DataFrame) -> Lines:
    style = Style(view.styles[dataset].colour)
    curves = [
        Curve(
            np.arange(1, len(row.centre) + 1), np.asarray(row.centre, float), style, _centre_label(row.cluster, share)
        )
        for row, share in zip(rows.head(MOST_CLUSTERS).itertuples(), rows.dataset_share, strict=False)
    ]
    return Lines(f"real and {dataset}", "place in the trajectory", "scaled value", curves)


def _centre_label(cluster: int, share: float) -> str:
    return f"{cluster}: {share:.0%}" if np.isfinite(share) else str(cluster)


def dtw_figures(view: View) -> Iterator[Figure]:
    pairs = view.tables["dtw"]
    matrices = pairs.groupby(["variable", pairs.cohort.fillna(ALL), "dataset"]).indices
    cohorts = dict.fromkeys([ALL, *(cohort for _, cohort, _ in matrices)])
    for cohort in list(cohorts)[:MOST_MATRICES]:
        variables = view.worst_first(pd.Series([name for name, among, _ in matrices if among == cohort], dtype=object))
        for variable in variables[: MOST_MATRICES if cohort == ALL else 2]:
            keys = [key for name in (REAL, *view.others[:9]) if (key := (variable, cohort, name)) in matrices]
            grids = {key[2]: _matrix(pairs.iloc[matrices[key]]) for key in keys}
            darkest = float(np.nanquantile(np.concatenate([grid.ravel() for grid in grids.values()]), 0.99)) or 1
            panels = [Heatmap(f"real and {name}", grid, darkest, "rows: real patients") for name, grid in grids.items()]
            title = f"DTW distances: {variable_title(variable)}" + ("" if cohort == ALL else f", cohort {cohort}")
            yield Figure(title, panels, [], "dtw", pairs.iloc[:0], columns=5)


def _matrix(pairs: pd.DataFrame) -> np.ndarray:
    """Patients in order of their mean distance, which lets two matrices be compared by eye."""
    (rows, _), (columns, _) = pd.factorize(pairs.real_patient), pd.factorize(pairs.patient)
    grid = np.full((rows.max() + 1, columns.max() + 1), np.nan)
    grid[rows, columns] = pairs.distance
    return grid[np.argsort(np.nansum(grid, axis=1))][:, np.argsort(np.nansum(grid, axis=0))]
