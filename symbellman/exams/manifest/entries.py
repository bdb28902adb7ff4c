"""The manifest: all that marking needs, saved with the papers. Every number is exact text."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any

from symbellman.errors import InputError
from symbellman.exact.extended import Divergent
from symbellman.exact.writing import Style
from symbellman.exams.manifest.following import Source, following
from symbellman.exams.tasks.blanks import Blank, Form
from symbellman.exams.tasks.task import Task
from symbellman.exams.variants.choices import LETTERS
from symbellman.exams.variants.supply import Posed, Variant
from symbellman.files import PathLike, read_text
from symbellman.readers.saving import to_yaml

FILE_NAME = "manifest.json"
FORMAT, VERSION = "symbellman-exam", 1
BY_HAND = "by-hand"

Json = dict[str, Any]
_style = Style()


def _columns(posed: Posed) -> Iterator[tuple[str, Task, Blank | None]]:
    """`2b` for a part with one answer, and `2b1`, `2b2` for one with more."""
    for task in posed.tasks:
        part = f"{posed.question.number}{task.part.letter}"
        if len(task.blanks) < 2:
            yield part, task, next(iter(task.blanks), None)
        else:
            yield from ((f"{part}{n}", task, blank) for n, blank in enumerate(task.blanks, 1))


def manifest_of(first: Variant, seed: int | str, entries: Sequence[Json]) -> Json:
    """`entries` are those of `variant_entry`. All variants have the columns of the first."""
    columns = [
        {
            "id": column,
            "question": posed.question.number,
            "name": blank.name if blank else "marks",
            "form": str(blank.form) if blank else BY_HAND,
            "marks": str(task.part.marks / max(len(task.blanks), 1)),
            "places": blank.places(task.part.places) if blank else 0,
            "options": list(blank.options) if blank else [],
        }
        for posed in first.questions
        for column, task, blank in _columns(posed)
    ]
    record = {
        "format": FORMAT,
        "version": VERSION,
        "title": first.exam.title,
        "seed": str(seed),
        "follow_through": str(first.exam.follow_through),
        "columns": columns,
        "models": {str(q.number): to_yaml(q.model) for q in first.exam.questions if q.model},
        "variants": list(entries),
    }
    return record | {"digest": _digest(record)}


def _digest(record: Json) -> str:
    """A key that was damaged, or edited after its proof, would cost students marks."""
    content = {key: entry for key, entry in record.items() if key != "digest"}
    return sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def variant_entry(variant: Variant) -> Json:
    return {
        "id": variant.id,
        "numbers": {str(posed.question.number): posed.numbers for posed in variant.questions},
        "answers": {c: key for posed in variant.questions for c, key in _answers(posed).items()},
    }


def _text(blank: Blank, value: Any) -> Any:
    if blank.form is Form.EQUATION:
        return sorted(map(_style.python, value.branches))
    return list(value) if blank.form is Form.PICK else _style.python(value)


def _answers(posed: Posed) -> dict[str, Json]:
    found: dict[str, Json] = {}
    columns = [Source(column, task, blank) for column, task, blank in _columns(posed) if blank]
    for column, task, blank in columns:
        key: Json = {"value": _text(blank, blank.value)}
        if choices := posed.choices.get(task):
            key["choices"] = {
                letter: [_text(blank, value), wrong and wrong.mistake]
                for letter, (value, wrong) in zip(LETTERS, choices, strict=False)
            }
        elif blank.form is not Form.PICK:
            key["mistakes"] = {w.mistake: _text(blank, w.value) for w in task.wrong_answers(blank)}
        if blank.form in (Form.FORMULA, Form.EQUATION):
            key["given"] = {name: _style.python(v) for name, v in task.mdp.values.items()}
            key["discount"] = _style.python(task.mdp.dynamics.discount)
        if blank.form is Form.FORMULA:
            key["symbols"] = task.mdp.free_parameters
        if blank.form is Form.EQUATION:
            key["state"] = task.states[task.blanks.index(blank)]
            key["solution"] = _solution(task)
        found[column] = key | following(task, blank, columns)
    return found


def _solution(task: Task) -> dict[str, str]:
    try:
        values = task.setting.solution.exact
    except InputError:
        return {}
    return {s: _style.python(v) for s, v in values.items() if not isinstance(v, Divergent)}


def read_manifest(path: PathLike) -> Json:
    """From its file, or from the folder of the papers."""
    file = Path(path) / FILE_NAME if Path(path).is_dir() else Path(path)
    try:
        data = json.loads(read_text(file))
    except (json.JSONDecodeError, RecursionError):
        data = None
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise InputError(f"{file}: this is no manifest. Name the folder that 'exam' wrote.")
    if data.get("version") != VERSION:
        raise InputError(
            f"{file}: this manifest is of version {data.get('version')}, and this symbellman reads "
            f"version {VERSION}. Mark with the symbellman that wrote the papers, or a later one."
        )
    if data.get("digest") != _digest(data):
        raise InputError(
            f"{file}: this manifest has been changed since it was written. "
            "Make it again in another folder, from the same exam file and seed."
        )
    return data
