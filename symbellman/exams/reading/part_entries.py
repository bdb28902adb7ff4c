"""One part of a question in an exam file."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from symbellman.exams.kinds import KINDS
from symbellman.exams.reading import entries as read
from symbellman.exams.spec.records import Part, Requirements
from symbellman.exams.spec.story import read_story
from symbellman.model import entries
from symbellman.model.mdp import MDP
from symbellman.model.places import ModelError, Path, at
from symbellman.syntax.tree import Expr

MOST_PLACES = 6
_ALWAYS = ("ask", "marks", "text", "space")
_COMPUTED = ("places", "require", "where", "discount")
_COUNTS = {
    "horizon": (1, 50),
    "sweeps": (1, 50),
    "choices": (2, 8),
    "space": (0, 22),
    "episodes": (1, 20),
    "steps": (1, 40),
}
_SPELLINGS = {"state": "states", "initial": "start", "in-place": "in_place"}
_MOST_MARKS = 1000


@dataclass(frozen=True)
class PartReader:
    model: MDP | None
    numbers: Collection[str]
    labels: Collection[str]
    require: Requirements
    places: int

    def __call__(self, data: Any, letter: str, path: Path) -> Part:
        given = entries.mapping(data, path, "{ask: values, policy: fast, marks: 4}")
        if "ask" not in given:
            raise ModelError(path, f"'ask' is missing. Choose from: {', '.join(KINDS)}.")
        ask = read.one_of(given["ask"], (*path, "ask"), KINDS, "kind of part")
        kind = KINDS[ask]
        if kind.computed and self.model is None:
            raise ModelError(path, f"'ask: {ask}' needs the question to have a 'model'.")
        allowed = [*_ALWAYS, *(_COMPUTED if kind.computed else ()), *kind.keys]
        allowed += [spelling for spelling, key in _SPELLINGS.items() if key in allowed]
        fields: dict[str, Any] = {}
        for spelling, entry in given.items():
            key, place = _SPELLINGS.get(spelling, spelling), (*path, spelling)
            if key not in allowed and any(key in other.keys for other in KINDS.values()):
                raise ModelError(
                    place, f"'{spelling}' has no meaning with 'ask: {ask}'. Remove it."
                )
            entries.check_keys([spelling], allowed, path)
            if key in fields:
                raise ModelError(place, f"'{key}' is given twice. Remove one.")
            fields[key] = ask if key == "ask" else self._field(key, entry, place)
        for key in ("marks", *kind.needs):
            if key not in fields or not given.get(key, fields[key]):
                raise ModelError(path, f"'{key}' is missing, which 'ask: {ask}' needs.")
        require = fields.setdefault("require", self.require)
        if "choices" in fields and require.decimals is not None:
            # Printed to more places than it has, a tidy key would stand out from the distractors.
            fields["places"] = min(fields.get("places", self.places), require.decimals)
        fields.setdefault("places", self.places)
        part = Part(letter, path, **fields)
        if self.model is not None:
            with at(path):
                kind.check(part, self.model)
        return part

    def _field(self, key: str, data: Any, path: Path) -> Any:
        if key in _COUNTS:
            return read.count(data, path, *_COUNTS[key])
        match key:
            case "marks":
                if not (marks := read.fraction(data, path, _MOST_MARKS)) or (2 * marks) % 1:
                    raise ModelError(path, "a part's marks are whole or halves, and above 0.")
                return marks
            case "places":
                return read.count(data, path, 0, MOST_PLACES)
            case "require":
                return read.requirements(data, path, self.require)
            case "where":
                return read.conditions(data, path, [*self.numbers, "answer"])
            case "text" | "answer":
                return read_story(data, path, self.numbers, self.labels)
            case "discount" | "tolerance" | "alpha":
                return read.formula(data, path, self.numbers)
            case "in_place" | "values":
                return read.switch(data, path)
            case "action" | "method":
                return entries.name(data, path)
        assert self.model is not None
        return self._about_model(self.model, key, data, path)

    def _about_model(self, model: MDP, key: str, data: Any, path: Path) -> Any:
        if key == "policy":
            try:
                with at(path):
                    model.policy(data if isinstance(data, Mapping) else entries.name(data, path))
            except ModelError as error:
                raise ModelError(path, error.problem) from None
            return data
        if key == "over":
            with at(path):
                return model.parameter(entries.name(data, path))
        if key == "states":
            return list(dict.fromkeys(_acting(model, *each) for each in read.listed(data, path)))
        return self._start(model, data, path)

    def _start(self, model: MDP, data: Any, path: Path) -> dict[str, Expr]:
        if isinstance(data, Mapping):
            return {
                _acting(model, state, (*path, state)): read.formula(v, (*path, state), self.numbers)
                for state, v in data.items()
            }
        if isinstance(data, str) and data in model.states and not data.isdecimal():
            problem = f"'start' gives starting values. To ask about one state, write state: {data}."
            raise ModelError(path, problem)
        return dict.fromkeys(_acting_states(model), read.formula(data, path, self.numbers))


def _acting(model: MDP, data: Any, path: Path) -> str:
    name = entries.name(data, path)
    if name in model.terminal:
        raise ModelError(path, f"'{name}' is terminal, so its value is fixed. Name another state.")
    with at(path):
        return name if name in _acting_states(model) else model.state(name)


def _acting_states(model: MDP) -> list[str]:
    """A model may hold episodes alone, and then they name its states."""
    seen = (sample.state for episode in model.episodes for sample in episode)
    return list(model.transitions or dict.fromkeys(seen))
