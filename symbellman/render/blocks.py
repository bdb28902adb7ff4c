"""What a document is made of. No format and no wording is decided here."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from functools import cache
from operator import attrgetter
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from symbellman.errors import ProofError
from symbellman.steps.records import Step
from symbellman.syntax.notation import Notation
from symbellman.syntax.text import TextPrinter
from symbellman.syntax.tree import Chain, Expr

if TYPE_CHECKING:
    from symbellman.render.prose import Prose

T = TypeVar("T")

DETAILS = ("brief", "normal", "full")


@dataclass(frozen=True)
class Sentence:
    """`key` is `topic.macro`, in `templates/prose/topic.j2`. `facts` are the macro's arguments."""

    key: str
    facts: Mapping[str, Any]


def say(key: str, /, **facts: Any) -> Sentence:
    return Sentence(key, facts)


@dataclass(frozen=True)
class Shown:
    """One term of a step's claim, standing alone in a table or a sentence."""

    step: Step
    index: int = -1

    @property
    def term(self) -> Expr:
        return self.step.claim.terms[self.index]


def unwrapped(item: T | Shown) -> T | Expr:
    """The term that a `Shown` shows, and anything else as it is."""
    return item.term if isinstance(item, Shown) else item


Inline: TypeAlias = Sentence | Step | Shown | Expr | str | int | None
"""A `str` is always plain text."""


@dataclass(frozen=True)
class Paragraph:
    sentences: Sequence[Inline]


def paragraph(*sentences: Inline) -> Paragraph:
    return Paragraph([sentence for sentence in sentences if sentence is not None])


@dataclass(frozen=True)
class Display:
    """Steps, one under another, aligned at their first relation."""

    steps: Sequence[Step]


@dataclass(frozen=True)
class Table:
    header: Sequence[Inline]
    rows: Sequence[Sequence[Inline]]
    align: str = ""
    """l, c or r for each column. By default the first is left and the rest are right."""
    keys: int = 1
    """How many leading columns to repeat when a table is too wide and has to be split."""


class Picture(ABC):
    """One description of a figure, which each format draws in its own way."""

    @property
    @abstractmethod
    def steps(self) -> Sequence[Step]:
        """The proofs of the numbers that it shows."""

    @abstractmethod
    def tikz(self, notation: Notation, prose: Prose | None = None) -> str:
        """A whole tikzpicture environment. Its words are the shipped ones, or those of `prose`."""

    @abstractmethod
    def svg(self, notation: Notation, prose: Prose | None = None) -> str:
        """A whole svg element."""

    def text(self, notation: Notation) -> str | None:
        """The picture in characters, if it can be drawn so."""
        return None


@dataclass(frozen=True)
class Figure:
    name: str
    """Names its label and its file, such as `diagram`."""
    picture: Picture
    caption: Sentence


@dataclass(frozen=True)
class Substeps:
    """Blocks that are shown from this level of detail upwards."""

    level: str
    blocks: Sequence[Block]


Block: TypeAlias = Paragraph | Display | Table | Figure | Substeps


@dataclass(frozen=True)
class Section:
    key: str
    heading: Inline
    blocks: Sequence[Block]
    notation: Notation | None = None
    """For a section about another model than the document's."""


def is_shown(substeps: Substeps, detail: str) -> bool:
    return DETAILS.index(substeps.level) <= DETAILS.index(detail)


def visible(blocks: Iterable[Block], detail: str) -> Iterator[Block]:
    for block in blocks:
        if not isinstance(block, Substeps):
            yield block
        elif is_shown(block, detail):
            yield from visible(block.blocks, detail)


def steps_in(part: Any) -> Iterator[Step]:
    """Every step that a part of a document shows. A relation may only be shown as a step."""
    pending = [part]
    while pending:
        if isinstance(part := pending.pop(), Step):
            yield part
        elif isinstance(part, Chain):
            raise ProofError(f"{TextPrinter()(part)} was about to be printed without a proof")
        elif contents := _contents(part.__class__):
            pending += reversed(contents(part))


@cache
def _contents(kind: type) -> Callable[[Any], Sequence[Any]] | None:
    """How to get at the parts inside something of this type, if it may hold a step."""
    if issubclass(kind, Picture):
        return attrgetter("steps")
    if issubclass(kind, Mapping):
        return lambda part: list(part.values())
    if issubclass(kind, list | tuple):
        return lambda part: part
    if not is_dataclass(kind) or issubclass(kind, Expr):
        return None
    names = [field.name for field in fields(kind)]
    return lambda part: [getattr(part, name) for name in names]
