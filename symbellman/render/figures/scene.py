"""The shapes that figures are made of.

A point is a complex number, in printer's points. Its imaginary part grows down the page.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

from symbellman.syntax.tree import Expr

Colour: TypeAlias = tuple[int, int, int]
BLACK, WHITE = (0, 0, 0), (255, 255, 255)
DARK, GREY, FAINT, PALE = (85, 85, 85), (140, 140, 140), (215, 215, 215), (236, 236, 236)
ACCENT, TINT = (20, 70, 140), (184, 206, 234)
"""Colour only repeats what lightness, a dash or a sign already says."""

THIN, PLAIN, THICK = 0.35, 0.6, 1.1
HEAD = 5.5
"""The length of an arrowhead."""


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def about(cls, centre: complex, width: float, height: float) -> Box:
        x, y = centre.real, centre.imag
        return cls(x - width / 2, y - height / 2, x + width / 2, y + height / 2)

    @classmethod
    def around(cls, points: Iterable[complex]) -> Box:
        xs, ys = zip(*((point.real, point.imag) for point in points), strict=True)
        return cls(min(xs), min(ys), max(xs), max(ys))

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def centre(self) -> complex:
        return complex(self.left + self.right, self.top + self.bottom) / 2

    @property
    def corners(self) -> list[complex]:
        """Clockwise from the top left."""
        left, top, right, bottom = self
        pairs = ((left, top), (right, top), (right, bottom), (left, bottom))
        return [complex(*pair) for pair in pairs]

    def grown(self, margin: float) -> Box:
        return Box(self.left - margin, self.top - margin, self.right + margin, self.bottom + margin)


class Stroke(NamedTuple):
    colour: Colour = BLACK
    width: float = PLAIN
    dashes: tuple[float, ...] = ()
    """Lengths on and off, in turn."""


class Line(NamedTuple):
    points: Sequence[complex]
    stroke: Stroke = Stroke()
    curved: bool = False
    """Whether the four points are those of a cubic Bézier curve."""

    @property
    def course(self) -> Sequence[complex]:
        return [along(self.points, i / 24) for i in range(25)] if self.curved else self.points

    @property
    def box(self) -> Box:
        return Box.around(self.course)


class Area(NamedTuple):
    """Polygons filled by the even-odd rule, so that a ring inside another is a hole."""

    rings: Sequence[Sequence[complex]]
    fill: Colour | None
    stroke: Stroke | None = None

    @property
    def box(self) -> Box:
        return Box.around(point for ring in self.rings for point in ring)


class Tile(NamedTuple):
    """A rectangle with rounded corners, and so also a circle."""

    box: Box
    fill: Colour | None = None
    stroke: Stroke | None = Stroke()
    radius: float = 0


class Run(NamedTuple):
    content: str | Expr
    colour: Colour = BLACK


class Words(NamedTuple):
    """One line of text and mathematics, measured."""

    runs: tuple[Run, ...]
    size: float
    width: float

    @property
    def height(self) -> float:
        return 1.1 * self.size


class Text(NamedTuple):
    at: complex
    words: Words
    align: float = 0.5
    """How much of the text lies left of `at`: 0, 0.5 or 1."""

    @property
    def box(self) -> Box:
        width = self.words.width
        return Box.about(self.at + (0.5 - self.align) * width, width, self.words.height)

    @property
    def baseline(self) -> complex:
        return self.at + 0.29j * self.words.size


Shape: TypeAlias = Line | Area | Tile | Text
Scene: TypeAlias = list[Shape]
"""Later shapes cover earlier ones."""


def extent(scene: Iterable[Shape]) -> Box:
    return Box.around(corner for shape in scene for corner in shape.box.corners[::2])


def moved(shape: Shape, step: complex) -> Shape:
    match shape:
        case Line(points):
            return shape._replace(points=[point + step for point in points])
        case Area(rings):
            return shape._replace(rings=[[point + step for point in ring] for ring in rings])
        case Tile(box):
            return shape._replace(box=Box.about(box.centre + step, box.width, box.height))
    return shape._replace(at=shape.at + step)


def along(curve: Sequence[complex], t: float) -> complex:
    a, b, c, d = curve
    u = 1 - t
    return u * u * (u * a + 3 * t * b) + t * t * (3 * u * c + t * d)


def unit(vector: complex) -> complex:
    return vector / abs(vector) if vector else 1


def dot(centre: complex, radius: float, fill: Colour = BLACK, stroke: Stroke | None = None) -> Tile:
    return Tile(Box.about(centre, 2 * radius, 2 * radius), fill, stroke, radius)


def arrow(line: Line, head: float = HEAD) -> Scene:
    """The line with a head at its end. It stops short, so that the tip stays sharp."""
    *rest, tip = line.points
    back = unit((along(line.points, 0.95) if line.curved else rest[-1]) - tip) * head
    notch = tip + 0.75 * back
    barbs = [tip, tip + back * (1 + 0.36j), notch, tip + back * (1 - 0.36j)]
    return [line._replace(points=[*rest, notch]), Area([barbs], line.stroke.colour)]


def hatching(box: Box, colour: Colour) -> list[Area]:
    """Slanting stripes that fill a box. They are a ground, which text may stand on."""
    corner, stripes = complex(box.left, box.top), []
    for offset in range(5, int(box.width + box.height), 5):
        right, bottom = min(offset, box.width), min(offset, box.height)
        ends = (complex(right, offset - right), complex(offset - bottom, bottom))
        stripes.append([corner + end for end in ends])
    return [Area(stripes, None, Stroke(colour, PLAIN))]


def stacked(centre: complex, lines: Sequence[Words]) -> list[Text]:
    """Lines one under another, with a little space between them."""
    texts, y = [], -stack_size(lines).imag / 2
    for line in lines:
        texts.append(Text(centre + 1j * (y + line.height / 2), line))
        y += line.height + 1
    return texts


def stack_size(lines: Sequence[Words]) -> complex:
    width = max((line.width for line in lines), default=0)
    return complex(width, sum(line.height + 1 for line in lines) - 1)


def blend(start: Colour, end: Colour, share: float) -> Colour:
    red, green, blue = (round(a + share * (b - a)) for a, b in zip(start, end, strict=True))
    return red, green, blue


def short(length: float) -> str:
    """A length as both back ends write it."""
    # Python versions sum floats differently in the last bit, which must not decide a tie.
    return f"{round(round(length, 6), 2) + 0.0:g}"
