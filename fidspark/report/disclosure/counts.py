"""The other tables of counts: histograms, clusters and what was set aside."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from fidspark.report.disclosure.digits import significant
from fidspark.report.disclosure.names import Names
from fidspark.report.disclosure.pooling import hide_in_list
from fidspark.report.policy import Policy
from fidspark.report.view import WHERE
from fidspark.tables import ALL, REAL, Tables

HISTOGRAMS = ("sampen", "slope", "curvature")
HISTOGRAM = ["dataset", "metric", *WHERE]


def release_distributions(tables: Tables, names: Names, policy: Policy) -> pd.DataFrame:
    """The whole population's histograms, with thin bins joined to their neighbours and both ends left open."""
    rows = tables["distributions"]
    rows = rows[rows.metric.isin(HISTOGRAMS) & (rows.covariate == ALL) & names.cover(rows)]
    totals = tables["datasets"].set_index("dataset").patients.fillna(0)
    released = []
    for (metric, variable), histograms in rows.groupby(["metric", "variable"], sort=False):
        undefined = histograms.low.isna() & histograms.high.isna()
        bins = histograms[~undefined].assign(high=histograms.high.fillna(np.inf))
        counts = bins.groupby(["high", "dataset"]).patients.sum().unstack(fill_value=0)
        counts = counts.reindex(columns=histograms.dataset.unique(), fill_value=0)
        without_value = histograms[undefined].groupby("dataset").patients.sum()
        # Any dataset may hold the real patients, so none is cut where the real data cannot be.
        fine = np.arange(1, len(counts) + 1)
        real_cuts = _cuts(counts[REAL].to_numpy(), fine, policy) if REAL in counts else fine[:0]
        for dataset, column in counts.items():
            cuts = _cuts(column.to_numpy(), real_cuts, policy)
            edges = significant(counts.index[cuts - 1], 3)
            defined = [part.sum() for part in np.split(column.to_numpy(), cuts)]
            patients = _hide_small([*defined, without_value.get(dataset, 0)], totals[dataset], policy)
            for low, high, count in _histogram_rows(edges, patients):
                released.append((dataset, metric, variable, ALL, ALL, low, high, count))
    table = pd.DataFrame(released, columns=[*HISTOGRAM, "low", "high", "patients"])
    table = table.astype(dict.fromkeys(["low", "high", "patients"], float))
    return table.assign(suppressed=table.patients.isna())


def _cuts(counts: np.ndarray, allowed: np.ndarray, policy: Policy) -> np.ndarray:
    """Where to cut a row of bins so that every piece reaches the threshold. A cut at i falls before bin i."""
    below, cuts, taken = np.append(0, np.cumsum(counts)), [], 0
    for cut in allowed:
        if min(below[cut] - taken, below[-1] - below[cut]) >= policy.threshold:
            cuts.append(cut)
            taken = below[cut]
    return np.array(cuts, int)


def _histogram_rows(edges: np.ndarray, patients: np.ndarray) -> Iterator[tuple[float, float, float]]:
    if len(edges):  # one bin that is open at both ends would read as the undefined patients
        yield from zip([np.nan, *edges], [*edges, np.nan], patients[:-1], strict=True)
    yield np.nan, np.nan, patients[-1]


def _hide_small(patients: list[int] | np.ndarray, total: float, policy: Policy) -> np.ndarray:
    """Parts of a total, rounded, and NaN where hidden. The patients in no part count as a hidden part."""
    counts = np.append(patients, max(total - np.sum(patients), 0))
    hidden = hide_in_list(counts, np.append(np.zeros(len(patients), bool), policy.is_small(counts[-1])), policy)
    return np.where(hidden | ~policy.allows(counts), np.nan, policy.rounded(counts))[:-1]


def release_clusters(tables: Tables, names: Names, policy: Policy) -> pd.DataFrame:
    """Sizes and shares. A centre is left out, because a small cluster's centre is close to a trajectory."""
    rows = tables["clusters"]
    rows = rows[names.cover(rows)].reset_index(drop=True)
    totals = tables["datasets"].set_index("dataset").patients.fillna(0)
    sizes, portions = np.full((2, len(rows), 2), np.nan)
    for (dataset, _), at in rows.groupby(["dataset", "variable"]).indices.items():
        counts = rows.loc[at, ["n_real", "n_dataset"]].fillna(0).to_numpy(float)
        sizes[at, 0] = _hide_small(counts[:, 0], totals[REAL], policy)
        sizes[at, 1] = _hide_small(counts[:, 1], totals[dataset], policy)
        portions[at] = sizes[at] / np.maximum(policy.rounded(counts.sum(axis=0)), 1)
    suppressed = np.isnan(sizes).any(axis=1)
    # The two sides are hidden together, since a dataset that copies patients would stand in for the real one.
    sizes[suppressed] = np.nan
    shares = np.round(portions / np.maximum(portions.sum(axis=1, keepdims=True), 1e-12), 3)
    return rows[["dataset", "variable", "cluster"]].assign(
        n_real=sizes[:, 0],
        n_dataset=sizes[:, 1],
        real_share=shares[:, 0],
        dataset_share=shares[:, 1],
        suppressed=suppressed,
    )


def release_silhouettes(tables: Tables, names: Names, policy: Policy) -> pd.DataFrame:
    rows = tables["silhouettes"]
    rows = rows[names.cover(rows) & (rows.patients >= policy.threshold)]
    sizes = policy.rounded(rows.patients)
    return rows[["variable", "k", "chosen"]].assign(silhouette=rows.silhouette.round(2), patients=sizes)


def release_quality(tables: Tables, names: Names, policy: Policy) -> pd.DataFrame:
    """Many rows can be one patient's, so a count of rows is shown only where the patients behind it are known."""
    rows = tables["quality"]
    rows = rows[~rows.column.isin(names.rare_variables)]
    others = tables["datasets"].set_index("dataset").patients.reindex(rows.dataset).to_numpy() - rows.patients
    shown = (rows.patients >= policy.threshold) & (rows["count"] >= policy.threshold) & ~policy.is_small(others)
    counts = {name: np.where(shown, policy.rounded(rows[name]), np.nan) for name in ("count", "patients")}
    return rows[["dataset", "column", "problem"]].assign(**counts, suppressed=~shown)
