"""The four series scores of Bhanot et al., by dataset."""

from collections.abc import Iterator

from fidspark.report.charts.panels import Dot, Dots
from fidspark.report.charts.shapes import BAND
from fidspark.report.figures.figure import Figure, left_out
from fidspark.report.view import View
from fidspark.tables import ALL, MEAN

MOST_ROWS = 10
TITLES = {
    "rmse": "Distance (rmse)",
    "pearson": "Correlation (pearson)",
    "ds": "Direction (ds)",
    "sts": "Shape (sts)",
}


def score_figures(view: View) -> Iterator[Figure]:
    """Whole-population scores and, where there is room, the paper's means over each covariate's levels."""
    scores = view.tables["scores"]
    scores = scores[scores.metric.isin(TITLES) & scores.level.isin([ALL, MEAN])]
    if len(scores.drop_duplicates(["variable", "covariate"])) > MOST_ROWS:
        scores = scores[scores.level == ALL]
    variables = view.worst_first(scores.variable[scores.value.notna()])
    scores = scores[scores.variable.isin(variables[:MOST_ROWS])]
    places = [(name, by) for name in variables for by in scores.covariate[scores.variable == name].unique()]
    for datasets in view.batches if places else ():
        rows = scores[scores.dataset.isin(datasets)]
        dots = {
            (row.metric, row.variable, row.covariate, row.dataset): Dot(
                row.value, view.styles[row.dataset], row.noise_low, row.noise_high
            )
            for row in rows.itertuples()
        }
        panels = []
        for metric, title in TITLES.items():
            lanes = [
                (
                    variable if by == ALL else f"by {by}",
                    [dots[key] for name in datasets if (key := (metric, variable, by, name)) in dots],
                )
                for variable, by in places
            ]
            panels.append(Dots(title, "score; 1 is identical", lanes, include=(0, 1)))
        legend = [*view.legend(datasets), ("where a faithful dataset would score", BAND)]
        caption = left_out(min(len(variables), MOST_ROWS), len(variables), "variables")
        yield Figure("The four scores", panels, legend, "scores", rows, caption)
