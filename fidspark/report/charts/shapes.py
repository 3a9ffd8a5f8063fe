"""The few shapes that every chart is made of. Lengths are CSS pixels from the top left."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

INK, MUTED, RULE, BAND, FOCUS = "#1b2430", "#5d6875", "#e2e6ea", "#dadfe6", "#fdf3d7"
# A sequential scale that keeps its order in grey: light is near, dark is far.
RAMP = ["#f7fbff", "#deebf7", "#c6dbef", "#9ecae1", "#6baed6", "#4292c6", "#2171b5", "#08519c", "#08306b"]
CHARACTER_WIDTH = 0.56  # of the font size, on average

Marker = Literal["circle", "square", "triangle", "diamond", "wedge"]


class Style(NamedTuple):
    """A dataset differs from the others in dash and marker too, so that colour is never the only cue."""

    colour: str
    dash: tuple[float, ...] = ()
    marker: Marker = "circle"
    width: float = 1.6


class Line(NamedTuple):
    points: np.ndarray
    style: Style


class Area(NamedTuple):
    points: np.ndarray
    colour: str


class Text(NamedTuple):
    x: float
    y: float  # the middle of the line
    text: str
    anchor: Literal["start", "middle", "end"] = "start"
    size: int = 11
    strong: bool = False


class Raster(NamedTuple):
    x: float
    y: float
    side: float
    shades: np.ndarray  # positions in RAMP


Shape = Line | Area | Text | Raster


@dataclass
class Drawing:
    width: int
    height: int = 0
    shapes: list[Shape] = field(default_factory=list)

    def line(self, x: np.ndarray | list[float], y: np.ndarray | list[float], style: Style) -> None:
        self.shapes.append(Line(np.column_stack([x, y]), style))

    def box(self, left: float, top: float, right: float, bottom: float, colour: str) -> None:
        self.shapes.append(Area(np.array([(left, top), (right, top), (right, bottom), (left, bottom)]), colour))

    def marker(self, x: float, y: float, style: Style, radius: float = 3.6) -> None:
        self.shapes.append(Area(_OUTLINES[style.marker] * radius + (x, y), style.colour))


def _polygon(corners: int, turn: float, scale: float) -> np.ndarray:
    angles = 2 * np.pi * (np.arange(corners) / corners + turn)
    return scale * np.column_stack([np.sin(angles), -np.cos(angles)])


_OUTLINES = {
    "circle": _polygon(10, 0, 1),
    "square": _polygon(4, 1 / 8, 1.2),
    "triangle": _polygon(3, 0, 1.3),
    "diamond": _polygon(4, 0, 1.25),
    "wedge": _polygon(3, 1 / 2, 1.3),
}


def fitted(text: str, width: float, size: int = 11) -> str:
    """Text on one line, cut in the middle to fit, since long names tend to differ at their ends."""
    text, room = "".join(c if c.isprintable() else " " for c in text), max(int(width / size / CHARACTER_WIDTH), 3)
    return text if len(text) <= room else f"{text[: room // 2]}…{text[len(text) - (room - 1) // 2 :]}"
