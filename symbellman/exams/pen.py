"""Rendering the many small parts of one question."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from symbellman.render.blocks import Block, Inline, Section, steps_in
from symbellman.render.formats import layout_for
from symbellman.render.layout import Format, Settings
from symbellman.render.templates import blaming
from symbellman.steps.records import Step
from symbellman.steps.verifier import verify
from symbellman.syntax.notation import Notation


class Pen:
    """Get one from `writing`."""

    def __init__(self, layout: Format, body_template: str) -> None:
        self._layout, self._body_template = layout, body_template
        self.steps: dict[Step, None] = {}

    def body(self, blocks: Iterable[Block]) -> str:
        if not (listed := list(blocks)):
            return ""
        self.steps |= dict.fromkeys(steps_in(listed))
        sections = self._layout.sections([Section("", None, listed)])
        return self.fill(self._body_template, title="", sections=sections).strip("\n")

    def inline(self, item: Inline) -> str:
        self.steps |= dict.fromkeys(steps_in(item))
        return self._layout.heading(item)

    def fill(self, template: str, **variables: Any) -> str:
        return self._layout.fill(template, **variables)


@contextmanager
def writing(format: str, notation: Notation | None = None, **settings: Any) -> Iterator[Pen]:
    """The parts share premises, so all their steps are proved together, as the block ends."""
    chosen = Settings(**settings)
    with blaming(chosen.templates):
        layout = layout_for(format, notation or Notation(), "normal", chosen)
        pen = Pen(layout, "exam/body.tex.j2" if format == "latex" else layout.body_template)
        yield pen
    verify(pen.steps)
