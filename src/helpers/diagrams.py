"""Diagrams as inline SVG, in the page's own ink, so that they suit light and dark themes.

A panel is at most as wide as a phone, so its text is never shrunk past reading. Several panels
stand side by side on a wide page. Positions are pixels from the top left, and name a centre.
"""

import base64
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from math import hypot, inf
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from helpers.style import BLUE, GREY

WIDTH = 360
SMALLEST_TEXT = 12
_INK = "currentColor"
_LEADING = 1.25
_BOLD_WIDTH = 1.07  # Against that of plain text.
_OVERHANG = 4  # The pixels by which a shape may pass its panel's edge.
_SCRIPT = re.compile(r"([_^])\{(.*?)\}")

Point = tuple[float, float]


@dataclass(frozen=True)
class Shape:
    """Where something was drawn. Arrows stop at its edge."""

    x: float
    y: float
    width: float = 0
    height: float = 0
    round: bool = False

    def at(self, across: float, down: float) -> Point:
        """A point of the shape, from (-1, -1) at its top left to (1, 1) at its bottom right."""
        return self.x + across * self.width / 2, self.y + down * self.height / 2

    def _edge(self, towards: Point) -> Point:
        dx, dy = towards[0] - self.x, towards[1] - self.y
        if not self.width:
            return self.x, self.y
        across, down = abs(dx) / (self.width / 2 + 2), abs(dy) / (self.height / 2 + 2)
        reach = hypot(across, down) if self.round else max(across, down)
        return self.x + dx / reach, self.y + dy / reach


def _letter_width(letter: str) -> float:
    """In ems, about what Helvetica needs."""
    if letter in " .,:;'|!()[]ijlftrI-":
        return 0.3
    if letter in "mwMW%→←":
        return 0.88
    return 0.7 if letter.isupper() else 0.56


def _text_width(text: str, size: float) -> float:
    return size * sum(map(_letter_width, _SCRIPT.sub(r"\2", text)))


def _wrap(text: str, size: float, width: float) -> list[str]:
    lines: list[str] = []
    for paragraph in text.splitlines():
        first, *words = paragraph.split(" ")
        lines.append(first)
        for word in words:
            if _text_width(f"{lines[-1]} {word}", size) <= width:
                lines[-1] += f" {word}"
            else:
                lines.append(word)
    return lines


def _script(match: re.Match[str]) -> str:
    """A subscript or superscript. The empty character after it goes back to the baseline."""
    shift = 3 if match[1] == "_" else -5
    small = f'<tspan dy="{shift}" font-size="85%">{match[2]}</tspan>'
    return f'{small}<tspan dy="{-shift}">&#8203;</tspan>'


def _tint(colour: str | None) -> str:
    """A colour, moved towards the page's ink until it reads on either theme."""
    return f"color-mix(in srgb,{colour} 72%,{_INK})" if colour else _INK


def _points(points: Sequence[Point]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)


def _stroke(colour: str | None, dashed: bool, weight: float = 1.5) -> str:
    dashes = ' stroke-dasharray="5 4"' if dashed else ""
    return f'style="stroke:{_tint(colour)}" stroke-width="{weight}"{dashes}'


class Diagram:
    """One panel of a diagram. Draw on it, then pass it to :func:`helpers.show`.

    In any text, a new line breaks it, ``Q_{t+1}`` is a subscript and ``γ^{2}`` a superscript.

    >>> panel = Diagram(80, alt="An agent acts on its environment.")
    >>> agent, world = panel.box(60, 40, "Agent"), panel.box(290, 40, "Environment")
    >>> panel.arrow(agent, world, "action")
    """

    def __init__(self, height: float, alt: str, title: str = "", width: float = WIDTH) -> None:
        if width > WIDTH:
            raise ValueError(f"A panel wider than {WIDTH} is too small on a phone. Use two.")
        self.width, self.height = width, height
        self.alt = alt
        self.title = title
        self._parts: list[str] = []

    def _placed(self, shape: Shape, what: str) -> Shape:
        (left, top), (right, bottom) = shape.at(-1, -1), shape.at(1, 1)
        if max(-left, -top, right - self.width, bottom - self.height) > _OVERHANG:
            raise ValueError(
                f"{what!r} spans x {left:.0f} to {right:.0f} and y {top:.0f} to {bottom:.0f}, "
                f"outside a panel of {self.width} by {self.height}."
            )
        return shape

    def svg(self, markup: str) -> None:
        """Add any SVG. Use ``currentColor`` for ink, and see-through fills."""
        self._parts.append(markup)

    def label(
        self,
        x: float,
        y: float,
        text: str,
        *,
        anchor: str = "middle",
        width: float = inf,
        size: float = 13,
        bold: bool = False,
        colour: str | None = None,
    ) -> Shape:
        """Text, wrapped to ``width``. ``anchor`` puts its start, middle or end at ``x``."""
        if size < SMALLEST_TEXT:
            raise ValueError(f"Text under {SMALLEST_TEXT} px cannot be read on a phone.")
        em = size * _BOLD_WIDTH if bold else size
        lines = _wrap(text, em, width)
        height = len(lines) * size * _LEADING
        for row, line in enumerate(lines):
            baseline = y - height / 2 + size * (_LEADING * (row + 0.5) + 0.35)
            self.svg(
                f'<text x="{x:.1f}" y="{baseline:.1f}" text-anchor="{anchor}" font-size="{size}" '
                f'font-weight="{700 if bold else 400}" style="fill:{_tint(colour)}">'
                f"{_SCRIPT.sub(_script, escape(line))}</text>"
            )
        used = max((_text_width(line, em) for line in lines), default=0)
        centre = x + used * {"start": 0.5, "middle": 0, "end": -0.5}[anchor]
        return self._placed(Shape(centre, y, used, height), text)

    def _rectangle(self, shape: Shape, radius: float, fill: str, shade: float, edge: str) -> None:
        left, top = shape.at(-1, -1)
        self.svg(
            f'<rect x="{left:.1f}" y="{top:.1f}" width="{shape.width:.1f}" '
            f'height="{shape.height:.1f}" rx="{radius}" fill="{fill}" '
            f'fill-opacity="{shade:.2f}" {edge}/>'
        )

    def box(
        self,
        x: float,
        y: float,
        text: str = "",
        note: str = "",
        *,
        width: float | None = None,
        height: float | None = None,
        colour: str = BLUE,
        dashed: bool = False,
    ) -> Shape:
        """A box that fits its text, or wraps it to ``width``. A ``note`` goes under a bold text."""
        room = (width or WIDTH) - 12
        em = 13 * _BOLD_WIDTH if note else 13
        heads, notes = _wrap(text, em, room), _wrap(note, 12, room)
        widths = [_text_width(line, em) for line in heads]
        widths += [_text_width(line, 12) for line in notes]
        upper, lower = len(heads) * 13 * _LEADING, len(notes) * 12 * _LEADING
        shape = Shape(x, y, width or max(widths, default=0) + 20, height or upper + lower + 14)
        self._rectangle(shape, 6, colour, 0.14, _stroke(colour, dashed))
        self.label(x, y - lower / 2, "\n".join(heads), bold=bool(note))
        self.label(x, y + upper / 2, "\n".join(notes), size=12)
        return self._placed(shape, text)

    def circle(
        self,
        x: float,
        y: float,
        text: str = "",
        *,
        radius: float = 16,
        colour: str = BLUE,
        dashed: bool = False,
    ) -> Shape:
        """A node. With no text and a radius under 7, it is a solid dot."""
        shape = Shape(x, y, 2 * radius, 2 * radius, round=True)
        shade = 1 if radius < 7 and not text else 0.14
        self._rectangle(shape, radius, colour, shade, _stroke(colour, dashed))
        self.label(x, y, text)
        return self._placed(shape, text)

    def frame(
        self, x: float, y: float, width: float, height: float, title: str = "", colour: str = GREY
    ) -> Shape:
        """A dashed outline round a group, with its title inside the top left corner."""
        shape = Shape(x, y, width, height)
        self._rectangle(shape, 8, colour, 0.05, _stroke(colour, dashed=True, weight=1))
        left, top = shape.at(-1, -1)
        self.label(left + 8, top + 13, title, anchor="start", size=12, bold=True)
        return self._placed(shape, title)

    def line(
        self,
        points: Sequence[Point],
        *,
        colour: str | None = None,
        dashed: bool = False,
        weight: float = 1.5,
        fill: bool = False,
    ) -> None:
        """Straight pieces through the points. ``fill`` shades what they enclose."""
        self.svg(
            f'<polyline points="{_points(points)}" fill="{colour or _INK}" '
            f'fill-opacity="{0.18 if fill else 0.0}" {_stroke(colour, dashed, weight)}/>'
        )

    def arrow(
        self,
        start: Shape | Point,
        end: Shape | Point,
        text: str = "",
        *,
        via: Sequence[Point] = (),
        bend: float = 0,
        flip: bool = False,
        head: bool = True,
        colour: str | None = None,
        dashed: bool = False,
        weight: float = 1.5,
    ) -> None:
        """An arrow: straight, turning at ``via``, or bowed ``bend`` pixels to its own left.

        Its text is on the outside of a bow, and otherwise above or to the right of its longest
        piece. ``flip`` takes the other side.
        """
        first, last = (at if isinstance(at, Shape) else Shape(*at) for at in (start, end))
        route = np.array([(first.x, first.y), *via, (last.x, last.y)], float)
        if bend:
            dx, dy = route[-1] - route[0]
            control = route.mean(axis=0) + 2 * bend * np.array([dy, -dx]) / hypot(dx, dy)
            route = np.array([route[0], control, route[-1]])
        route[0], route[-1] = first._edge(tuple(route[1])), last._edge(tuple(route[-2]))
        tip = route[-1].copy()
        along = route[-1] - route[-2]
        along *= (5 + 2 * weight) / hypot(*along)
        if head:
            route[-1] -= along
            wing = 0.5 * np.array([along[1], -along[0]])
            corners = _points([tuple(tip), route[-1] + wing, route[-1] - wing])
            self.svg(f'<polygon points="{corners}" style="fill:{_tint(colour)}"/>')
        path = f"M{_points(route[:1].tolist())}{'Q' if bend else 'L'}{_points(route[1:].tolist())}"
        self.svg(f'<path d="{path}" fill="none" {_stroke(colour, dashed, weight)}/>')
        if text:
            route[-1] = tip
            self._arrow_text(route, text, bend, flip, colour)

    def _arrow_text(
        self, route: np.ndarray, text: str, bend: float, flip: bool, colour: str | None
    ) -> None:
        if bend:
            middle = (route[0] + 2 * route[1] + route[2]) / 4
            dx, dy = route[2] - route[0]
            side = np.sign(bend)
        else:
            piece = int(np.linalg.norm(np.diff(route, axis=0), axis=1).argmax())
            middle = route[piece : piece + 2].mean(0)
            dx, dy = route[piece + 1] - route[piece]
            side = np.sign(dx if abs(dx) > abs(dy) else dy)
        normal = (-side if flip else side) * np.array([dy, -dx]) / hypot(dx, dy)
        lines = text.splitlines()
        half = np.array([max(_text_width(line, 12) for line in lines), 15 * len(lines)]) / 2
        x, y = middle + normal * (np.abs(normal) @ half + 4)
        self.label(x, y, text, size=12, colour=colour)

    def grid(
        self,
        x: float,
        y: float,
        texts: Sequence[Sequence[object]],
        *,
        cell: float | Point = 32,
        shades: ArrayLike = 0,
        colours: Any = BLUE,
    ) -> dict[tuple[int, int], Shape]:
        """A table of cells, each filled with its colour to a shade from 0 to 1.

        Returns each cell by row and column. ``cell`` is a side, or a width and a height.
        """
        size = len(texts), len(texts[0])
        width, height = cell if isinstance(cell, tuple) else (cell, cell)
        self._placed(Shape(x, y, size[1] * width, size[0] * height), "grid")
        fills = np.broadcast_to(colours, size)
        cells = {}
        for (row, column), shade in np.ndenumerate(np.broadcast_to(shades, size)):
            across, down = column - (size[1] - 1) / 2, row - (size[0] - 1) / 2
            shape = cells[row, column] = Shape(x + across * width, y + down * height, width, height)
            edge = f'stroke="{GREY}" stroke-width="1"'
            self._rectangle(shape, 0, str(fills[row, column]), 0.6 * float(shade), edge)
            self.label(shape.x, shape.y, str(texts[row][column]))
        return cells

    def image(self, x: float, y: float, pixels: ArrayLike, width: float) -> Shape:
        """A picture, from rows of grey or RGB pixels: bytes, or fractions from 0 to 1."""
        from PIL import Image

        values = np.asarray(pixels)
        if values.dtype != np.uint8:
            values = np.round(255 * values.astype(float).clip(0, 1)).astype(np.uint8)
        file = io.BytesIO()
        Image.fromarray(values).save(file, "png")
        shape = Shape(x, y, width, width * values.shape[0] / values.shape[1])
        left, top = shape.at(-1, -1)
        self.svg(
            f'<image x="{left:.1f}" y="{top:.1f}" width="{width}" height="{shape.height:.1f}" '
            f'style="image-rendering:{"pixelated" if values.shape[1] < width else "auto"}" '
            f'href="data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"/>'
        )
        return self._placed(shape, "image")

    def html(self, scale: float = 1) -> str:
        """The panel as an SVG element, which shrinks to fit a narrow page."""
        top = 26 if self.title else 0
        title = (
            f'<text x="{self.width / 2}" y="-12" text-anchor="middle" font-size="14" '
            f'font-weight="700">{escape(self.title)}</text>'
        )
        return (
            f'<svg class="diagram" role="img" aria-label="{escape(" ".join(self.alt.split()))}" '
            f'viewBox="-2 {-2 - top} {self.width + 4} {self.height + top + 4}" '
            f'width="{scale * (self.width + 4):.0f}" fill="{_INK}" font-size="13" '
            'font-family="Helvetica,Arial,sans-serif" stroke-linejoin="round" '
            'style="max-width:100%;height:auto;overflow:visible">'
            f"{title if self.title else ''}{''.join(self._parts)}</svg>"
        )
