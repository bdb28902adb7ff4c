"""The CSV of students' answers: a row for each student, or a row for each answer."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from typing import NamedTuple

from symbellman.errors import excerpt
from symbellman.exams.manifest.stored import Json
from symbellman.files import PathLike, unguarded
from symbellman.readers.spreadsheet import Record, Sheet, heading, read_sheet

_WHO = {
    "student": ["student id", "student number", "student name", "candidate", "name", "id"],
    "variant": ["variant id", "version", "paper"],
}
_ONE_A_ROW = {"part": ["question", "blank"], "answer": ["response"]}
_VARIANT = re.compile(r"(?i)(?:variant\s*)?([0-9]{1,9})(?:[.,]0+)?(?:\s*[-–\s]?\s*([a-z]{3}))?")


class Response(NamedTuple):
    student: str
    variant: Json
    cells: dict[str, str]


def _headings(manifest: Json) -> dict[str, list[str]]:
    """Each column's id, with `Q1b2`, `1(b)2` and `1b V(s2)` where those name it alone."""
    spellings = {
        column["id"]: [f"Q{column['id']}", column["id"].rstrip("0123456789") + column["name"]]
        for column in manifest["columns"]
    }
    uses = Counter(heading(text) for name, texts in spellings.items() for text in (name, *texts))
    return {name: [t for t in texts if uses[heading(t)] == 1] for name, texts in spellings.items()}


def read_responses(path: PathLike, manifest: Json) -> tuple[Sheet, list[Response]]:
    answers = _headings(manifest)
    sheet = read_sheet(path, _WHO | answers)
    header = sheet.header.cells if sheet.header else ()
    # A class list often has both a name and a number. The first of them names the student.
    first = next((cell for cell in header if sheet.meaning(cell) == "student"), "student")
    who = _WHO | {"student": [] if heading(first) == "student" else [first]}
    wide = any(sheet.meaning(cell) in answers for cell in header)
    if not wide and sheet.header and not any(heading(c) in ("answer", "response") for c in header):
        some = ", ".join(list(answers)[:4])
        raise sheet.error(
            sheet.header.line, f"no column holds answers. Head them {some} and so on."
        )
    named = sheet
    sheet = read_sheet(path, who | (answers if wide else _ONE_A_ROW))
    variants = {int(variant["id"].split("-")[0]): variant for variant in manifest["variants"]}
    found: dict[str, Response] = {}
    for record in sheet.records(optional=answers):
        cells = {key: unguarded(text) for key, text in record.cells.items() if key not in _WHO}
        if not (student := record.cells["student"]):
            if any(cells.values()):
                raise sheet.error(record.line, "these answers have no student. Add the name.")
            continue
        variant = _variant(sheet, record, variants)
        if not wide:
            cells = {_column(named, record, answers): cells["answer"]}
        earlier = found.setdefault(student, Response(student, variant, {}))
        if earlier.variant is not variant or earlier.cells.keys() & cells.keys():
            problem = f"'{excerpt(student)}' is given twice. Remove one row, or tell them apart."
            raise sheet.error(record.line, problem)
        earlier.cells.update(cells)
    if not found:
        raise sheet.error(
            sheet.rows[0].line, "there are no students. Fill in the column 'student'."
        )
    return sheet, list(found.values())


def _column(sheet: Sheet, record: Record, answers: dict[str, list[str]]) -> str:
    if (column := sheet.meaning(record.cells["part"])) not in answers:
        known = excerpt(", ".join(answers), 120)
        problem = f"there is no answer '{excerpt(record.cells['part'])}'. Choose from: {known}."
        raise sheet.error(record.line, problem)
    return str(column)


def _variant(sheet: Sheet, record: Record, variants: dict[int, Json]) -> Json:
    text = unicodedata.normalize("NFKC", record.cells["variant"])
    match = _VARIANT.fullmatch(text)
    if not match or int(match[1]) not in variants:
        ids = f"{variants[1]['id']} to {variants[len(variants)]['id']}"
        problem = f"there is no variant '{excerpt(text)}'"
        if not text:
            student = excerpt(record.cells["student"])
            problem = f"'{student}' has no variant. Add it, or remove the row"
        raise sheet.error(record.line, f"{problem}. The variants run from {ids}.")
    variant = variants[int(match[1])]
    if match[2] and not variant["id"].endswith(match[2].upper()):
        raise sheet.error(
            record.line,
            f"variant {int(match[1])} is {variant['id']}, not '{excerpt(text)}'. "
            "Check the id on the paper, and that this folder is of the same exam and seed.",
        )
    return variant
