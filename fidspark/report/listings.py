"""The report's tables, as rows of text."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fidspark.report.view import SERIES_METRICS, SUPPRESSED, WHERE, View, stratum
from fidspark.tables import ALL, COHORT, DIFFERS, MATCHES, MEAN, REAL, UNCLEAR

MOST_ROWS, MOST_FINDINGS = 600, 60
PAPER_METRICS = {
    "series": SERIES_METRICS,
    "clusters": ("cluster_balance",),
    "dtw": ("dtw_mean", "dtw_min", "dtw_max"),
    "entropy": ("sampen", "sampen_undefined", "sampen_pooled"),
    "trend": ("slope", "slope_scaled", "curvature", "slope_sign"),
}
NO_VALUE = "\N{EN DASH}"


class Cell(NamedTuple):
    text: str
    look: str = ""  # a CSS class
    detail: str = ""


class Listing(NamedTuple):
    title: str
    columns: Sequence[str]
    rows: list[list[Cell]]
    total: int  # rows before the cut


def number(value: Any, digits: int = 3) -> str:
    if pd.isna(value):
        return NO_VALUE
    if abs(value) >= 10**digits and np.isfinite(value):
        return f"{value:,.0f}"
    return f"{value:#.{digits}g}".rstrip(".") if value else "0"


def _numeric(value: Any, suppressed: bool = False, form: str = "") -> Cell:
    if suppressed:
        return Cell(SUPPRESSED, "number quiet")
    return Cell(format(value, form) if form and pd.notna(value) else number(value), "number")


def _text(value: Any) -> Cell:
    return Cell(value if isinstance(value, str) else "")


def _listing(title: str, columns: Sequence[str], rows: Iterable[list[Cell]], total: int) -> Iterator[Listing]:
    """The listing, if it has any rows."""
    if total:
        yield Listing(title, columns, list(rows), total)


def score_listings(view: View, metrics: Sequence[str]) -> Iterator[Listing]:
    scores = view.tables["scores"]
    scores = scores[scores.metric.isin(metrics)]
    overall = scores.covariate.isin([ALL, COHORT]) | scores.covariate.isna()
    yield from _scores(view, "Scores for all patients", scores[overall], metrics)
    yield from _scores(view, "Means over each covariate's levels", scores[scores.level == MEAN], metrics)
    yield from _scores(view, "Scores by level, worst first", scores[~overall & (scores.level != MEAN)], metrics)


def _scores(view: View, title: str, scores: pd.DataFrame, metrics: Sequence[str]) -> Iterator[Listing]:
    """A row for each dataset and place, under one for the real data where the metrics have a reference."""
    if scores.empty:
        return
    metrics = [metric for metric in metrics if (scores.metric == metric).any()]
    scores = scores.fillna(dict.fromkeys(WHERE, ALL))
    outside = (scores.value < scores.noise_low) | (scores.value > scores.noise_high)
    place = scores.groupby(WHERE, sort=False).ngroup()
    order = {name: at for at, name in enumerate([ALL, *view.variables])}
    ranked = scores.assign(
        outside=outside,
        place=place,
        urgency=-(outside & scores.dataset.isin(view.compared) & (scores.level != ALL)).groupby(place).transform("sum"),
        order=scores.variable.map(order),
    ).sort_values(["urgency", "order", "place"], kind="stable")
    kept = ranked[ranked.place.isin(ranked.place.unique()[: MOST_ROWS // (len(view.others) + 1)])]
    places: dict[tuple[str, str, str], dict[tuple[str, str], Any]] = {}
    for row in kept.itertuples():
        places.setdefault((row.variable, row.covariate, row.level), {})[row.dataset, row.metric] = row
    rows = []
    for (variable, covariate, level), found in places.items():
        references = {row.metric: row.reference for row in found.values() if pd.notna(row.reference)}
        is_telling = any(reference != 1 for reference in references.values())  # a similarity's reference is always 1
        lines = (
            [[Cell(REAL), *(Cell(number(references.get(metric)), "score") for metric in metrics)]] if is_telling else []
        )
        for dataset in (name for name in view.others if any((name, metric) in found for metric in metrics)):
            lines.append([Cell(dataset), *(_score(found.get((dataset, metric))) for metric in metrics)])
        heads = [Cell("All together" if variable == ALL else variable, "first"), Cell(stratum(covariate, level))]
        rows += [[*(heads if at == 0 else [Cell("")] * 2), *line] for at, line in enumerate(lines)]
    total = len(rows) + len(ranked[len(kept) :].drop_duplicates(["place", "dataset"]))
    yield from _listing(title, ["Variable", "Subgroup", "Dataset", *metrics], rows, total)


def _score(row: Any) -> Cell:
    if row is None or row.suppressed:
        return Cell(NO_VALUE if row is None else SUPPRESSED, "score quiet")
    band = f"{number(row.noise_low)} to {number(row.noise_high)}" if pd.notna(row.noise_low) else ""
    note = row.note if isinstance(row.note, str) and pd.isna(row.value) else ""
    text = ("\N{BLACK UP-POINTING TRIANGLE} " if row.outside else "") + number(row.value)
    blind = "\N{DAGGER}" if pd.notna(row.blind) and row.blind else ""
    return Cell(text + blind, "score outside" if row.outside else "score", note or band)


def other_score_listings(view: View) -> Iterator[Listing]:
    known = {metric for metrics in PAPER_METRICS.values() for metric in metrics}
    yield from score_listings(view, [name for name in view.tables["scores"].metric.unique() if name not in known])


def finding_listings(view: View) -> Iterator[Listing]:
    """For each check, whatever did not match, and why it did not apply where it did not."""
    found = view.findings[(view.findings.verdict != MATCHES) & ~view.findings.suppressed]
    found = found.sort_values("dataset", key=lambda names: ~names.isin(view.compared), kind="stable")
    for check in view.tables["findings"].check.unique():
        rows = found[found.check == check]
        counts = [f"{(rows.verdict == verdict).sum():,} {verdict}" for verdict in (DIFFERS, UNCLEAR)]
        columns = ["Dataset", "Verdict", "Finding", "Effect", "Tolerance", "Adjusted p"]
        lines = map(_finding, rows.head(MOST_FINDINGS).itertuples())
        yield from _listing(f"{check}: {', '.join(counts)}", columns, lines, len(rows))


def _finding(row: Any) -> list[Cell]:
    interval = f"{number(row.effect_low, 2)} to {number(row.effect_high, 2)}" if pd.notna(row.effect_high) else ""
    verdict = Cell(row.verdict, f"chip {row.verdict}") if isinstance(row.verdict, str) else Cell("not judged", "quiet")
    effect = Cell(number(row.effect, 2), "number", interval)
    p = Cell("<0.001", "number") if row.p_adjusted < 0.001 else _numeric(row.p_adjusted, form=".3f")
    return [Cell(row.dataset), verdict, _text(row.summary), effect, _numeric(row.tolerance, form="g"), p]


def change_listings(view: View) -> Iterator[Listing]:
    changes = view.tables["changes"]
    for change, title in (("new", "New"), ("worse", "Worse"), ("fixed", "Fixed")):
        rows = changes[changes.change == change]
        lines = (
            [
                Cell(row.dataset),
                Cell(row.check),
                _text(row.summary),
                _numeric(row.previous_effect),
                _numeric(row.effect),
            ]
            for row in rows.head(MOST_FINDINGS).itertuples()
        )
        yield from _listing(title, ["Dataset", "Check", "Finding", "Effect before", "Effect now"], lines, len(rows))


def ranking_listings(view: View) -> Iterator[Listing]:
    aspects = ["series", "groupings", "dynamics", "predictability", "direction"]
    rows = view.datasets[view.datasets[aspects].notna().any(axis=1)]
    lines = (
        [
            Cell(row.dataset),
            _numeric(row.rank, form=".0f"),
            *(_numeric(getattr(row, name), form=".2f") for name in aspects),
        ]
        for row in rows.itertuples()
    )
    title = "What the ranking rests on: each aspect's effect in tolerances, where lower is better"
    yield from _listing(title, ["Dataset", "Rank", *aspects], lines, len(rows))


def cluster_listings(view: View) -> Iterator[Listing]:
    silhouettes = view.tables["silhouettes"]
    ks = sorted(silhouettes.k.unique())
    cells = {
        (row.variable, row.k): _numeric(row.silhouette, form=".2f")._replace(
            look="number chosen" if row.chosen else "number"
        )
        for row in silhouettes.itertuples()
    }
    variables = view.worst_first(silhouettes.variable)
    lines = ([Cell(name), *(cells.get((name, k), _numeric(None)) for k in ks)] for name in variables)
    title = "Silhouettes on the real data; the chosen k is in bold"
    yield from _listing(title, ["Variable", *(f"k = {k}" for k in ks)], lines, len(variables))

    clusters = view.tables["clusters"]
    lines = (
        [
            *map(Cell, (row.variable, row.dataset)),
            _numeric(row.cluster, form="d"),
            *(_numeric(size, row.suppressed, ",.0f") for size in (row.n_real, row.n_dataset)),
            *(_numeric(share, row.suppressed, ".1%") for share in (row.real_share, row.dataset_share, row.share_sd)),
        ]
        for row in clusters.head(MOST_ROWS).itertuples()
    )
    columns = [
        "Variable",
        "Dataset",
        "Cluster",
        "Real patients",
        "Its patients",
        "Real share",
        "Its share",
        "SD of repeats",
    ]
    yield from _listing("Cluster sizes and shares", columns, lines, len(clusters))


def data_listings(view: View) -> Iterator[Listing]:
    quality = view.tables["quality"]
    lines = (
        [
            *map(_text, (row.dataset, row.column, row.problem)),
            *(_numeric(count, row.suppressed, ",.0f") for count in (row.count, row.patients)),
        ]
        for row in quality.head(MOST_ROWS).itertuples()
    )
    yield from _listing("What was set aside", ["Dataset", "Column", "Why", "Count", "Patients"], lines, len(quality))

    levels, datasets = view.tables["levels"].query("covariate != @ALL"), [REAL, *view.others]
    sizes = {
        (row.covariate, row.level, row.dataset): _numeric(row.patients, row.suppressed, ",.0f")
        for row in levels.itertuples()
    }
    strata = list(dict.fromkeys(key[:2] for key in sizes))
    lines = (
        [*map(Cell, pair), *(sizes.get((*pair, name), _numeric(0)) for name in datasets)] for pair in strata[:MOST_ROWS]
    )
    yield from _listing("Patients in each level", ["Covariate", "Level", *datasets], lines, len(strata))
