"""What every format does: turn blocks into the plain data that its templates lay out."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from symbellman.files import PathLike
from symbellman.render.blocks import (
    Block,
    Display,
    Figure,
    Inline,
    Paragraph,
    Section,
    Table,
    visible,
)
from symbellman.render.prose import Prose, Run
from symbellman.render.templates import environment
from symbellman.syntax.notation import Notation
from symbellman.syntax.printer import Piece, joined

View = dict[str, Any]


@dataclass(frozen=True)
class Settings:
    """How to render. None of it changes the mathematics."""

    fragment: bool = False
    templates: PathLike | None = None
    width: float | None = None
    """The width of a line: in ems for LaTeX, in characters for text."""


class Format(ABC):
    template: ClassVar[str]

    def __init__(self, notation: Notation, detail: str, settings: Settings) -> None:
        self.notation, self.detail, self.settings = notation, detail, settings
        self.templates = environment(
            None if settings.templates is None else str(settings.templates)
        )
        self.prose = Prose(self.templates)

    def render(self, title: Inline, sections: Sequence[Section]) -> str:
        views = [
            {"key": s.key, "heading": self.heading(s.heading), "blocks": blocks}
            for s in sections
            if (blocks := self.blocks(s.blocks))
        ]
        template = self.templates.get_template(self.template_name())
        return template.render(title=self.heading(title), sections=views)

    def template_name(self) -> str:
        return self.template

    def blocks(self, blocks: Iterable[Block]) -> list[View]:
        views = (self.block(block) for block in visible(blocks, self.detail))
        return [view for view in views if view]

    def block(self, block: Block) -> View | None:
        match block:
            case Paragraph(sentences) if text := self.paragraph(sentences):
                return {"kind": "paragraph", "text": text}
            case Display(steps) if steps:
                return {"kind": "display", **self.display(block)}
            case Table() if block.rows:
                return {"kind": "table", **self.table(block)}
            case Figure(name) if drawn := self.figure(block):
                caption = self.paragraph([block.caption])
                return {"kind": "figure", "name": name, "caption": caption, **drawn}
        return None

    def inline(self, item: Inline) -> Piece:
        return joined(map(self.run, self.prose.runs(item)))

    def heading(self, item: Inline) -> str:
        return self.inline(item).text

    def paragraph(self, sentences: Sequence[Inline]) -> str:
        return " ".join(filter(None, (self.inline(sentence).text for sentence in sentences)))

    def parts_of(self, table: Table, width: float, padding: float) -> list[View]:
        """The table, split by columns into as many parts as it takes to fit the width."""
        cells = [[self.cell(cell) for cell in row] for row in (table.header, *table.rows)]
        widths = [max(cell.width for cell in column) for column in zip(*cells, strict=True)]
        align = table.align or "l" + "r" * (len(widths) - 1)
        keys = list(range(table.keys))
        groups = [list(keys)]
        for index in range(table.keys, len(widths)):
            needed = sum(widths[i] + padding for i in (*groups[-1], index))
            if needed > width and groups[-1] != keys:
                groups.append(list(keys))
            groups[-1].append(index)
        return [
            {
                "align": "".join(align[i] for i in group),
                "widths": [widths[i] for i in group],
                "header": [cells[0][i].text for i in group],
                "rows": [[row[i].text for i in group] for row in cells[1:]],
            }
            for group in groups
        ]

    def cell(self, item: Inline) -> Piece:
        return self.inline(item)

    @abstractmethod
    def run(self, run: Run) -> Piece:
        """Escaped text, or inline mathematics."""

    @abstractmethod
    def display(self, display: Display) -> View: ...

    @abstractmethod
    def table(self, table: Table) -> View: ...

    @abstractmethod
    def figure(self, figure: Figure) -> View | None: ...
