"""Covariate series, real against the other datasets, with the noise band."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from fidspark.report.charts.panels import Curve, Legend, Lines
from fidspark.report.charts.shapes import BAND
from fidspark.report.figures.figure import Figure, left_out
from fidspark.report.view import WHERE, View, min_patients, stratum
from fidspark.tables import ALL, DIFFERS, REAL

MOST_VARIABLES, MOST_PANELS = 12, 12
Place = tuple[str, ...]  # variable, covariate and level


class SeriesPanels:
    def __init__(self, view: View) -> None:
        self.view, self.series = view, view.tables["series"]
        self._rows = self.series.groupby(["dataset", *WHERE], sort=False).indices
        scored = self.series.patients >= min_patients(view.about)
        self._columns = {name: self.series[name].where(scored).to_numpy(float) for name in ("value", "sd", "patients")}
        self._step = self.series.step.to_numpy()
        labelled = self.series.dropna(subset="time").drop_duplicates("step").sort_values("step")
        self.times = dict(zip(labelled.step, labelled.time, strict=True))

    def rows(self, datasets: list[str], places: list[Place]) -> pd.DataFrame:
        found = [self._rows.get((dataset, *place), []) for dataset in (REAL, *datasets) for place in places]
        return self.series.iloc[np.concatenate([[], *found]).astype(int)]

    def has_points(self, datasets: list[str], place: Place) -> bool:
        found = (self._rows.get((dataset, *place), []) for dataset in (REAL, *datasets))
        return any(np.isfinite(self._columns["value"][rows]).any() for rows in found)

    def panel(self, datasets: list[str], place: Place, column: str = "value") -> Lines:
        """The band is that of the first dataset. `column` is the mean, the SD or the patients."""
        variable, covariate, level = place
        rows = {name: self._rows.get((name, *place), np.empty(0, int)) for name in (REAL, *datasets)}
        steps = np.unique(self._step[np.concatenate(list(rows.values()))])

        def along_steps(dataset: str, name: str) -> np.ndarray:
            values = np.full(len(steps), np.nan)
            values[np.searchsorted(steps, self._step[rows[dataset]])] = self._columns[name][rows[dataset]]
            return values

        percent = self.view.is_proportion(variable)
        factor = 100 if percent and column != "patients" else 1
        curves = [Curve(steps, factor * along_steps(name, column), self.view.styles[name]) for name in rows]
        band = None
        if column == "value":
            sizes = 1 / along_steps(REAL, "patients") + 1 / along_steps(datasets[0], "patients")
            sd = np.nan_to_num(along_steps(REAL, "sd"), nan=self.view.overall_sd(variable))  # a released mean has none
            reach = 1.96 * factor * sd * np.sqrt(sizes)
            band = np.array([steps, curves[0].y - reach, curves[0].y + reach])
            band[1:] = band[1:].clip(0, 100) if percent else band[1:]
        label = ", ".join(filter(None, ["mean" if column == "value" else "SD", self.view.unit(variable)]))
        label = "patients with a value" if column == "patients" else "% of patients" if percent else label
        return Lines(stratum(covariate, level), self.view.time("axis"), label, curves, band, self.times)

    def legend(self, datasets: list[str]) -> Legend:
        sized = f", at the size of {datasets[0]}" if len(datasets) > 1 else ""
        return [*self.view.legend([REAL, *datasets]), (f"95% noise band{sized}", BAND)]


def series_figures(panels: SeriesPanels) -> Iterator[Figure]:
    view = panels.view
    strata = [(ALL, ALL), *view.tables["levels"][["covariate", "level"]].itertuples(index=False, name=None)]
    strata = list(dict.fromkeys(strata))
    differing = view.findings[(view.findings.verdict == DIFFERS) & view.findings.check.isin(["series", "spread"])]
    most_panels = MOST_PANELS * (2 if len(view.variables) <= 4 else 1)
    for number, datasets in enumerate(view.batches):
        variables = [name for name in view.variables if panels.has_points(datasets, (name, ALL, ALL))]
        if number and len(variables) > 2:
            yield _whole_population(panels, datasets, variables)
            continue
        for variable in variables[:MOST_VARIABLES]:
            places = [place for place in ((variable, *pair) for pair in strata) if panels.has_points(datasets, place)]
            own = differing[(differing.variable == variable) & differing.dataset.isin(datasets)]
            ranked = dict.fromkeys([places[0], *own[WHERE].itertuples(index=False, name=None), *places])
            worst = [place for place in ranked if place in places][:most_panels]
            drawn = [place for place in places if place in worst]
            yield Figure(
                f"{variable}, by subgroup" if len(drawn) > 1 else variable,
                [panels.panel(datasets, place) for place in drawn],
                panels.legend(datasets),
                "series",
                panels.rows(datasets, drawn),
                left_out(len(drawn), len(places), "subgroups"),
            )
        if variables[MOST_VARIABLES:]:
            yield _whole_population(panels, datasets, variables[MOST_VARIABLES:])


def _whole_population(panels: SeriesPanels, datasets: list[str], variables: list[str]) -> Figure:
    places: list[Place] = [(variable, ALL, ALL) for variable in variables[:MOST_PANELS]]
    lines = [panels.panel(datasets, place) for place in places]
    for panel, variable in zip(lines, variables, strict=False):
        panel.title = variable
    caption = left_out(len(places), len(variables), "variables")
    return Figure("All patients", lines, panels.legend(datasets), "series", panels.rows(datasets, places), caption)
