"""An audit as the report sees it: whole tables, and what comes first."""

from functools import cached_property
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from fidspark.report.charts.shapes import INK, Marker, Style
from fidspark.tables import ALL, DIFFERS, MATCHES, REAL, SCHEMAS, UNCLEAR, Tables, table

WHERE = ["variable", "covariate", "level"]
PROPORTIONS = ("binary", "flag", "share")
SERIES_METRICS = ("rmse", "pearson", "ds", "sts", "coverage")
SUPPRESSED = "[suppressed]"
MOST_LINES = 5  # datasets in one chart, beside the real one

_ROLES = {REAL: 0, "synthetic": 1, "holdout": 2, "baseline": 3}
_URGENCY = {DIFFERS: 0, UNCLEAR: 1, MATCHES: 3}  # a suppressed verdict is 2, and none at all is 4
# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#b8860b")
_DASHES = ((), (6, 3), (2, 2.5), (8, 2.5, 2, 2.5), (11, 4))
_MARKERS: tuple[Marker, ...] = ("square", "triangle", "diamond", "wedge", "circle")


def complete(tables: Tables) -> Tables:
    """Every table with every column, so that nothing downstream asks what is there."""
    whole = {}
    for name, schema in SCHEMAS.items():
        rows = tables[name] if name in tables else table(name, [])
        absent = {column: np.nan for column in schema.names if column not in rows}
        marks = rows.suppressed.astype(bool) if "suppressed" in rows else False
        whole[name] = rows.assign(**absent, suppressed=marks).reset_index(drop=True)
    return whole


def min_patients(about: dict[str, Any]) -> int:
    return int(about.get("config", {}).get("min_patients", 1))


def stratum(covariate: str | None, level: str | None) -> str:
    return "All patients" if covariate in (ALL, None) else f"{covariate}: {level}"


class View:
    def __init__(self, tables: Tables, about: dict[str, Any]) -> None:
        self.tables, self.about = complete(tables), about
        datasets = self.tables["datasets"]
        self.datasets = datasets.assign(order=datasets.role.map(_ROLES)).sort_values(["order", "rank"], kind="stable")
        self.others: list[str] = [name for name in self.datasets.dataset if name != REAL]
        self.baselines: list[str] = list(datasets.dataset[datasets.role == "baseline"])
        self.compared = [name for name in self.others if name not in self.baselines] or self.others
        looks = [Style(*look) for look in zip(_COLOURS, _DASHES, _MARKERS, strict=True)]
        self.styles = {REAL: Style(INK, width=2)}
        for batch in self.batches:
            self.styles.update(zip(batch, cycle(looks)))
        self._variables = {row.variable: row for row in self.tables["variables"].itertuples()}

    @cached_property
    def batches(self) -> list[list[str]]:
        """The datasets that share a chart. Baselines are apart, because their faults would flatten everything else."""
        groups = self.compared, [name for name in self.others if name not in self.compared]
        return [group[at : at + MOST_LINES] for group in groups for at in range(0, len(group), MOST_LINES)]

    @cached_property
    def findings(self) -> pd.DataFrame:
        """Worst first. `times` is the effect as a multiple of its tolerance."""
        rows = self.tables["findings"]
        urgency = rows.verdict.map(_URGENCY).astype(float).fillna(4).mask(rows.suppressed, 2)
        rows = rows.assign(urgency=urgency, times=rows.effect / rows.tolerance, headline=rows.headline.eq(True))
        return rows.sort_values(
            ["urgency", "headline", "cause", "times"], ascending=[True, False, True, False], kind="stable"
        )

    @cached_property
    def variables(self) -> list[str]:
        """Those that differ first, and otherwise in the user's order."""
        found = self.findings
        differing = found.variable[(found.verdict == DIFFERS) & found.dataset.isin(self.compared)]
        return [name for name in dict.fromkeys([*differing, *self._variables]) if name in self._variables]

    def worst_first(self, variables: pd.Series) -> list[str]:
        present = set(variables)
        return [name for name in (ALL, *self.variables) if name in present]

    @cached_property
    def headlines(self) -> pd.DataFrame:
        """The findings of the first screen."""
        found = self.findings
        rows = found[found.headline & (found.verdict == DIFFERS) & found.dataset.isin(self.compared)]
        rows = rows.groupby("dataset").head(4 if len(self.compared) < 3 else 3 if len(self.compared) < 6 else 1)
        return rows.sort_values("dataset", key=lambda names: names.map(self.others.index), kind="stable")

    def likewise(self, headline: Any) -> str:
        """What to add to a headline, so that a fault in every variable does not read as a fault in one."""
        found = self.findings[self.findings.verdict == DIFFERS]
        for column in ("dataset", "cause", "check", "measure"):
            found = found[found[column] == getattr(headline, column)]
        others = len(set(found.variable) - {headline.variable, ALL})
        return f"; likewise {others} other variable{'s' * (others > 1)}" if others else ""

    def overall_sd(self, variable: str) -> float:
        return float(getattr(self._variables.get(variable), "sd", np.nan))

    def is_proportion(self, variable: str) -> bool:
        return getattr(self._variables.get(variable), "kind", None) in PROPORTIONS

    def unit(self, variable: str) -> str:
        unit = getattr(self._variables.get(variable), "unit", None)
        return unit if isinstance(unit, str) else ""

    def time(self, key: str) -> str:
        return str(self.about.get("time", {}).get(key) or "step")

    def legend(self, datasets: list[str]) -> list[tuple[str, Style | str]]:
        return [(name, self.styles[name]) for name in datasets]
