"""The state-transition diagram."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

from symbellman.progress import report
from symbellman.render.figures.courses import DOT, Link
from symbellman.render.figures.drawing import Drawing, fits
from symbellman.render.figures.lettering import LARGE, NORMAL, Content, Lettering
from symbellman.render.figures.nodes import Node, nodes_for
from symbellman.render.figures.placement import Places, placements
from symbellman.render.figures.routing import Effort, Routed, Router
from symbellman.render.figures.scene import (
    ACCENT,
    HEAD,
    Line,
    Scene,
    Stroke,
    Words,
    arrow,
    dot,
)
from symbellman.syntax.notation import Notation

_LEAST_GAP = 46
_MOST_BRANCHES = 18
_PLACEMENTS = 3
_BOLD = Stroke(width=1.5)


class State(NamedTuple):
    lines: Sequence[Content]
    """Its name, and then anything to show below that."""
    terminal: bool = False


class Branch(NamedTuple):
    to: int
    chance: Content = None
    reward: Content = None


class Action(NamedTuple):
    """With one branch it is a plain arrow, which carries all of its labels."""

    source: int
    name: Content
    reward: Content
    branches: Sequence[Branch]
    bold: bool = False


class _Attempt(NamedTuple):
    nodes: Sequence[Node]
    routed: Routed


@dataclass(frozen=True, eq=False)
class StateDiagram(Drawing):
    states: Sequence[State]
    actions: Sequence[Action]
    insist: bool = False
    """Search for longer, and accept any size and more crossings. Labels must still be clear."""
    _scenes: dict[tuple[object, ...], Scene | None] = field(default_factory=dict, repr=False)

    def is_legible(self, notation: Notation) -> bool:
        return self._laid_out(Lettering(notation), self.insist) is not None

    def scene(self, letter: Lettering) -> Scene:
        # A document may be printed in a wider notation than the one it was made in.
        scene = self._laid_out(letter, self.insist) or self._laid_out(letter, True)
        if scene is None:
            nodes, links = self._parts(letter)
            attempts = _attempts(nodes, links, (2,), Effort(math.inf, sys.maxsize))
            return self._drawn(next(attempts))
        return scene

    def _parts(self, letter: Lettering) -> tuple[list[Node], list[Link]]:
        def label(*parts: Content, reward: Content) -> Words | None:
            shown = [letter(part) for part in parts if part is not None]
            shown += [] if reward is None else [letter(reward, colour=ACCENT)]
            return letter.listed(shown) if shown else None

        links = []
        for source, name, reward, branches, _ in self.actions:
            targets = [branch.to for branch in branches]
            if len(branches) == 1:
                paid = branches[0].reward if reward is None else reward
                links.append(Link(source, targets, label(name, branches[0].chance, reward=paid)))
            else:
                labels = [label(branch.chance, reward=branch.reward) for branch in branches]
                links.append(Link(source, targets, label(name, reward=reward), labels))
        contents = [
            ([letter(line, NORMAL if i else LARGE) for i, line in enumerate(lines)], terminal)
            for lines, terminal in self.states
        ]
        return nodes_for(contents), links

    def _laid_out(self, letter: Lettering, insist: bool) -> Scene | None:
        nodes, links = self._parts(letter)
        key = (insist, *(tuple(n.lines) for n in nodes), *((k.label, *k[3]) for k in links))
        if key not in self._scenes:
            self._scenes[key] = self._search(nodes, links, insist)
        return self._scenes[key]

    def _search(self, nodes: list[Node], links: list[Link], insist: bool) -> Scene | None:
        arrows = sum(len(link.targets) for link in links)
        effort = Effort(2 + arrows / 3, 9000) if insist else Effort(1 + arrows / 7, 2000)
        scales = (1, 1.3, 1.7) if insist else (1, 1.3)
        branches = sum(len(link.branch_labels) for link in links)
        if branches > _MOST_BRANCHES and not insist:
            return None
        # Many branching actions need more room from the start.
        crowding = 1 + min(0.45, max(0, 0.13 * (branches / len(nodes) - 1) * (len(nodes) - 2)))
        best, least = None, effort.most_crossings
        for attempt in _attempts(nodes, links, [crowding * s for s in scales], effort):
            if attempt.routed.clashes or attempt.routed.crossings >= least:
                continue
            scene = self._drawn(attempt)
            if insist or fits(scene):
                best, least = scene, attempt.routed.crossings - 0.5
                if least < (0.2 if insist else max(0.2, arrows / 10 - 0.5)):
                    break
        return best

    def _drawn(self, attempt: _Attempt) -> Scene:
        scene: Scene = []
        for action, route in zip(self.actions, attempt.routed.routes, strict=True):
            stroke, head = (_BOLD, 1.3 * HEAD) if action.bold else (Stroke(), HEAD)
            lines = [Line(curve, stroke, curved=True) for curve in route.curves]
            if route.dot is not None:
                scene += [lines.pop(0), dot(route.dot, DOT)]
            scene += [shape for line in lines for shape in arrow(line, head)]
            scene += route.labels
        return scene + [shape for node in attempt.nodes for shape in node.shapes()]


def _attempts(
    nodes: Sequence[Node],
    links: Sequence[Link],
    scales: Sequence[float],
    effort: Effort,
) -> Iterator[_Attempt]:
    arrows = [(link.source, target) for link in links for target in link.targets]
    hopeful = placements(len(nodes), arrows)[:_PLACEMENTS]
    for scale in scales:
        for places in hopeful:
            if effort.spent:
                return
            report("Laying out the diagram", effort.trials, effort.most_trials)
            placed = _scaled(nodes, links, places, scale)
            if routed := Router(placed, links, effort).route():
                yield _Attempt(placed, routed)


def _scaled(
    nodes: Sequence[Node], links: Sequence[Link], places: Places, scale: float
) -> list[Node]:
    """The nodes, far enough apart for the labels between them."""
    gaps = {pair: float(_LEAST_GAP) for pair in combinations(range(len(nodes)), 2)}
    counts = dict.fromkeys(gaps, 0)
    for link in links:
        for target in set(link.targets) - {link.source}:
            pair = (min(link.source, target), max(link.source, target))
            counts[pair] += 36 if link.branch_labels else 22
            gaps[pair] = max(gaps[pair], link.room, counts[pair])
    pitch = scale * max(
        (
            (gap + (nodes[a].size.real + nodes[b].size.real) / 2) / abs(places[a] - places[b])
            for (a, b), gap in gaps.items()
        ),
        default=0,
    )
    # Labels are wide and low, so rows can be closer than columns.
    down = min(pitch, max(0.75 * pitch, 100 * scale))
    return [
        node._replace(centre=complex(place.real * pitch, place.imag * down))
        for node, place in zip(nodes, places, strict=True)
    ]
