"""A report as a document: the working with its verdicts, then each fault explained."""

from __future__ import annotations

from pathlib import PurePath

from symbellman.checker.reporting.listing import printable_text, window
from symbellman.checker.reporting.report import PROSE, Line, Report
from symbellman.render.blocks import Paragraph, Section, paragraph, say
from symbellman.render.document import Document


def _annotation(line: Line) -> list[Paragraph]:
    status = None if line.status == PROSE else say("check.status", status=line.status)
    shown = window(line)[0].strip()
    found = [paragraph(say("check.quoted", number=line.number, status=status, text=shown))]
    if line.columns:
        span = printable_text(line.text[line.columns[0] - 1 : line.columns[1]][:80])
        place = say("check.place", column=line.columns[0], span=span)
        found.append(paragraph(place, *line.explanation()))
    elif notes := line.explanation():
        found.append(paragraph(*notes))
    return found


def annotated(report: Report) -> Document:
    lines = [
        block for line in report.every_line if line.text.strip() for block in _annotation(line)
    ]
    sections = [
        Section("summary", say("check.summary_heading"), [paragraph(report.summary())]),
        Section("working", say("check.working_heading"), lines),
    ]
    name = report.name and printable_text(PurePath(report.name).name)
    return Document(say("check.title", name=name), sections, report.notation)
