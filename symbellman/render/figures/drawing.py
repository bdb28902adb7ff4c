"""What every figure has in common: it gives a scene, and the back ends do the rest."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, fields

from symbellman.render.blocks import Picture, steps_in
from symbellman.render.figures.lettering import Lettering
from symbellman.render.figures.scene import Scene, extent
from symbellman.render.figures.svg import svg
from symbellman.render.figures.tikz import tikz
from symbellman.render.prose import Prose
from symbellman.steps.records import Step
from symbellman.syntax.notation import Notation

_MARGIN = 3
_PAGE_WIDTH, _PAGE_HEIGHT = 680, 760
"""A larger figure would have to shrink until its labels were too small to read."""


def fits(scene: Scene) -> bool:
    box = extent(scene)
    return box.width <= _PAGE_WIDTH and box.height <= _PAGE_HEIGHT


@dataclass(frozen=True, eq=False)
class Drawing(Picture):
    proofs: Sequence[Step] = field(default=(), kw_only=True)
    """The steps behind what is drawn without words, such as a policy's arrows."""

    @abstractmethod
    def scene(self, letter: Lettering) -> Scene: ...

    @property
    def steps(self) -> Sequence[Step]:
        return list(steps_in([getattr(self, part.name) for part in fields(self) if part.repr]))

    def fits_a_page(self, notation: Notation) -> bool:
        return fits(self.scene(Lettering(notation)))

    def tikz(self, notation: Notation, prose: Prose | None = None) -> str:
        scene = self.scene(Lettering(notation, prose))
        return tikz(scene, extent(scene).grown(_MARGIN), notation)

    def svg(self, notation: Notation, prose: Prose | None = None) -> str:
        letter = Lettering(notation, prose)
        scene = self.scene(letter)
        return svg(scene, extent(scene).grown(_MARGIN), letter)
