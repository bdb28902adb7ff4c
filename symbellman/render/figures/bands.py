"""The stretches of an x axis, named in a strip above the plot where thin ones are widened."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from symbellman.render.figures.axes import Axes, flowed
from symbellman.render.figures.lettering import SMALL, Content, Lettering
from symbellman.render.figures.scene import DARK, PALE, THIN, Area, Line, Scene, Stroke, Text

_FUNNEL, _STRIP = 16, 13
"""The heights of the part that slants to the true places, and of the part that holds the names."""
_GAP = 9
_OVERHANG = 1.4
"""How much wider than the plot the strip may be."""


class Band(NamedTuple):
    low: float
    high: float
    label: Content = None
    border: Content = None
    """The name of `low`, where the band before it ends."""


def spread(wanted: Sequence[float], gaps: Sequence[float]) -> list[float]:
    """The places nearest to those wanted that are at least `gaps` apart, with the ends fixed.

    If the gaps need more room than that, the last end moves outwards.
    """
    # Taking away the room that earlier gaps need leaves an isotonic regression.
    offsets = list(accumulate(gaps, initial=0.0))
    pools: list[tuple[float, int]] = []
    for place, offset in zip(wanted[1:-1], offsets[1:-1], strict=True):
        total, count = place - offset, 1
        while pools and pools[-1][0] / pools[-1][1] > total / count:
            earlier = pools.pop()
            total, count = total + earlier[0], count + earlier[1]
        pools.append((total, count))
    first, last = wanted[0], max(wanted[0], wanted[-1] - offsets[-1])
    inner = (min(max(total / count, first), last) for total, count in pools for _ in range(count))
    return [start + offset for start, offset in zip([first, *inner, last], offsets, strict=True)]


def banded(bands: Sequence[Band], axes: Axes, letter: Lettering, key_top: float) -> Scene:
    """Each band's label stands in the strip. If one does not fit, all are numbered and keyed."""
    box = axes.box
    true = [box.left, *(axes.x(band.low) for band in bands[1:]), box.right]
    numbers = [letter(n, SMALL) for n in range(1, len(bands) + 1)]
    borders = [letter(x, SMALL) for x in (None, *(band.border for band in bands[1:]), None)]
    # If there is no room to name every border, every second or third is named.
    stride = math.ceil(sum(words.width + _GAP for words in borders) / (_OVERHANG * box.width))
    room = max(words.width + _GAP for words in borders) / stride
    gaps = [
        max(number.width + 6, (a.width + b.width) / 2 + _GAP if stride == 1 else room)
        for number, (a, b) in zip(numbers, pairwise(borders), strict=True)
    ]
    edges = spread(true, gaps)
    foot, top = box.top - _FUNNEL, box.top - _FUNNEL - _STRIP
    sides = [
        [complex(x, box.bottom), complex(x, box.top), complex(edge, foot), complex(edge, top)]
        for x, edge in zip(true, edges, strict=True)
    ]
    scene: Scene = [Area([[*a, *b[::-1]]], PALE) for a, b in list(pairwise(sides))[1::2]]
    scene += (Line(side, Stroke(DARK, THIN)) for side in sides)
    named = list(zip(edges, borders, strict=True))[1:-1:stride]
    scene += (Text(complex(edge, top - 6), words) for edge, words in named)
    names = [letter(band.label, SMALL) for band in bands]
    cells = list(pairwise(edges))
    if not all(0 < n.width < b - a - 4 for n, (a, b) in zip(names, cells, strict=True)):
        names = numbers
        listed = [(n, band.label) for n, band in enumerate(bands, 1) if band.label is not None]
        entries = [letter((n, ": ", label), SMALL) for n, label in listed]
        places = flowed([entry.width for entry in entries], key_top * 1j, box.width)
        scene += (Text(place, entry, 0) for place, entry in zip(places, entries, strict=True))
    middles = (complex(a + b, top + foot) / 2 for a, b in cells)
    return [*scene, *map(Text, middles, names)]
