"""A drawing as inline SVG."""

from html import escape

import numpy as np
from markupsafe import Markup

from fidspark.report.charts.png import data_uri, raster_png
from fidspark.report.charts.shapes import Area, Drawing, Line, Shape, Text


def to_svg(drawing: Drawing, label: str) -> Markup:
    body = "".join(map(_element, drawing.shapes))
    size = f'width="{drawing.width}" viewBox="0 0 {drawing.width} {drawing.height}"'
    return Markup(f'<svg role="img" aria-label="{escape(label)}" {size}>{body}</svg>')


def _element(shape: Shape) -> str:
    if isinstance(shape, Line):
        style = shape.style
        dash = f' stroke-dasharray="{" ".join(map(str, style.dash))}"' if style.dash else ""
        return (
            f'<polyline points="{_points(shape.points)}" stroke="{style.colour}" stroke-width="{style.width}"{dash}/>'
        )
    if isinstance(shape, Area):
        return f'<polygon points="{_points(shape.points)}" fill="{shape.colour}"/>'
    if isinstance(shape, Text):
        look = f'text-anchor="{shape.anchor}" font-size="{shape.size}"' + (' class="strong"' if shape.strong else "")
        return f'<text x="{shape.x:.0f}" y="{shape.y + 0.35 * shape.size:.0f}" {look}>{escape(shape.text)}</text>'
    place = f'x="{shape.x:.0f}" y="{shape.y:.0f}" width="{shape.side:.0f}" height="{shape.side:.0f}"'
    return f'<image {place} preserveAspectRatio="none" href="{data_uri(raster_png(shape.shades))}"/>'


def _points(points: np.ndarray) -> str:
    return " ".join([f"{x:g},{y:g}" for x, y in points.round(1).tolist()])
