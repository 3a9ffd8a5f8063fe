"""The papers' metrics in one pandas script. Arguments: REAL SYNTHETIC OUT TIMES."""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from fidspark.demo.clinic import VARIABLES
from scripts.bench.peers.clock import Clock
from scripts.bench.peers.patient import MEASURES, measures
from scripts.bench.peers.samples import DTW_SAMPLE, Clusters, compare_samples, stacked
from scripts.bench.peers.scores import AGE_BINS, AGE_LEVELS, COVARIATES, scores


def main(real: str, synthetic: str, out: Path, times: float) -> None:
    out.mkdir()
    clock = Clock()

    def read(filters: list | None) -> dict[str, pd.DataFrame]:
        return {name: _read(name, path, filters) for name, path in {"real": real, "synthetic": synthetic}.items()}

    token = [("patient", "<", 50)]
    datasets = clock.scaled("read and sort", times, read, token, None)
    rng = np.random.default_rng(0)
    clusters = compare_samples([rng.permutation(stacked(events))[:DTW_SAMPLE] for events in datasets.values()], clock)

    def measure(datasets: dict[str, pd.DataFrame]) -> None:
        patients = pd.concat(_patients(events, clusters) for events in datasets.values())
        patients.to_parquet(out / "patients.parquet")
        series = pd.concat(_by_level(events, _series, "month") for events in datasets.values())
        scores(series, _by_level(patients, lambda groups: groups[MEASURES].mean())).to_parquet(out / "scores.parquet")

    clock.scaled("series, entropy, trends, assignment, writing", times, measure, read(token), datasets)
    clock.write(out)


def _read(name: str, path: str, filters: list | None) -> pd.DataFrame:
    events = pd.read_parquet(path, filters=filters, read_dictionary=["sex", "region"]).sort_values(["patient", "month"])
    events["age"] = pd.cut(events["age"], AGE_BINS, right=False, labels=AGE_LEVELS)
    for column, constant in {"dataset": name, "(all)": "(all)"}.items():
        events[column] = pd.Categorical.from_codes(np.zeros(len(events), int), [constant])
    return events


def _patients(events: pd.DataFrame, clusters: Clusters) -> pd.DataFrame:
    # Splitting arrays is several times quicker than iterating over a groupby.
    starts = np.flatnonzero(events["patient"].diff() != 0)
    months, values = (np.split(events[columns].to_numpy(float), starts[1:]) for columns in ("month", VARIABLES))
    patients = events.iloc[starts][["dataset", "patient", *COVARIATES]].reset_index(drop=True)
    measured = pd.DataFrame(list(map(measures, months, values)), columns=MEASURES)
    return patients.join(measured).assign(**clusters.assign(stacked(events)))


def _series(groups: "pd.api.typing.DataFrameGroupBy") -> pd.DataFrame:
    return groups[VARIABLES].mean().assign(patients=groups.size())


def _by_level(frame: pd.DataFrame, aggregate: Callable, *keys: str) -> pd.DataFrame:
    return pd.concat(
        aggregate(frame.groupby(["dataset", covariate, *keys], observed=True))
        .reset_index()
        .rename(columns={covariate: "level"})
        .assign(covariate=covariate)
        for covariate in COVARIATES
    )


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]), float(sys.argv[4]))
