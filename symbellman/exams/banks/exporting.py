"""What the question banks share: their draws, their images and their XML."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from hashlib import sha256
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from symbellman.exams.papers.content import notation_for
from symbellman.exams.papers.pen import Pen
from symbellman.exams.variants.parallel import for_each
from symbellman.exams.variants.variant import Posed, Variant
from symbellman.files import PathLike
from symbellman.render.blocks import Figure
from symbellman.syntax.notation import Notation

Images = dict[str, bytes]
"""PNG files by name."""


class Entry(NamedTuple):
    """A question in a bank. A quiz takes one from each group."""

    group: str
    element: Element
    images: Images


Writer = Callable[[Posed, str, Pen, Images], list[tuple[str, Element]]]
"""From a draw and a variant's id, to its questions after their groups. The pen adds the images."""


def entries_of(
    variants: Sequence[Variant], write: Writer, image_folder: str, templates: PathLike | None
) -> list[Entry]:
    """Those of each different draw, under the id of the first variant that has it."""
    first = {
        (posed.question.number, posed.candidate.index): variant.number
        for variant in reversed(variants)
        for posed in variant.questions
    }

    def job(variant: Variant) -> list[Entry]:
        return [
            entry
            for posed in variant.questions
            if first[posed.question.number, posed.candidate.index] == variant.number
            for entry in _entries(posed, variant.id, write, image_folder, templates)
        ]

    found = for_each(lambda: job, variants, len(variants), "the question bank", _size)
    return [entry for entries in found for entry in entries]


def _entries(
    posed: Posed, variant: str, write: Writer, image_folder: str, templates: PathLike | None
) -> list[Entry]:
    images: Images = {}

    def address(figure: Figure, notation: Notation) -> str:
        from symbellman.render.figures.export import png

        drawing = figure.picture.svg(notation)
        name = f"{sha256(drawing.encode()).hexdigest()[:16]}.png"
        if name not in images:
            images[name] = png(drawing, dpi=120)
        return f"{image_folder}/{name}"

    with Pen("mathjax", notation_for(posed), templates=templates, image=address).proving() as pen:
        return [Entry(*written, images) for written in write(posed, variant, pen, images)]


def _size(entries: Sequence[Entry]) -> int:
    images = {name: len(image) for entry in entries for name, image in entry.images.items()}
    texts = (text for entry in entries for text in entry.element.itertext())
    return sum(images.values()) + sum(map(len, texts))


def child(parent: Element, path: str, text: str | None = None, /, **attributes: str) -> Element:
    """Add the nested elements of a path such as `name/text`, and return the innermost."""
    for tag in path.split("/"):
        parent = SubElement(parent, tag)
    parent.attrib.update(attributes)
    if text is not None:
        # XML cannot hold control characters, even escaped.
        parent.text = "".join(c if c.isprintable() or c == "\n" else " " for c in text)
    return parent


def xml_text(root: Element) -> str:
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n'
