"""Where states go: in a row, on a ring, round a hub or in layers. Neighbours are about 1 apart."""

from __future__ import annotations

import cmath
import math
from collections.abc import Iterator, Sequence
from itertools import combinations

Pair = tuple[int, int]
Places = list[complex]

_SMALLEST_WHEEL = 4
_LAYER_SPACING = 0.8


def placements(count: int, panels: Sequence[Sequence[Pair]]) -> list[Places]:
    """Places for states 0 to `count` - 1, the most promising first for these sets of arrows."""
    arrows = [arrow for panel in panels for arrow in panel]
    pairs, each = _joined(arrows), [_joined(panel) for panel in panels]
    near = [[b if a == i else a for a, b in pairs if i in (a, b)] for i in range(count)]
    written = list(range(count))
    walked = _walk(near)
    found = [_row(written), _row(walked)]
    if count > 2:
        found += [_untangled(_ring(order), pairs, written) for order in (written, walked)]
        found.append(_layers(count, arrows, near))
    if count >= _SMALLEST_WHEEL:
        hub = max(written, key=lambda state: len(near[state]))
        rim = [state for state in walked if state != hub]
        found.append(_untangled(_ring(rim, hub), pairs, rim))
    distinct = {tuple(places): places for places in map(_first_at_top_left, found)}
    return sorted(
        distinct.values(), key=lambda places: round(sum(_tangle(places, p) for p in each), 6)
    )


def _joined(arrows: Sequence[Pair]) -> list[Pair]:
    return sorted({(min(pair), max(pair)) for pair in arrows if pair[0] != pair[1]})


def _first_at_top_left(places: Places) -> Places:
    middle = sum(places) / len(places)
    across, down = (-1 if c > 1e-6 else 1 for c in ((places[0] - middle).real, places[0].imag))
    turned = [complex(across * place.real, down * place.imag) for place in places]
    return turned if any(place.imag for place in places) else places


def _walk(near: Sequence[Sequence[int]]) -> list[int]:
    """Depth first from a state with few neighbours, which puts a chain in its order."""
    order: list[int] = []
    pending = sorted(range(len(near)), key=lambda state: (len(near[state]), state), reverse=True)
    while pending:
        if (state := pending.pop()) not in order:
            order.append(state)
            pending += reversed(near[state])
    return order


def _row(order: Sequence[int]) -> Places:
    return [complex(order.index(state)) for state in range(len(order))]


def _ring(order: Sequence[int], hub: int | None = None) -> Places:
    """Clockwise from the left, with a level side at the top."""
    turn = 2 * math.pi / len(order)
    radius = max(0.5 / math.sin(turn / 2), 0 if hub is None else 1)
    first = -math.pi / 2 - turn / 2 - turn * ((len(order) - 1) // 4)
    places = {state: cmath.rect(radius, first + i * turn) for i, state in enumerate(order)}
    return [places.get(state, 0j) for state in range(len(order) + (hub is not None))]


def _layers(count: int, arrows: Sequence[Pair], near: Sequence[Sequence[int]]) -> Places:
    """Columns by distance from the first state, each ordered to follow the one before."""
    layers: list[list[int]] = []
    unseen = list(range(count))
    while unseen:
        reached = [b for a in (layers[-1] if layers else ()) for s, b in arrows if s == a]
        layer = [state for state in dict.fromkeys(reached) if state in unseen] or unseen[:1]
        unseen = [state for state in unseen if state not in layer]
        layers.append(layer)
    places: dict[int, complex] = {}
    for column, layer in enumerate(layers):
        pulls = {s: [places[n].imag for n in near[s] if n in places] or [0] for s in layer}
        for row, state in enumerate(sorted(layer, key=lambda s: sum(pulls[s]) / len(pulls[s]))):
            places[state] = complex(column, (row - (len(layer) - 1) / 2) * _LAYER_SPACING)
    return [places[state] for state in range(count)]


def _untangled(places: Places, pairs: Sequence[Pair], movable: Sequence[int]) -> Places:
    """Swap states for as long as that shortens the arrows, which on a ring also uncrosses them."""

    def length() -> float:
        return sum(abs(places[a] - places[b]) for a, b in pairs)

    best, improved = length(), True
    while improved:
        improved = False
        for a, b in combinations(movable, 2):
            places[a], places[b] = places[b], places[a]
            if (swapped := length()) < best - 1e-6:
                best, improved = swapped, True
            else:
                places[a], places[b] = places[b], places[a]
    return places


def _side(start: complex, end: complex, point: complex) -> float:
    return ((end - start).conjugate() * (point - start)).imag


def _faults(places: Places, pairs: Sequence[Pair]) -> Iterator[float]:
    segments = [(places[a], places[b]) for a, b in pairs]
    for start, end in segments:
        yield 0.3 * abs(end - start)
        for place in places:
            seen = (place - start) / (end - start)
            if 0.01 < seen.real < 0.99 and abs(seen.imag * (end - start)) < 0.3:
                yield 1.5
    for (a, b), (c, d) in combinations(segments, 2):
        if max(_side(a, b, c) * _side(a, b, d), _side(c, d, a) * _side(c, d, b)) < -1e-9:
            yield 2


def _tangle(places: Places, pairs: Sequence[Pair]) -> float:
    """How bad straight arrows would look, and how badly the whole would suit a page."""
    width = max(p.real for p in places) - min(p.real for p in places)
    height = max(p.imag for p in places) - min(p.imag for p in places)
    return sum(_faults(places, pairs)) + 0.3 * height + max(0, width - 6)
