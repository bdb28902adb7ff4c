"""Arrows between placed states, and their labels, kept out of one another's way.

Each action tries its possible courses, the neatest first, against the ink of all the others.
Ink is a set of cells of a coarse raster, so that a collision test is one intersection.
"""

from __future__ import annotations

import cmath
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import pairwise
from typing import NamedTuple

from symbellman.render.figures.courses import DOT, Course, Link, Trunk, forks, trunks
from symbellman.render.figures.nodes import Node
from symbellman.render.figures.scene import Box, Text, Words, along, unit

_CELL = 3
_STRIDE = 1 << 12
_AROUND = [x * _STRIDE + y for x in (-1, 0, 1) for y in (-1, 0, 1)]
_CLASH = 1000
"""The cost of a fault that no drawing may have. A crossing costs about 40."""
_TOUCH = 10
_LABEL_GAP = 2.2
_LABEL_SPOTS = ((0.5, 0), (0.4, 1), (0.6, 1), (0.3, 3), (0.7, 3), (0.2, 6), (0.8, 6))
_ROUNDS = 3
_MOST_TRIALS = 2500

Cells = set[int]


@cache
def _weights(count: int) -> list[tuple[float, float, float, float]]:
    """Those of a cubic's four points, at even steps along it."""
    steps = ((i / count, 1 - i / count) for i in range(count + 1))
    return [(u**3, 3 * u * u * t, 3 * u * t * t, t**3) for t, u in steps]


def _cells(points: Iterable[complex]) -> list[int]:
    return [int(p.real // _CELL * _STRIDE + p.imag // _CELL) for p in points]


def _block(box: Box) -> Cells:
    left, top, right, bottom = (int(edge // _CELL) for edge in box)
    return {x * _STRIDE + y for x in range(left, right + 1) for y in range(top, bottom + 1)}


def _halo(cells: Iterable[int]) -> Cells:
    return {cell + step for cell in cells for step in _AROUND}


@dataclass
class _Ink:
    lines: Cells = field(default_factory=set)
    """What may be crossed, at a price."""
    solid: Cells = field(default_factory=set)
    """Labels, dots and arrowheads, which may not."""


class _Trace:
    """A course, sampled."""

    def __init__(self, course: Course, states: Cells) -> None:
        self.course = course
        a, b, c, d = course.curve
        count = int(sum(abs(q - p) for p, q in pairwise(course.curve)) / 2.6) + 8
        self.points = [a * i + b * j + c * k + d * m for i, j, k, m in _weights(count)]
        cells = _cells(self.points)
        self.cells, self.tip = set(cells), set(cells[-3:])
        self.cost = course.cost + _CLASH * (not states.isdisjoint(cells[5:-5]))

    def trouble(self, ink: _Ink) -> float:
        clash = not (self.cells.isdisjoint(ink.solid) and self.tip.isdisjoint(ink.lines))
        return _CLASH * clash + _TOUCH * len(self.cells & ink.lines)

    @cached_property
    def halo(self) -> Cells:
        return _halo(self.cells)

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


class Route(NamedTuple):
    """How one link is drawn."""

    dot: complex | None
    traces: Sequence[_Trace]
    """The trunk, then one for each branch."""
    labels: Sequence[Text]
    cost: float

    @property
    def curves(self) -> list[Sequence[complex]]:
        return [trace.course.curve for trace in self.traces]

    def trouble(self, ink: _Ink) -> float:
        return sum(trace.trouble(ink) for trace in self.traces)

    def ink(self) -> _Ink:
        solid = set(_cells(point for trace in self.traces for point in trace.points[-2:]))
        if self.dot is not None:
            solid |= _block(Box.about(self.dot, 2 * DOT, 2 * DOT))
        solid = _halo(solid).union(*(_block(label.box.grown(2)) for label in self.labels))
        return _Ink(set().union(*(trace.halo for trace in self.traces)), solid)


class Routed(NamedTuple):
    routes: Sequence[Route]
    clashes: int
    crossings: float
    """Roughly how many. Arrows that run close together count as several."""


@dataclass
class Effort:
    """When to give up. It counts trials and not time, so that the outcome is repeatable."""

    most_crossings: float
    trials: int = 0

    @property
    def spent(self) -> bool:
        return self.trials > _MOST_TRIALS and self.most_crossings < math.inf


class Router:
    def __init__(self, nodes: Sequence[Node], links: Sequence[Link], effort: Effort) -> None:
        self.nodes, self.links, self.effort = nodes, links, effort
        self.states: Cells = set().union(*map(_body, nodes))
        self.trunks = trunks(nodes, links)
        self._traces: dict[Course, _Trace] = {}
        self._forks: dict[tuple[int, complex], list[list[Course]]] = defaultdict(list)

    def route(self) -> Routed | None:
        """Lines first, then lines with labels, then again wherever there is trouble."""
        routes: dict[int, Route] = {}
        inks: dict[int, _Ink] = {}

        def others(index: int) -> _Ink:
            rest = [ink for other, ink in inks.items() if other != index]
            lines, solid = [ink.lines for ink in rest], [ink.solid for ink in rest]
            return _Ink(set().union(*lines), set().union(*solid))

        pending = sorted(range(len(self.links)), key=self._precedence)
        order = list(pending)
        for turn in range(_ROUNDS + 1):
            for index in pending:
                if self.effort.spent:
                    return None
                routes[index] = self._best(index, others(index), labelled=turn > 0)
                inks[index] = routes[index].ink()
            if pending:
                troubles = {i: routes[i].trouble(others(i)) for i in order}
            crossings = sum(trouble % _CLASH for trouble in troubles.values()) / (8 * _TOUCH)
            clashing = [i for i in order if max(troubles[i], routes[i].cost) >= _CLASH]
            if crossings > 1.5 * self.effort.most_crossings + 1:
                return None
            pending = [i for i in order if turn == 0 or troubles[i] or i in clashing]
        return Routed([routes[i] for i in sorted(routes)], len(clashing), crossings)

    def _precedence(self, index: int) -> tuple[bool, float]:
        """Short arrows have the least freedom, and loops the most."""
        link = self.links[index]
        centre = self.nodes[link.source].centre
        reach = max(abs(self.nodes[target].centre - centre) for target in link.targets)
        return reach == 0, round(reach)

    def _trace(self, course: Course) -> _Trace:
        self.effort.trials += 1
        if course not in self._traces:
            self._traces[course] = _Trace(course, self.states)
        return self._traces[course]

    def _best(self, index: int, ink: _Ink, labelled: bool) -> Route:
        link, best = self.links[index], Route(None, (), (), math.inf)
        for trunk in self.trunks[index]:
            if trunk.course.cost >= best.cost:
                break
            route = self._grown(index, trunk, ink, best.cost)
            if labelled and route.cost < best.cost:
                route = self._labelled(route, [link.label, *link.branch_labels], ink)
            best = min(best, route, key=lambda found: found.cost)
        return best

    def _grown(self, index: int, trunk: Trunk, ink: _Ink, bound: float) -> Route:
        stem = self._trace(trunk.course)
        traces, cost = [stem], stem.cost + stem.trouble(ink)
        if trunk.dot is None:
            return Route(None, traces, (), cost)
        cost += _CLASH * (not self.states.isdisjoint(_block(Box.about(trunk.dot, 20, 20))))
        if cost < bound and not (choices := self._forks[index, trunk.dot]):
            choices += forks(self.nodes, self.links[index], trunk.dot)
        shared = _block(Box.about(trunk.dot, 22, 22))
        for courses in self._forks[index, trunk.dot]:
            if cost >= bound:
                break
            own = _Ink(set().union(*(trace.halo for trace in traces)) - shared)
            least, chosen = math.inf, stem
            for course in courses:
                if course.cost >= min(least, bound - cost):
                    break
                trace = self._trace(course)
                if (price := trace.cost + trace.trouble(ink) + trace.trouble(own)) < least:
                    least, chosen = price, trace
            traces.append(chosen)
            cost += least
        return Route(trunk.dot, traces, (), cost)

    def _labelled(self, route: Route, wanted: Sequence[Words | None], ink: _Ink) -> Route:
        cost, labels = route.cost, []
        taken = _block(Box.about(route.dot, 2 * DOT, 2 * DOT)) if route.dot is not None else set()
        for trace, words in zip(route.traces, wanted, strict=True):
            if words is None:
                continue
            siblings = set().union(*(other.cells for other in route.traces if other is not trace))
            least, chosen = math.inf, Text(0, words)
            for price, text in trace.spots(words):
                if price >= least:
                    continue
                box = text.box
                cells, (left, top, right, bottom) = _block(box), box.grown(1.2)
                if not all(
                    map(cells.isdisjoint, (ink.lines, ink.solid, self.states, taken, siblings))
                ) or any(left < p.real < right and top < p.imag < bottom for p in trace.points):
                    price += _CLASH
                else:
                    # A label near another arrow could be taken for that arrow's.
                    near = _block(box.grown(4))
                    price += 1.5 * len(near & ink.lines) + 3 * len(near & siblings)
                if price < least:
                    least, chosen = price, text
            labels.append(chosen)
            taken |= _block(chosen.box.grown(2))
            cost += least
        return route._replace(labels=labels, cost=cost)


def _body(node: Node) -> Cells:
    count = int(node.size.real + node.size.imag)
    rim = (node.port(cmath.rect(1, 2 * math.pi * i / count)) for i in range(count))
    return _halo(_cells(rim)) | _block(node.box.grown(-0.25 * node.radius))
