"""A drawing as PNG.

The picture has one byte a pixel and is drawn at twice its size, which takes a few milliseconds. The palette starts
with a ramp from white to ink, so that text, which always lies on white, is smoothed by blending palette positions.
"""

import base64
import io
from collections.abc import Iterator
from functools import lru_cache
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from fidspark.report.charts.shapes import INK, RAMP, Area, Drawing, Line, Text

SCALE, GREYS, MUTED_GREY = 2, 16, 12


def to_png(drawing: Drawing) -> bytes:
    image = Image.new("L", (drawing.width * SCALE, drawing.height * SCALE))
    pen, colours = ImageDraw.Draw(image), dict[str, int]()
    marks = stand_ins(drawing)
    for shape in drawing.shapes:
        if isinstance(shape, Line):
            colour = colours.setdefault(shape.style.colour, GREYS + len(colours))
            for piece in _dashes(shape.points, shape.style.dash):
                pen.line((piece * SCALE).ravel().tolist(), colour, round(shape.style.width * SCALE))
        elif isinstance(shape, Area):
            pen.polygon((shape.points * SCALE).ravel().tolist(), colours.setdefault(shape.colour, GREYS + len(colours)))
        elif isinstance(shape, Text):
            text = "".join(marks.get(run, run) for run, _ in _runs(shape.text)) if marks else shape.text
            mask = _lettering(text, shape.size, shape.strong)
            x = shape.x * SCALE - mask.width * {"start": 0, "middle": 0.5, "end": 1}[shape.anchor]
            image.paste(
                GREYS - 1 if shape.strong else MUTED_GREY, (round(x), round((shape.y - shape.size) * SCALE)), mask
            )
        else:
            raise TypeError("a raster shows patients one by one, and is never released")
    greys = np.linspace((255, 255, 255), ImageColor.getrgb(INK), GREYS).round().astype(int).tolist()
    return _encode(image, [*greys, *map(ImageColor.getrgb, colours)])


def stand_ins(drawing: Drawing) -> dict[str, str]:
    """A numbered mark for each piece of text that the font would draw as boxes, as it does Chinese."""
    texts = (shape.text for shape in drawing.shapes if isinstance(shape, Text) and not shape.text.isascii())
    lacking = dict.fromkeys(run for text in texts for run, is_boxes in _runs(text) if is_boxes)
    return {run: f"[{number}]" for number, run in enumerate(lacking, 1)}


def _runs(text: str) -> list[tuple[str, bool]]:
    return [("".join(run), is_boxes) for is_boxes, run in groupby(text, _is_box)]


@lru_cache(maxsize=4096)
def _is_box(character: str) -> bool:
    no_glyph = "\uffff"
    return not character.isascii() and _lettering(character, 12, True) == _lettering(no_glyph, 12, True)


def raster_png(shades: np.ndarray) -> bytes:
    return _encode(Image.fromarray(shades.astype(np.uint8)), [*map(ImageColor.getrgb, [*RAMP, "white"])])


def data_uri(png: bytes) -> str:
    return "data:image/png;base64," + base64.b64encode(png).decode()


def _encode(image: Image.Image, palette: list) -> bytes:
    image.putpalette([channel for colour in palette for channel in colour])
    file = io.BytesIO()
    image.save(file, "PNG", compress_level=4)
    return file.getvalue()


def _dashes(points: np.ndarray, dash: tuple[float, ...]) -> Iterator[np.ndarray]:
    if not dash:
        yield points
        return
    along = np.append(0, np.cumsum(np.hypot(*np.diff(points, axis=0).T)))
    ends = np.append(0, np.cumsum(np.tile(dash, int(along[-1] / sum(dash)) + 1)))
    stops = np.union1d(along, ends[ends < along[-1]])
    path = np.column_stack([np.interp(stops, along, points[:, 0]), np.interp(stops, along, points[:, 1])])
    at = np.searchsorted(stops, ends).tolist()
    yield from (path[start : end + 1] for start, end in zip(at[::2], at[1::2], strict=False) if start < len(path) - 1)


@lru_cache(maxsize=4096)
def _lettering(text: str, size: int, strong: bool) -> Image.Image:
    font = _font(size, strong)
    mask = Image.new("L", (int(font.getlength(text)) + 2, 2 * size * SCALE))
    ImageDraw.Draw(mask).text((0, size * SCALE), text, 255, font, anchor="lm")
    return mask


@lru_cache
def _font(size: int, strong: bool) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """DejaVu has the letters of units and of most names. matplotlib ships it, and need not be imported for it."""
    package = find_spec("matplotlib")
    fonts = Path((package and package.origin) or "").parent / "mpl-data" / "fonts" / "ttf"
    try:
        # DejaVu is wide, and the layout expects a browser's sans-serif.
        points = size * SCALE * (0.85 if strong else 0.9)
        file = fonts / ("DejaVuSans-Bold.ttf" if strong else "DejaVuSans.ttf")
        return ImageFont.truetype(file, points, layout_engine=ImageFont.Layout.BASIC)
    except OSError:
        return ImageFont.load_default(size * SCALE)
