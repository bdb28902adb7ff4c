"""The exam file. Whatever can be found wrong without drawing numbers is refused here."""

from __future__ import annotations

import pathlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from symbellman.errors import InputError
from symbellman.exams.reading import entries as read
from symbellman.exams.reading.oversights import check_oversights, map_suffices
from symbellman.exams.reading.part_entries import MOST_PLACES, PartReader
from symbellman.exams.spec.draws import Space, read_space
from symbellman.exams.spec.records import Exam, Question, Requirements, letter_of, placed
from symbellman.exams.spec.story import read_story
from symbellman.files import PathLike, read_text
from symbellman.limits import Limit
from symbellman.model import entries
from symbellman.model.mdp import MDP
from symbellman.model.places import ModelError, Path, at
from symbellman.readers.documents import Source
from symbellman.readers.model_file import from_data, load

QUESTIONS = Limit("EXAM_QUESTIONS", 200, "questions")
STATES = Limit("EXAM_STATES", 200, "states")
_EXAM_KEYS = ("title", "instructions", "places", "follow_through", "require", "questions")
_QUESTION_KEYS = ("title", "story", "model", "draw", "where", "require", "places", "show", "parts")
_LETTERS = 26


def is_exam_file(path: PathLike) -> bool:
    """Whether this is an exam, and not a model."""
    if pathlib.Path(path).suffix.lower() not in (".yaml", ".yml", ".json"):
        return False
    data = Source(str(path), read_text(path)).data()
    return isinstance(data, Mapping) and "questions" in data


def load_exam(path: PathLike) -> Exam:
    """Read an exam file. The model files that it names are found from its folder."""
    return loads_exam(read_text(path), name=str(path), folder=pathlib.Path(path).parent)


def loads_exam(text: str, *, name: str = "<exam>", folder: PathLike = ".") -> Exam:
    """Read an exam from the text of an exam file."""
    source = Source(name, text)
    data = source.data()
    with placed(source):
        if not isinstance(data, Mapping) or "questions" not in data:
            advice = "To start one from a model: symbellman exam MODEL --new exam.yaml."
            raise ModelError((), f"this is not an exam, as it has no 'questions'. {advice}")
        entries.check_keys(data, _EXAM_KEYS, ())
        listed = entries.sequence(data["questions"], ("questions",), "- {model: ..., parts: ...}")
        if not listed:
            raise ModelError(("questions",), "the exam needs at least one question.")
        with at(("questions",)):
            QUESTIONS.check(len(listed), "the exam")
        require = read.requirements(data.get("require"), ("require",), Requirements())
        places = read.count(data.get("places", 2), ("places",), 0, MOST_PLACES)
        questions = [
            _question(entry, index, require, places, source, pathlib.Path(folder))
            for index, entry in enumerate(listed)
        ]
        return Exam(
            read.line_of_text(data.get("title", "Exam"), ("title",)),
            read_story(data.get("instructions"), ("instructions",)),
            [replace(q, equations_asked=_equations_asked(q.model, questions)) for q in questions],
            read.fraction(data.get("follow_through", "1"), ("follow_through",), 1),
        )


def _equations_asked(model: MDP | None, questions: Sequence[Question]) -> frozenset[str]:
    return frozenset(
        state
        for question in questions
        for part in question.parts
        if part.ask == "equations" and model and question.model
        if question.model.transitions == model.transitions
        for state in part.states or model.transitions
    )


def _question(
    data: Any, index: int, require: Requirements, places: int, source: Source, folder: pathlib.Path
) -> Question:
    path: Path = ("questions", index)
    given = entries.mapping(data, path, "{model: chain.yaml, parts: [...]}")
    entries.check_keys(given, _QUESTION_KEYS, path)
    space = read_space(given.get("draw"), (*path, "draw"))
    model = _model(given.get("model"), (*path, "model"), space, source, folder)
    numbers = [*space, *(model.values if model else ())]
    labels = {*model.states, *(model.actions)} if model else ()
    require = read.requirements(given.get("require"), (*path, "require"), require)
    places = read.count(given.get("places", places), (*path, "places"), 0, MOST_PLACES)
    listed = entries.sequence(given.get("parts"), (*path, "parts"), "- {ask: values, marks: 4}")
    if not 1 <= len(listed) <= _LETTERS:
        problem = f"a question has from 1 to {_LETTERS} 'parts', such as {{ask: values, marks: 4}}."
        raise ModelError((*path, "parts"), problem)
    reader = PartReader(model, numbers, labels, require, places)
    parts = [reader(e, letter_of(i), (*path, "parts", i)) for i, e in enumerate(listed)]
    question = Question(
        index + 1,
        source,
        path,
        read.line_of_text(given.get("title", model.title if model else ""), (*path, "title")),
        read_story(given.get("story"), (*path, "story"), numbers, labels),
        model,
        space,
        read.conditions(given.get("where"), (*path, "where"), numbers),
        _shown(given, (*path, "show"), model, space),
        require.distinct,
        parts,
    )
    check_oversights(question)
    return question


def _model(data: Any, path: Path, space: Space, source: Source, folder: pathlib.Path) -> MDP | None:
    if entries.is_blank(data):
        return None
    if isinstance(data, Mapping):
        model = from_data(data, None, lambda inner: source((*path, *inner)))
    else:
        try:
            model = load(folder / entries.name(data, path))
        except InputError as error:
            raise ModelError(path, f"in its model: {error}") from error
    with at(path):
        STATES.check(len(model.states), "the model")
    for name in model.parameters:
        if name not in model.values and name not in space:
            advice = f"Add it under 'draw', as in {name}: [0.5, 0.8]."
            raise ModelError(path, f"the model's parameter '{name}' has no value. {advice}")
    return model


def _shown(given: Mapping[str, Any], path: Path, model: MDP | None, space: Space) -> Sequence[str]:
    if "show" not in given:
        if model and model.layout:
            return ["diagram"] if map_suffices(model, space) else ["diagram", "table"]
        return ["table"]
    known = ("table", "diagram", "nothing")
    return [read.one_of(*entry, known, "view") for entry in read.listed(given["show"], path)]
