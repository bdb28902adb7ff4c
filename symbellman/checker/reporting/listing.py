"""A report as lines of text for a terminal or a build log."""

from __future__ import annotations

import textwrap
from functools import cached_property
from typing import TYPE_CHECKING, Any

from symbellman.checker.reporting.report import PROSE, Line, Report
from symbellman.render.blocks import Inline, say
from symbellman.syntax.notation import Notation

if TYPE_CHECKING:
    from symbellman.render.layout import Format

_SHOWN = 160
_COLOURS = {"correct": "32", "follows": "33", "wrong": "1;31", "unreadable": "1;35"}


class Speaker:
    """Sentences as plain text. The templates are loaded only if there is something to say."""

    def __init__(self, notation: Notation, **settings: Any) -> None:
        self.notation, self.settings = notation, settings

    @cached_property
    def format(self) -> Format:
        from symbellman.render.formats import layout_for
        from symbellman.render.layout import Settings

        return layout_for("text", self.notation, "normal", Settings(**self.settings))

    def __call__(self, sentence: Inline) -> str:
        from symbellman.render.templates import blaming

        with blaming(self.settings.get("templates")):
            return printable_text(self.format.heading(sentence))


def printable_text(text: str) -> str:
    """The same length, with nothing in it that a terminal would obey."""
    return "".join(c if c.isprintable() else " " if c.isspace() else "\ufffd" for c in text)


def window(line: Line) -> tuple[str, int]:
    """The part of a line that is shown, and how many columns were cut from its start."""
    cut = max(line.columns[0] - _SHOWN // 2, 0) if line.columns and len(line.text) > _SHOWN else 0
    shown = printable_text(line.text[cut : cut + _SHOWN]).rstrip()
    return ("…" + shown[1:] if cut else shown) + "…" * (len(line.text) > cut + _SHOWN), cut


def listing(report: Report, every_line: bool, colour: bool, **settings: Any) -> str:
    from symbellman.render.formats.text import columns

    speak = Speaker(report.notation, **settings)
    size = len(str(len(report.every_line)))
    margin = " " * (size + 14 if every_line else 4)
    width = int(settings.get("width") or 100)
    labels = {status: speak(say("check.status", status=status)) for status in report.counts}

    def painted(text: str, line: Line) -> str:
        return f"\x1b[{_COLOURS.get(line.status, '2')}m{text}\x1b[0m" if colour else text

    rows = []
    for line in report.every_line if every_line else report.faults:
        shown, cut = window(line)
        label = labels[line.status] if line.status != PROSE else ""
        if every_line:
            rows.append(f"{line.number:>{size}} {painted(label.ljust(11), line)}  {shown}".rstrip())
        elif line.columns:
            place = f"{printable_text(report.name or '-')}:{line.number}:{line.columns[0]}"
            rows += [f"{place}: {painted(label, line)}", margin + shown]
        if line.columns:
            start, end = line.columns[0] - 1 - cut, line.columns[1] - cut
            marks = "^" * max(columns(shown[start:end]), 1)
            rows.append(margin + " " * columns(shown[:start]) + painted(marks, line))
        for sentence in line.explanation():
            rows += textwrap.wrap(
                speak(sentence),
                width,
                initial_indent=margin,
                subsequent_indent=margin + "  ",
                break_on_hyphens=False,
            )
    summary = textwrap.wrap(speak(report.summary()), width, break_on_hyphens=False)
    return "\n".join([*rows, *[""] * bool(rows), *summary]) + "\n"
