"""The search for a clear transition diagram: places for the states, then routes between them."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from symbellman.progress import report
from symbellman.render.figures.courses import Link
from symbellman.render.figures.nodes import Node
from symbellman.render.figures.placement import Places, placements
from symbellman.render.figures.routing import Effort, Routed, Router

_LEAST_GAP = 46
_MOST_BRANCHES = 18
_PLACEMENTS = 3

Panels = Sequence[Sequence[Link]]
"""The links of each panel. The states have the same places in all of them."""


class Attempt(NamedTuple):
    nodes: Sequence[Node]
    panels: Sequence[Routed]
    good_enough: bool = False

    @property
    def crossings(self) -> float:
        return sum(routed.crossings for routed in self.panels)


def clear_attempts(nodes: Sequence[Node], panels: Panels, insist: bool) -> Iterator[Attempt]:
    """Layouts in which no label is touched and few arrows cross."""
    arrows = sum(len(link.targets) for links in panels for link in links)
    branches = sum(len(link.branch_labels) for links in panels for link in links)
    if branches > _MOST_BRANCHES and not insist:
        return
    effort = Effort(2 + arrows / 3, 9000) if insist else Effort(1 + arrows / 7, 2000)
    # Many branching actions need more room from the start.
    crowding = 1 + min(0.45, max(0, 0.13 * (branches / len(nodes) - 1) * (len(nodes) - 2)))
    scales = [crowding * scale for scale in ((1, 1.3, 1.7) if insist else (1, 1.3))]
    content = 0.7 if insist else max(0.7, arrows / 10)
    for attempt in _attempts(nodes, panels, scales, effort):
        clashes = any(routed.clashes for routed in attempt.panels)
        if not clashes and attempt.crossings < effort.most_crossings:
            yield attempt._replace(good_enough=attempt.crossings < content)


def any_attempt(nodes: Sequence[Node], panels: Panels) -> Attempt:
    return next(_attempts(nodes, panels, (2,), Effort(math.inf, sys.maxsize)))


def _attempts(
    nodes: Sequence[Node], panels: Panels, scales: Sequence[float], effort: Effort
) -> Iterator[Attempt]:
    arrows = [[(link.source, to) for link in links for to in link.targets] for links in panels]
    hopeful = placements(len(nodes), arrows)[:_PLACEMENTS]
    for scale in scales:
        for places in hopeful:
            if effort.spent:
                return
            report("Laying out the diagram", effort.trials, effort.most_trials)
            pitch = scale * max(_pitch(nodes, links, places) for links in panels)
            # Labels are wide and low, so rows can be closer than columns.
            down = min(pitch, max(0.75 * pitch, 100 * scale))
            placed = [
                node._replace(centre=complex(place.real * pitch, place.imag * down))
                for node, place in zip(nodes, places, strict=True)
            ]
            routed = []
            for links in panels:
                if not (found := Router(placed, links, effort).route()):
                    break
                routed.append(found)
            else:
                yield Attempt(placed, routed)


def _pitch(nodes: Sequence[Node], links: Sequence[Link], places: Places) -> float:
    """The scale at which the states are far enough apart for the labels between them."""
    gaps = {pair: float(_LEAST_GAP) for pair in combinations(range(len(nodes)), 2)}
    counts = dict.fromkeys(gaps, 0)
    for link in links:
        for target in set(link.targets) - {link.source}:
            pair = (min(link.source, target), max(link.source, target))
            counts[pair] += 36 if link.branch_labels else 22
            gaps[pair] = max(gaps[pair], link.room, counts[pair])
    return max(
        (
            (gap + (nodes[a].size.real + nodes[b].size.real) / 2) / abs(places[a] - places[b])
            for (a, b), gap in gaps.items()
        ),
        default=0,
    )
