"""What is already drawn, as cells of a coarse raster, so that a collision is an intersection."""

from __future__ import annotations

import cmath
import math
from collections.abc import Iterable, Iterator, Set
from functools import cached_property
from itertools import accumulate, repeat
from operator import add
from typing import NamedTuple

from symbellman.render.figures.courses import Course
from symbellman.render.figures.nodes import Node
from symbellman.render.figures.scene import Box, Text, Words, along, unit

_CELL = 3
_STRIDE = 1 << 12
_AROUND = [x * _STRIDE + y for x in (-1, 0, 1) for y in (-1, 0, 1)]
CLASH = 1000
"""The cost of a fault that no drawing may have. A crossing costs about 40."""
TOUCH = 10
_LABEL_GAP = 2
_LABEL_SPOTS = ((0.5, 0), (0.4, 1), (0.6, 1), (0.3, 3), (0.7, 3), (0.2, 6), (0.8, 6))

Cells = set[int]


def _cells(points: Iterable[complex]) -> Iterator[int]:
    return (int(p.real // _CELL * _STRIDE + p.imag // _CELL) for p in points)


def _stepped(a: float, b: float, c: float, d: float, count: int) -> Iterator[int]:
    """The cells of a cubic's coordinate at even steps. Forward differences keep the loop in C."""
    linear = 3 * (b - a) / count / _CELL
    square = 3 * (a - 2 * b + c) / count**2 / _CELL
    cube = (d - a + 3 * (b - c)) / count**3 / _CELL
    bends = accumulate(repeat(6 * cube, count - 2), initial=2 * square + 6 * cube)
    steps = accumulate(bends, initial=linear + square + cube)
    return map(math.floor, accumulate(steps, initial=a / _CELL))


def block(box: Box) -> Cells:
    left, top, right, bottom = (int(edge // _CELL) for edge in box)
    return {x * _STRIDE + y for x in range(left, right + 1) for y in range(top, bottom + 1)}


def halo_of(cells: Iterable[int]) -> Cells:
    return {cell + step for cell in cells for step in _AROUND}


class Ink(NamedTuple):
    lines: Set[int] = frozenset()
    """What may be crossed, at a price."""
    solid: Set[int] = frozenset()
    """Labels, dots and arrowheads, which may not."""
    cores: Set[int] = frozenset()
    """The lines without their margins."""


class Trace:
    """A course, sampled."""

    def __init__(self, course: Course, states: Cells) -> None:
        self.course = course
        a, b, c, d = course.curve
        self.count = count = int((abs(b - a) + abs(c - b) + abs(d - c)) / 2.6) + 8
        columns = _stepped(a.real, b.real, c.real, d.real, count)
        rows = _stepped(a.imag, b.imag, c.imag, d.imag, count)
        cells = list(map(add, map(_STRIDE.__mul__, columns), rows))
        self.cells, self.tip = set(cells), cells[-3:]
        self.cost = course.cost + CLASH * (not states.isdisjoint(cells[5:-5]))

    @cached_property
    def points(self) -> list[complex]:
        return [along(self.course.curve, i / self.count) for i in range(self.count + 1)]

    def trouble(self, ink: Ink) -> float:
        clash = not (self.cells.isdisjoint(ink.solid) and ink.lines.isdisjoint(self.tip))
        return CLASH * clash + TOUCH * len(self.cells & ink.lines)

    @cached_property
    def halo(self) -> Cells:
        return halo_of(self.cells)

    def spots(self, words: Words) -> Iterator[tuple[float, Text]]:
        """Places for a label beside the curve. The middle of its outer side is best."""
        curve = self.course.curve
        bulge = along(curve, 0.5) - (curve[0] + curve[-1]) / 2
        outward = unit(bulge) if abs(bulge) > 1 else self.course.side
        for t, cost in _LABEL_SPOTS:
            normal = unit(along(curve, t + 0.01) - along(curve, t - 0.01)) * 1j
            normal *= math.copysign(1, (normal / outward).real)
            reach = abs(normal.real) * words.width + abs(normal.imag) * words.height
            # A wide label slides along a slanting curve, until its corner is beside the spot.
            lean = complex(*(max(-1, min(1, 2.5 * c)) for c in (normal.real, normal.imag)))
            offset = complex(lean.real * words.width, lean.imag * words.height) / 2
            offset += normal * (reach / 2 + _LABEL_GAP - (offset / normal).real)
            yield cost, Text(along(curve, t) + offset, words)
            yield cost + 4, Text(along(curve, t) - offset, words)


def body_of(node: Node) -> Cells:
    count = int(node.size.real + node.size.imag)
    rim = (node.port(cmath.rect(1, 2 * math.pi * i / count)) for i in range(count))
    return halo_of(_cells(rim)) | block(node.box.grown(-0.25 * node.radius))
