"""The reference work, by fidspark, by Spark doing next to nothing, and by two scripts that a user would write."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from scripts.bench import process
from scripts.bench.data import Store, two_sides
from scripts.markdown import show

PEERS = {"pandas": "pandas + antropy + tslearn", "spark": "Spark `applyInPandas` + antropy + tslearn"}
AGREEMENT = 1e-7
_SCORE = ["metric", "variable", "covariate", "level"]


def reference(store: Store, patients: int, fraction: int, peers: list[str]) -> None:
    """fidspark beside Spark's floor, a pandas script and applyInPandas."""
    fraction = min(fraction, patients)
    # This comes first because it also compiles the kernels, which only a machine's first audit does.
    _, checked = _papers_metrics(store, fraction)
    outs = {peer: store.out(f"peer-{peer}") for peer in peers}

    def rows() -> Iterator[dict[str, str]]:
        config, out = store.config("default", two_sides(store.clinics(patients))), store.out("default")
        floor = process.run(process.program("floor", config), store.out("floor")).seconds
        papers, _ = _papers_metrics(store, patients)

        def row(name: str, seconds: float) -> dict[str, str]:
            ratios = {"x floor": f"{seconds / floor:.2f}", "x fidspark's papers' metrics": f"{seconds / papers:.2f}"}
            return {"Program": name, "Seconds": f"{seconds:,.1f}", **ratios}

        yield row("The floor", floor)
        yield row("fidspark, the papers' metrics", papers)
        yield row("fidspark, the default audit and reports", process.run(process.audit(config, out), out).seconds)
        for peer, folder in outs.items():
            sources = map(store.clinics(fraction), (0, 1))
            command = process.module(f"scripts.bench.peers.with_{peer}", *sources, folder, str(patients / fraction))
            took = process.run(command, folder).seconds
            added = sum(stage["added"] for stage in _stages(folder))
            yield row(f"{PEERS[peer]} (scaled from a run of {took:.0f} s)", took + added)

    note = (
        f"{patients:,} patients a side, 10 visits, 7 variables and 3 covariates, in shuffled Parquet; whole processes. "
        "The floor starts Spark, reads, shuffles by patient, sorts, and hands Arrow batches to a UDF that does nothing."
    )
    show("The reference work", note, rows())
    if peers:
        _show_stages(outs, fraction)
        _require_agreement(outs, checked, fraction)


def _papers_metrics(store: Store, patients: int) -> tuple[float, Path]:
    name = f"papers-{patients}"
    config, out = store.config(name, two_sides(store.clinics(patients), checks=[])), store.out(name)
    return process.run(process.audit(config, out, "--no-report"), out).seconds, out


def _stages(folder: Path) -> list[dict]:
    return json.loads((folder / "stages.json").read_text())


def _show_stages(outs: dict[str, Path], fraction: int) -> None:
    note = (
        f"The peers ran on {fraction:,} patients a side. Starting, importing, compiling and each stage's fixed cost "
        "count once; only these times are multiplied."
    )
    rows = (
        {"Peer": peer, "Stage": stage["name"], "Seconds": f"{stage['seconds']:.2f}", "Times": f"{stage['times']:g}"}
        for peer, folder in outs.items()
        for stage in _stages(folder)
    )
    show("How the peers were scaled", note, rows)


def _require_agreement(outs: dict[str, Path], checked: Path, fraction: int) -> None:
    ours = pd.read_parquet(checked / "internal" / "scores.parquet")
    rows: list[dict] = [
        {"Peer": peer, "Metric": metric, "Scores": len(gaps), "Largest difference": float(f"{gaps.max():.1e}")}
        for peer, folder in outs.items()
        for metric, gaps in _differences(pd.read_parquet(folder / "scores.parquet"), ours)
    ]
    show("Agreement", f"Each peer's scores against fidspark's, on those {fraction:,} patients a side.", rows)
    if any(row["Largest difference"] > AGREEMENT for row in rows):
        raise process.Failed("The peers and fidspark disagree, so the times above do not compare the same work.")


def _differences(theirs: pd.DataFrame, ours: pd.DataFrame) -> Iterator[tuple[str, pd.Series]]:
    """A score that only one side defines is infinitely far off."""
    both = theirs.merge(ours[[*_SCORE, "value"]], on=_SCORE, how="left", suffixes=("", "_ours"))
    gaps = (both["value"] - both["value_ours"]).abs().fillna(np.inf)
    yield from gaps.mask(both["value"].isna() & both["value_ours"].isna(), 0).groupby(both["metric"])
