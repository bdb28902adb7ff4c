"""Axes with round ticks, and the rows and keys of labels that stand around them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from symbellman.render.figures.lettering import SMALL, Content, Lettering
from symbellman.render.figures.scene import (
    DARK,
    THIN,
    Box,
    Line,
    Scene,
    Stroke,
    Text,
    Tile,
    Words,
)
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

    def frame(
        self,
        letter: Lettering,
        x_ticks: Sequence[Tick],
        y_ticks: Sequence[Tick],
        marks: Sequence[Tick] = (),
    ) -> Scene:
        """`marks` are labelled on the x axis too, and take the place of ticks in their way."""
        box, stroke = self.box, Stroke(width=THIN)
        scene: Scene = [Tile(box)]
        scene += self.row([(self.x(at), letter(label, SMALL)) for at, label in marks], below=True)
        taken = [shape.box for shape in scene[1:]]
        for at, label in x_ticks:
            foot = complex(self.x(at), box.bottom)
            text = Text(foot + 1j * (TICK + 9), letter(label, SMALL, DARK))
            if all(text.box.left > b.right + _GAP or text.box.right < b.left - _GAP for b in taken):
                scene += [Line([foot, foot + TICK * 1j], stroke), text]
                taken.append(text.box)
        for at, label in y_ticks:
            side = complex(box.left, self.y(at))
            scene.append(Line([side, side - TICK], stroke))
            scene.append(Text(side - TICK - 2, letter(label, SMALL, DARK), align=1))
        return scene

    def titles(self, x_title: Words, y_title: Words, raised: float = 0) -> Scene:
        """The y title stands upright above its axis, `raised` clear of anything there."""
        box = self.box
        return [
            Text(complex(box.centre.real, box.bottom + 25), x_title),
            Text(complex(box.left - min(y_title.width / 2, 20), box.top - 12 - raised), y_title, 0),
        ]

    def row(self, labels: Sequence[tuple[float, Words]], below: bool) -> Scene:
        """Labels along an edge, each as near its x as the others allow, with a line to it."""
        edge, outward = (self.box.bottom, 1) if below else (self.box.top, -1)
        labels = sorted(labels, key=lambda label: label[0])
        needed = sum(words.width + _GAP for _, words in labels)
        labels = labels[:: max(1, math.ceil(needed / (self.box.width + 40)))]
        places = spread([x for x, _ in labels], [words.width + _GAP for _, words in labels])
        scene: Scene = []
        for (x, words), place in zip(labels, places, strict=True):
            scene.append(Text(complex(place, edge + outward * (TICK + 9)), words))
            if below or abs(place - x) > 0.5:
                leader = [complex(x, edge), complex(place, edge + outward * (TICK + 3.5))]
                scene.append(Line(leader, Stroke(width=THIN)))
        return scene


def spread(wanted: Sequence[float], sizes: Sequence[float]) -> list[float]:
    """The centres nearest to those wanted, in ascending order, at which no two items overlap."""
    # Taking away the room that earlier items need leaves an isotonic regression.
    offsets = [sum(sizes[:i]) + size / 2 for i, size in enumerate(sizes)]
    pools: list[tuple[float, int]] = []
    for place, offset in zip(wanted, offsets, strict=True):
        total, count = place - offset, 1
        while pools and pools[-1][0] / pools[-1][1] > total / count:
            earlier = pools.pop()
            total, count = total + earlier[0], count + earlier[1]
        pools.append((total, count))
    starts = [total / count for total, count in pools for _ in range(count)]
    return [start + offset for start, offset in zip(starts, offsets, strict=True)]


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
