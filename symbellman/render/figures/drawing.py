"""What every figure has in common: it gives a scene, and the back ends do the rest."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, fields

from symbellman.render.blocks import Picture, steps_in
from symbellman.render.figures.lettering import Lettering
from symbellman.render.figures.scene import Scene, extent
from symbellman.render.figures.svg import svg
from symbellman.render.figures.tikz import tikz
from symbellman.steps.records import Step
from symbellman.syntax.notation import Notation

_MARGIN = 3


@dataclass(frozen=True, eq=False)
class Drawing(Picture):
    @abstractmethod
    def scene(self, letter: Lettering) -> Scene: ...

    @property
    def steps(self) -> Sequence[Step]:
        return list(steps_in([getattr(self, field.name) for field in fields(self)]))

    def tikz(self, notation: Notation) -> str:
        scene = self.scene(Lettering(notation))
        return tikz(scene, extent(scene).grown(_MARGIN), notation)

    def svg(self, notation: Notation) -> str:
        letter = Lettering(notation)
        scene = self.scene(letter)
        return svg(scene, extent(scene).grown(_MARGIN), letter)
