"""Axes with round ticks, and the key that stands below them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from symbellman.render.figures.lettering import SMALL, Content, Lettering
from symbellman.render.figures.scene import DARK, THIN, Box, Line, Scene, Stroke, Text, Tile, Words
from symbellman.syntax.tree import ONE, Expr, Negation, Number

TICK = 3
_GAP = 5
_LONGEST_PLAIN_TICK = 9


class Tick(NamedTuple):
    at: float
    label: Content


def _written(value: Decimal) -> Expr:
    digits = f"{abs(value):f}"
    if len(digits) > _LONGEST_PLAIN_TICK:
        compact = f"{abs(value).normalize():e}".replace("+", "") if value else "0"
        digits = min(digits, compact, key=len)
    return Negation(Number(digits)) if value < 0 else Number(digits)


def round_ticks(low: float, high: float, most: int = 6, whole: bool = False) -> list[Tick]:
    """Multiples of 1, 2 or 5 times a power of ten, from `low` to `high`."""
    least = max((high - low) / most, 1 if whole else 0)
    power = math.floor(math.log10(least))
    sizes = (Decimal(size).scaleb(power).normalize() for size in (1, 2, 5, 10))
    step = next(size for size in sizes if float(size) >= least * (1 - 1e-9))
    first, last = math.ceil(low / float(step) - 1e-6), math.floor(high / float(step) + 1e-6)
    return [Tick(float(n * step), _written(n * step)) for n in range(first, last + 1)]


def decade_ticks(low: float, high: float) -> list[Tick]:
    """Ticks for an axis that is drawn in exponents of ten."""
    exponents = (round(tick.at) for tick in round_ticks(low, high, 8, whole=True))
    return [Tick(n, Number(f"1e{n}") if n else ONE) for n in exponents]


def widened(low: float, high: float) -> tuple[float, float]:
    """A range that has some length."""
    if high - low > 1e-9 * max(abs(low), abs(high)):
        return low, high
    return low - (abs(low) / 2 or 1), high + (abs(high) / 2 or 1)


class Axes(NamedTuple):
    box: Box
    x_range: tuple[float, float]
    y_range: tuple[float, float]

    def x(self, value: float) -> float:
        low, high = self.x_range
        return self.box.left + self.box.width * (value - low) / (high - low)

    def y(self, value: float) -> float:
        low, high = self.y_range
        return self.box.bottom - self.box.height * (value - low) / (high - low)

    def point(self, x: float, y: float) -> complex:
        return complex(self.x(x), self.y(y))

    def frame(self, letter: Lettering, x_ticks: Sequence[Tick], y_ticks: Sequence[Tick]) -> Scene:
        box, stroke, taken = self.box, Stroke(width=THIN), -math.inf
        scene: Scene = [Tile(box)]
        for at, label in x_ticks:
            foot = complex(self.x(at), box.bottom)
            text = Text(foot + 1j * (TICK + 9), letter(label, SMALL, DARK))
            if text.box.left > taken + _GAP:
                scene += [Line([foot, foot + TICK * 1j], stroke), text]
                taken = text.box.right
        for at, label in y_ticks:
            side = complex(box.left, self.y(at))
            scene.append(Line([side, side - TICK], stroke))
            scene.append(Text(side - TICK - 2, letter(label, SMALL, DARK), align=1))
        return scene

    def titles(self, x_title: Words, y_title: Words, aside: bool = False) -> Scene:
        """The y title stands upright above its axis, or aside if that place is taken."""
        box, width = self.box, y_title.width
        start = box.left - (width + 5 if aside else min(width / 2, 20))
        return [
            Text(complex(box.centre.real, box.bottom + 25), x_title),
            Text(complex(start, box.top - 14), y_title, 0),
        ]


def flowed(widths: Sequence[float], corner: complex, room: float) -> list[complex]:
    """Where the items of a key start: on one line if they fit, and else in even columns."""
    gap = 14
    if sum(widths) + gap * (len(widths) - 1) <= room:
        start = corner + (room - sum(widths) - gap * (len(widths) - 1)) / 2
        return [start + sum(widths[:i]) + gap * i for i in range(len(widths))]
    pitch = max(widths) + gap
    columns = max(1, int((room + gap) // pitch))
    rows = math.ceil(len(widths) / columns)
    return [corner + complex(i // rows * pitch, i % rows * 13) for i in range(len(widths))]
