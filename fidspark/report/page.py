"""The report as one HTML page."""

from collections.abc import Callable
from functools import cache
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from fidspark.report import listings
from fidspark.report.charts.svg import to_svg
from fidspark.report.figures import trajectories
from fidspark.report.figures.evidence import finding_figure
from fidspark.report.figures.figure import Figure
from fidspark.report.figures.scores import score_figures
from fidspark.report.figures.series import SeriesPanels, series_figures
from fidspark.report.grid import grids
from fidspark.report.policy import Policy
from fidspark.report.view import SUPPRESSED, View
from fidspark.tables import DIFFERS, MATCHES, REAL, Tables


def internal_report(tables: Tables, about: dict[str, Any]) -> str:
    """The complete report, which stays in the secure environment."""
    view = View(tables, about)
    return page(view, lambda figure: to_svg(figure.draw(), figure.title), has_previous="changes" in tables)


def first_screen(tables: Tables, about: dict[str, Any]) -> str:
    """The verdicts and the worst findings, as a fragment whose styles touch nothing around it."""
    return render("fragment.html", **_overview(View(tables, about)), pictures=None, policy=None)


def page(
    view: View, picture: Callable[[Figure], Markup], policy: Policy | None = None, has_previous: bool = False
) -> str:
    """`picture` turns a figure into HTML. `policy` is the one that the view's tables passed, if any."""
    series = SeriesPanels(view)
    evidence = {row.Index: finding_figure(series, row) for row in view.headlines.itertuples()}
    figures = {
        "series": series_figures(series),
        "scores": score_figures(view),
        "clusters": trajectories.cluster_figures(view),
        "dtw": trajectories.dtw_figures(view),
        "entropy": trajectories.distribution_figures(view, "sampen", "Sample entropy of each patient"),
        "trend": trajectories.distribution_figures(view, "slope", "Slope of each patient"),
    }
    return render(
        "report.html",
        **_overview(view),
        policy=policy,
        picture=picture,
        pictures={key: figure for key, figure in evidence.items() if figure},
        figures={name: list(made) for name, made in figures.items()},
        grids=list(grids(view)),
        changes=list(listings.change_listings(view)) if has_previous else None,
        ranking=list(listings.ranking_listings(view)),
        scores={name: list(listings.score_listings(view, metrics)) for name, metrics in listings.PAPER_METRICS.items()},
        other_scores=list(listings.other_score_listings(view)),
        clusters=list(listings.cluster_listings(view)),
        findings=list(listings.finding_listings(view)),
        data=list(listings.data_listings(view)),
    )


def _overview(view: View) -> dict[str, Any]:
    datasets = view.datasets.astype(object).where(view.datasets.notna(), None).to_dict("records")
    causes = view.findings[view.findings.headline & (view.findings.verdict == DIFFERS)].dataset.value_counts()
    for dataset in datasets:
        dataset["findings"] = list(view.headlines[view.headlines.dataset == dataset["dataset"]].itertuples())
        dataset["more"] = causes.get(dataset["dataset"], 0) - len(dataset["findings"])
    return {
        "view": view,
        "answer": _answer(view.datasets[view.datasets.role == "synthetic"]),
        "real": next((dataset for dataset in datasets if dataset["dataset"] == REAL), None),
        "compared": [dataset for dataset in datasets if dataset["dataset"] in view.compared],
        "baselines": [dataset for dataset in datasets if dataset["dataset"] not in (REAL, *view.compared)],
    }


def _answer(synthetic: pd.DataFrame) -> str:
    judged = synthetic[synthetic.verdict.notna()]
    if judged.empty:
        return "Scores against the real data"
    if len(judged) == 1:
        name, verdict = judged.dataset.iloc[0], judged.verdict.iloc[0]
        sentences = {MATCHES: f"{name} matches the real data", DIFFERS: f"{name} differs from the real data"}
        return sentences.get(verdict, f"It is unclear whether {name} matches the real data")
    total, matching, differing = len(judged), (judged.verdict == MATCHES).sum(), (judged.verdict == DIFFERS).sum()
    if matching:
        return f"{matching} of {total} synthetic datasets {'matches' if matching == 1 else 'match'} the real data"
    if differing:
        return (
            f"{differing} of {total} synthetic datasets {'differs' if differing == 1 else 'differ'} from the real data"
        )
    return f"It is unclear whether the {total} synthetic datasets match the real data"


def render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(values)


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("fidspark.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["SUPPRESSED"] = SUPPRESSED
    return environment
