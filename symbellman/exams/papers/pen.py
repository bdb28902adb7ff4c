"""Rendering the many small parts of one question."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from symbellman.render.blocks import Block, Inline, Paragraph, Section, Sentence, Table, steps_in
from symbellman.render.formats import layout_for
from symbellman.render.layout import Format, Settings
from symbellman.render.templates import blaming
from symbellman.steps.records import Step
from symbellman.steps.verifier import verify
from symbellman.syntax.notation import Notation


class Pen:
    """Write with it only inside `proving`."""

    def __init__(self, layout: Format, body_template: str) -> None:
        self._layout, self._body_template = layout, body_template
        self.steps: dict[Step, None] = {}
        self._written: dict[Hashable, str] = {}

    def repeated(self, item: Inline | list[Block]) -> str:
        """What many variants share is set once. Each variant's steps are still proved."""
        if (key := _wording(item)) not in self._written:
            self._written[key] = self.body(item) if isinstance(item, list) else self.inline(item)
        self.steps |= dict.fromkeys(steps_in(item))
        return self._written[key]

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
    def proving(self) -> Iterator[Pen]:
        """The parts share premises, so all their steps are proved together, as the block ends."""
        self.steps = {}
        with blaming(self._layout.settings.templates):
            yield self
        verify(self.steps)


def _wording(part: Any) -> Hashable:
    """Equal only for parts that print alike."""
    match part:
        case Step():
            return part.claim
        case Sentence(key, facts):
            return key, _wording(facts)
        case Paragraph(sentences):
            return Paragraph, _wording(sentences)
        case Table(header, rows, align, keys):
            return Table, _wording([header, rows, align, keys])
        case Mapping():
            return tuple((key, _wording(value)) for key, value in part.items())
        case list() | tuple():
            return tuple(map(_wording, part))
    return type(part).__name__, part


def pen_for(format: str, notation: Notation | None = None, **settings: Any) -> Pen:
    chosen = Settings(**settings)
    with blaming(chosen.templates):
        layout = layout_for(format, notation or Notation(), "normal", chosen)
    return Pen(layout, "exam/body.tex.j2" if format == "latex" else layout.body_template)


def writing(
    format: str, notation: Notation | None = None, **settings: Any
) -> AbstractContextManager[Pen]:
    return pen_for(format, notation, **settings).proving()
