"""A chart with its words and the rows that it was drawn from."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from fidspark.report.charts.panels import Legend, Panel, sheet
from fidspark.report.charts.shapes import Drawing


@dataclass
class Figure:
    title: str
    panels: Sequence[Panel]
    legend: Legend
    table: str  # the name of the table that `rows` come from
    rows: pd.DataFrame
    caption: str = ""
    columns: int = 4

    def draw(self) -> Drawing:
        return sheet(self.title, self.panels, self.legend, self.columns)


def left_out(drawn: int, total: int, things: str) -> str:
    return f"The worst {drawn} of {total} {things} are drawn." if drawn < total else ""
