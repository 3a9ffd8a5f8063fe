"""The three kinds of panel, and the sheet that packs them under a title and a legend."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from fidspark.report.charts.axes import Scale
from fidspark.report.charts.shapes import (
    BAND,
    CHARACTER_WIDTH,
    FOCUS,
    MUTED,
    RAMP,
    RULE,
    Area,
    Drawing,
    Raster,
    Style,
    Text,
    fitted,
)

WIDTH, GUTTER = 1040, 22
GRID, AXIS = Style(RULE, width=1), Style(MUTED, width=1)
MOST_POINTS = 240  # of a line, which is about one for each pixel of a panel


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float


class Curve(NamedTuple):
    x: np.ndarray
    y: np.ndarray  # NaN breaks the line
    style: Style
    label: str = ""  # written at its end


@dataclass
class Lines:
    title: str
    x_label: str
    y_label: str
    curves: list[Curve]
    band: np.ndarray | None = None  # rows of x, low and high
    x_names: Mapping[int, str] | None = None
    focus: tuple[float, float] | None = None
    include: Sequence[float] = ()
    empty: str = "Too few patients"
    height: int = 200

    def draw(self, drawing: Drawing, box: Box) -> None:
        drawing.shapes.append(Text(box.left, box.top + 4, fitted(self.y_label, box.right - box.left, 10), size=10))
        labelled = sorted((curve for curve in self.curves if curve.label and len(curve.y)), key=lambda c: -c.y[-1])
        plot = Box(box.left + 40, box.top + 16, box.right - (44 if labelled else 8), box.bottom - 48)
        if not any(np.isfinite(curve.y).any() for curve in self.curves):
            drawing.shapes.append(Text((plot.left + plot.right) / 2, plot.top + 40, self.empty, "middle"))
            return
        band = np.empty((3, 0)) if self.band is None else self.band
        x = Scale.over([curve.x[np.isfinite(curve.y)] for curve in self.curves], plot.left, plot.right, 0.03)
        y = Scale.over([*(curve.y for curve in self.curves), band[1:], self.include], plot.bottom, plot.top)
        if self.focus:
            left, right = np.clip(x([self.focus[0] - 0.5, self.focus[1] + 0.5]), plot.left, plot.right)
            drawing.box(left, plot.top, right, plot.bottom, FOCUS)
        for at, label in y.ticks(20):
            drawing.line([plot.left, plot.right], [at, at], GRID)
            drawing.shapes.append(Text(plot.left - 5, at, label, "end", 10))
        _x_axis(drawing, plot, x.named_ticks(self.x_names) if self.x_names else x.ticks(40), self.x_label)
        for run in _runs(band[1]):
            steps, low, high = band[:, run[:: -(-len(run) // MOST_POINTS)]]
            across = x(steps) if len(steps) > 1 else x(steps) + np.array([-3, 3])
            edges = [np.column_stack(np.broadcast_arrays(across, y(edge))) for edge in (low, high)]
            drawing.shapes.append(Area(np.concatenate([edges[0], edges[1][::-1]]), BAND))
        for curve in self.curves:
            _draw_curve(drawing, x(curve.x), y(curve.y), curve.style)
        at = -np.inf
        for curve in labelled:
            at = max(float(y(curve.y[-1])), at + 11)
            drawing.shapes.append(Text(plot.right + 2, at, curve.label, size=10))


def _draw_curve(drawing: Drawing, x: np.ndarray, y: np.ndarray, style: Style) -> None:
    if len(y) > MOST_POINTS:
        # Each stretch keeps its lowest and highest point, so a spike survives.
        stretches = [part[np.isfinite(y[part])] for part in np.array_split(np.arange(len(y)), MOST_POINTS // 2)]
        kept = np.unique([part[pick(y[part])] for part in stretches if len(part) for pick in (np.argmin, np.argmax)])
        x, y = x[kept.astype(int)], y[kept.astype(int)]
    for run in _runs(y):
        if len(run) > 1:
            drawing.line(x[run], y[run], style)
        for point in run if len(run) == 1 or len(y) <= 4 else ():
            drawing.marker(x[point], y[point], style, 2.6)


def _runs(values: np.ndarray) -> Iterator[np.ndarray]:
    known = np.flatnonzero(np.isfinite(values))
    yield from (run for run in np.split(known, np.flatnonzero(np.diff(known) > 1) + 1) if len(run))


def _x_axis(drawing: Drawing, plot: Box, ticks: list[tuple[float, str]], label: str) -> None:
    drawing.line([plot.left, plot.right], [plot.bottom, plot.bottom], AXIS)
    for at, text in ticks:
        drawing.line([at, at], [plot.bottom, plot.bottom + 3], AXIS)
        drawing.shapes.append(Text(at, plot.bottom + 12, text, "middle", 10))
    label = fitted(label, plot.right - plot.left + 30, 10)
    drawing.shapes.append(Text((plot.left + plot.right) / 2, plot.bottom + 27, label, "middle", 10))


class Dot(NamedTuple):
    value: float
    style: Style
    low: float = np.nan
    high: float = np.nan


@dataclass
class Dots:
    """Named rows, each with a lane for every dot. A dot's interval is a grey band or, with `whiskers`, a line."""

    title: str
    x_label: str
    rows: list[tuple[str, list[Dot]]]
    whiskers: bool = False
    include: Sequence[float] = ()
    mark: float | None = None  # a dashed line across the rows

    @property
    def _row_height(self) -> int:
        return max(7 * max((len(dots) for _, dots in self.rows), default=0) + 8, 19)

    @property
    def height(self) -> int:
        return self._row_height * len(self.rows) + 52

    def draw(self, drawing: Drawing, box: Box) -> None:
        longest = max((len(name) for name, _ in self.rows), default=0)
        names = min(longest * 11 * CHARACTER_WIDTH + 4, 0.42 * (box.right - box.left))
        plot = Box(box.left + names + 6, box.top, box.right - 8, box.top + self._row_height * len(self.rows))
        numbers = [(dot.value, dot.low, dot.high) for _, dots in self.rows for dot in dots]
        x = Scale.over([numbers, self.include, [] if self.mark is None else [self.mark]], plot.left, plot.right)
        _x_axis(drawing, plot, x.ticks(26 if x.high < 10 and x.high - x.low > 0.5 else 40), self.x_label)
        for row, (name, dots) in enumerate(self.rows):
            top = plot.top + row * self._row_height
            drawing.line([box.left, plot.right], [top, top], GRID)
            drawing.shapes.append(Text(box.left, top + self._row_height / 2, fitted(name, names)))
            for lane, dot in enumerate(dots):
                y = top + self._row_height / 2 + 7 * (lane - (len(dots) - 1) / 2)
                at, low, high = x([dot.value, dot.low, dot.high])
                if np.isfinite(low + high) and self.whiskers:
                    drawing.line([low, high], [y, y], Style(dot.style.colour))
                elif np.isfinite(low + high):
                    drawing.box(low - 1, y - 3, high + 1, y + 3, BAND)
                if np.isfinite(at):
                    drawing.marker(at, y, dot.style, 3.3)
        if self.mark is not None:
            drawing.line([float(x(self.mark))] * 2, [plot.top, plot.bottom], Style(MUTED, (4, 3), width=1))


@dataclass
class Heatmap:
    title: str
    matrix: np.ndarray
    darkest: float
    x_label: str
    height: int = field(default=200, init=False)

    def draw(self, drawing: Drawing, box: Box) -> None:
        side = self.height - 40
        shades = np.minimum(self.matrix / self.darkest * len(RAMP), len(RAMP) - 1)
        drawing.shapes.append(Raster(box.left, box.top, side, np.nan_to_num(shades, nan=len(RAMP))))
        drawing.shapes.append(Text(box.left, box.top + side + 11, fitted(self.x_label, side + 30, 10), size=10))
        left, step = box.left + side + 6, side / len(RAMP)
        for place, colour in enumerate(reversed(RAMP)):
            drawing.box(left, box.top + place * step, left + 7, box.top + (place + 1) * step, colour)
        drawing.shapes.append(Text(left + 10, box.top + 5, f"{self.darkest:.2g}", size=10))
        drawing.shapes.append(Text(left + 10, box.top + side - 5, "0", size=10))


Panel = Lines | Dots | Heatmap
Legend = Sequence[tuple[str, Style | str]]  # a style, or the colour of an area


def sheet(title: str, panels: Sequence[Panel], legend: Legend, most_columns: int = 4) -> Drawing:
    drawing = Drawing(WIDTH, shapes=[Text(0, 14, fitted(title, WIDTH, 14), size=14, strong=True)])
    top = _legend(drawing, legend)
    rows = -(-len(panels) // (5 if most_columns == 4 and len(panels) in (5, 9, 10) else most_columns))
    columns = max(-(-len(panels) // rows), 2)
    width = (WIDTH + GUTTER) / columns
    for first in range(0, len(panels), columns):
        row = panels[first : first + columns]
        for column, panel in enumerate(row):
            left = column * width
            drawing.shapes.append(Text(left, top + 10, fitted(panel.title, width - GUTTER, 12), size=12, strong=True))
            panel.draw(drawing, Box(left, top + 23, left + width - GUTTER, top + 23 + panel.height))
        top += 23 + max(panel.height for panel in row)
    drawing.height = int(top) - 8
    return drawing


def _legend(drawing: Drawing, legend: Legend) -> float:
    """Draws the legend under the title, and gives the place where it ends."""
    x, y = 1.0, 37.0
    for name, look in legend:
        text = fitted(name, 380)
        width = 50 + len(text) * 11 * CHARACTER_WIDTH
        if x + width > WIDTH:
            x, y = 1, y + 18
        if isinstance(look, str):
            drawing.box(x, y - 5, x + 28, y + 5, look)
        else:
            drawing.line([x, x + 28], [y, y], look)
            drawing.marker(x + 14, y, look, 3.3)
        drawing.shapes.append(Text(x + 34, y, text))
        x += width
    return y + 14 if legend else 28
