"""The courses that an arrow might take, each with a cost for straying from the neatest."""

from __future__ import annotations

import cmath
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from symbellman.render.figures.nodes import Node
from symbellman.render.figures.scene import Words, unit

DOT = 2.6
"""The radius of the dot where an action branches."""
_LANE = 44
"""Degrees between arrows that join the same two states."""
_UP = -1j


class Link(NamedTuple):
    """One arrow, or an action that branches at a dot into an arrow for each target."""

    source: int
    targets: Sequence[int]
    label: Words | None
    branch_labels: Sequence[Words | None] = ()

    @property
    def room(self) -> float:
        """The gap between states that it needs in order to carry its labels."""
        labels = zip(self.targets, self.branch_labels, strict=False)
        onward = [words.width for target, words in labels if words and target != self.source]
        if onward:
            return self.stem + max(onward) + 34
        return 0 if set(self.targets) == {self.source} else self.stem + 14

    @property
    def stem(self) -> float:
        return max(34, self.label.width + 16 if self.label else 0)


class Course(NamedTuple):
    cost: float
    curve: tuple[complex, complex, complex, complex]
    side: complex = _UP - 0.01
    """Where its label would rather be, if it is straight."""


class Trunk(NamedTuple):
    """The part of a link that leaves its state: the whole arrow, or the line to its dot."""

    course: Course
    dot: complex | None = None


def _turned(direction: complex, degrees: float) -> complex:
    return direction * cmath.rect(1, math.radians(degrees))


def _angle(start: complex, end: complex) -> float:
    return math.degrees(cmath.phase(end / start))


def _bent(
    start: Node | complex, end: Node, bend: float
) -> tuple[complex, complex, complex, complex]:
    """An arc that leaves and arrives at this angle to the straight line."""
    heading = unit(end.centre - (start.centre if isinstance(start, Node) else start))
    out, back = _turned(heading, bend), _turned(-heading, -bend)
    first = start.port(out) if isinstance(start, Node) else start
    last = end.port(back)
    pull = abs(last - first) * (0.34 + abs(bend) / 700)
    return first, first + out * pull, last + back * pull, last


def trunks(nodes: Sequence[Node], links: Sequence[Link]) -> list[list[Trunk]]:
    """For each link, its possible trunks, the cheapest first."""
    bundles: dict[frozenset[int], list[int]] = defaultdict(list)
    for index, link in enumerate(links):
        bundles[frozenset((link.source, *link.targets))].append(index)
    found: list[list[Trunk]] = []
    for index, link in enumerate(links):
        ends = frozenset((link.source, *link.targets))
        node = nodes[link.source]
        if len(ends) == 1:
            away = _open_side(nodes, links, link.source)
            options = _stems(node, link, away, 0, 0) if link.branch_labels else _loops(node, away)
        else:
            bend = _lane(links, bundles[ends], index)
            targets = [nodes[target] for target in sorted(ends - {link.source})]
            aim = sum(unit(target.centre - node.centre) for target in targets) / len(targets)
            gap = min(abs(t.centre - node.centre) - t.radius - node.radius for t in targets)
            if not link.branch_labels:
                options = _arcs(node, targets[0], bend)
            else:
                options = _stems(node, link, unit(aim) if abs(aim) > 0.2 else _UP, bend, gap)
        found.append(sorted(options, key=lambda trunk: round(trunk.course.cost, 6)))
    return found


def _lane(links: Sequence[Link], bundle: Sequence[int], index: int) -> float:
    """Arrows between the same states fan out. Each keeps left, with branching ones outermost."""
    first = min(links[other].source for other in bundle)

    def rank(other: int) -> tuple[bool, int]:
        onward = links[other].source == first
        return not onward, (-1 if onward else 1) * len(links[other].branch_labels)

    lane = sorted(bundle, key=rank).index(index) - (len(bundle) - 1) / 2
    dotted = sum(bool(links[other].branch_labels) for other in bundle)
    spacing = min(_LANE + 3 * dotted, (150 + 16 * dotted) / len(bundle))
    return lane * spacing * (1 if links[index].source == first else -1)


def _open_side(nodes: Sequence[Node], links: Sequence[Link], state: int) -> complex:
    """The direction away from a state's neighbours."""
    groups = ({link.source, *link.targets} for link in links)
    neighbours = sorted({other for group in groups if state in group for other in group} - {state})
    pull = sum(unit(nodes[other].centre - nodes[state].centre) for other in neighbours)
    return unit(-pull) if abs(pull) > 0.2 else _UP


def _arcs(start: Node, end: Node, bend: float) -> Iterator[Trunk]:
    for change in (0, -11, 11, -22, 22, -33, 33, -46, 46, -60, 60, -76, 76, -95, 95):
        if abs(bend + change) < 115:
            yield Trunk(Course(abs(change) / 2, _bent(start, end, bend + change)))


def _loops(node: Node, away: complex) -> Iterator[Trunk]:
    spread = math.degrees(math.asin(min(0.4, 6.5 / node.radius)))
    for step in range(16):
        direction = _turned(_UP, 22.5 * step)
        cost = abs(_angle(away, direction)) / 15 + (0, 5, 3, 5)[step % 4]
        first, last = (node.port(_turned(direction, side * spread)) for side in (-1, 1))
        out, back = (_turned(direction, side * 30) * 31 for side in (-1, 1))
        yield Trunk(Course(cost, (first, first + out, last + back, last)))


def _stems(node: Node, link: Link, aim: complex, bend: float, gap: float) -> Iterator[Trunk]:
    for change in (0, -15, 15, -30, 30, -48, 48, -68, 68, -90, 90, -120, 120, -150, 150, 180):
        direction = _turned(aim, bend + change)
        start = node.port(direction)
        usual = max(42, link.stem * abs(direction.real), min(0.42 * gap, 80))
        side = _turned(direction, math.copysign(90, bend + change)) if bend + change else _UP
        for stretch, cost in ((1, 0), (1.4, 8), (0.72, 9)):
            dot = start + direction * usual * stretch
            third = (dot - start) / 3
            curve = (start, start + third, dot - third, dot)
            # An arrow back to the state will want the outer side for itself.
            wanted = -side if link.source in link.targets else side
            yield Trunk(Course(abs(change) / 2.5 + cost, curve, wanted), dot)


def forks(nodes: Sequence[Node], link: Link, dot: complex) -> list[list[Course]]:
    """For each branch from a dot, its possible courses, the cheapest first."""
    source = nodes[link.source]
    stem = unit(dot - source.centre)
    onward = sum(nodes[t].centre - dot for t in link.targets if t != link.source)
    outer = 1 if onward and _angle(stem, onward) > 1 else -1
    found = []
    for target in link.targets:
        node = nodes[target]
        bends: list[tuple[float, int]]
        if target == link.source:
            sizes = ((52, 0), (68, 4), (38, 6), (85, 10))
            bends = [(size * s, cost + 5 * (s != outer)) for size, cost in sizes for s in (1, -1)]
        else:
            # Carrying on from the stem looks better than a corner at the dot.
            smooth = max(-35, min(35, 0.5 * _angle(node.centre - dot or 1, stem)))
            changes = (0, -14, 14, -28, 28, -45, 45, -65, 65)
            bends = [(smooth + change, abs(change) // 3) for change in changes]
        detour = abs(node.centre - dot) / 25
        bends.sort(key=lambda option: option[1])
        found.append([Course(cost + detour, _bent(dot, node, bend)) for bend, cost in bends])
    return found
