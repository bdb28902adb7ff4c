"""The backup diagram: a state, its actions and their outcomes, above a table of their numbers."""

from __future__ import annotations

import cmath
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from symbellman.render.figures.courses import DOT
from symbellman.render.figures.drawing import Drawing
from symbellman.render.figures.lettering import LARGE, Content, Lettering
from symbellman.render.figures.nodes import Node, nodes_for
from symbellman.render.figures.scene import (
    DARK,
    GREY,
    THIN,
    Line,
    Scene,
    Stroke,
    Text,
    Words,
    arrow,
    dot,
    unit,
)

_LEVEL = 48
_ROW = 13
_LEAF_GAP, _FAN_GAP = 7, 20
_BESIDE_DOT = 9


class Leaf(NamedTuple):
    state: Content
    terminal: bool
    entries: Sequence[Content]
    """One for each of the diagram's `leaf_headings`."""


class Fan(NamedTuple):
    action: Content
    leaves: Sequence[Leaf]
    entries: Sequence[Content] = ()
    """One for each of the diagram's `fan_headings`."""
    bold: bool = False


@dataclass(frozen=True, eq=False)
class BackupDiagram(Drawing):
    state: Sequence[Content]
    fans: Sequence[Fan]
    leaf_headings: Sequence[Content]
    fan_headings: Sequence[Content] = ()
    choice: Content = None
    """`max` or `min`, written beside an arc across the actions."""

    def scene(self, letter: Lettering) -> Scene:
        (root,) = nodes_for([([letter(line, LARGE) for line in self.state], False)])
        leaves = [leaf for fan in self.fans for leaf in fan.leaves]
        unplaced = nodes_for([([letter(leaf.state)], leaf.terminal) for leaf in leaves])
        names = [letter(fan.action) for fan in self.fans]
        entries = [letter(entry) for leaf in leaves for entry in leaf.entries]
        pitch = max([n.size.real for n in unplaced] + [e.width for e in entries]) + _LEAF_GAP
        middles = self._middles(letter, names, pitch)
        # The line to an outer dot has to pass above the name of the dot before it.
        outward = [(a, b, names[i]) for i, (a, b) in enumerate(pairwise(middles)) if a >= 0]
        outward += [(-b, -a, names[i + 1]) for i, (a, b) in enumerate(pairwise(middles)) if b < 0]
        slopes = [8 * far / (far - near - name.width - _BESIDE_DOT) for near, far, name in outward]
        level = max([root.size.imag / 2 + _LEVEL * 0.8, middles[-1] / 2.6, *slopes])
        widest = max(len(fan.leaves) for fan in self.fans) * pitch
        depth = level + max(_LEVEL * 0.8, widest / 2.6) + unplaced[0].size.imag / 2
        table = depth + unplaced[0].size.imag / 2 + 10
        foot = table + _ROW * len(self.leaf_headings) + 3
        scene, nodes = root.shapes(), iter(unplaced)
        for fan, name, middle in zip(self.fans, names, middles, strict=True):
            hub = complex(middle, level)
            stroke = Stroke(width=1.5) if fan.bold else Stroke()
            scene += [Line([root.port(unit(hub)), hub], stroke), dot(hub, DOT)]
            side = -1 if middle < 0 else 1
            scene += [Text(hub + side * _BESIDE_DOT, name, side < 0)] if name.runs else []
            half = (len(fan.leaves) - 1) * pitch / 2
            for index, leaf in enumerate(fan.leaves):
                x = middle - half + index * pitch
                node = next(nodes)._replace(centre=complex(x, depth))
                scene += [*arrow(Line([hub, node.port(-1j)])), *node.shapes()]
                scene += _column(complex(x, table), [letter(entry) for entry in leaf.entries])
            if fan.entries:
                ends = [complex(middle + s * (half + pitch / 2 - 3), foot - 8) for s in (-1, 1)]
                scene.append(Line(ends, Stroke(GREY, THIN)))
                scene += _column(complex(middle, foot), [letter(entry) for entry in fan.entries])
        margin = min(shape.box.left for shape in scene if shape.box.top > depth - _LEVEL) - 10
        for top, headings in ((table, self.leaf_headings), (foot, self.fan_headings)):
            scene += _column(complex(margin, top), [letter(h, colour=DARK) for h in headings], 1)
        if self.choice is not None and len(self.fans) > 1:
            ends = [complex(middle, level) for middle in (middles[0], middles[-1])]
            scene += _arc(root, ends, letter(self.choice))
        return scene

    def _middles(self, letter: Lettering, names: Sequence[Words], pitch: float) -> list[float]:
        """The x of each action's dot, with the state at 0."""
        widths = [
            max([len(fan.leaves) * pitch, *(letter(entry).width for entry in fan.entries)])
            for fan in self.fans
        ]
        least = max(name.width for name in names) + _BESIDE_DOT + 24
        middles = [0.0]
        for left, right in pairwise(widths):
            middles.append(middles[-1] + max((left + right) / 2 + _FAN_GAP, least))
        return [round(middle - middles[-1] / 2, 6) for middle in middles]


def _column(top: complex, entries: Sequence[Words], align: float = 0.5) -> Scene:
    return [Text(top + 1j * _ROW * row, words, align) for row, words in enumerate(entries)]


def _arc(root: Node, ends: Sequence[complex], label: Words) -> Scene:
    first, last = map(cmath.phase, ends)
    points = [cmath.rect(1, first + (last - first) * i / 16) for i in range(17)]
    radius = abs(root.port(points[-1])) + 11
    tip = points[-1] * radius
    beside = complex(max(tip.real, root.box.right) + 5, tip.imag - label.height / 2)
    return [Line([point * radius for point in points]), Text(beside, label, 0)]
