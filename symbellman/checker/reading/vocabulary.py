"""What the writer may call the model's states, actions, policies and parameters."""

from __future__ import annotations

import re
from functools import cached_property

from symbellman.checker.reading.markup import rows_of
from symbellman.checker.reading.names import NUMBERED, Names, folded, squeezed
from symbellman.checker.references import ANY_ACTION, ANY_NEXT, ANY_STATE, DISCOUNT, Ref
from symbellman.model.mdp import MDP
from symbellman.model.policy import UNIFORM
from symbellman.syntax import greek
from symbellman.syntax.notation import Notation
from symbellman.syntax.tree import Expr, Name

CELL_READINGS = ("row-column", "xy", "row-column-1", "xy-0")
"""What `(2, 1)` may mean in a grid whose states have other names."""

_NAMED_ARGUMENT = re.compile(r"^\s*(?:[sSaA]_?[t0]?'?|state|action)\s*=\s*")
_CELL = re.compile(r"r([0-9]{1,3})c([0-9]{1,3})")
_DIRECTIONS = ("↑ up north", "↓ down south", "← left west", "→ right east", "○ stay")


def _argument(text: str, names: Names) -> str:
    """Without `s=`, the word `state` or quotes."""
    if text.strip() in names.exact:
        return text.strip()
    return re.sub(r"^'(.*)'$|^state\s+", r"\1", _NAMED_ARGUMENT.sub("", text).strip())


class Vocabulary:
    def __init__(self, mdp: MDP | None, cell_reading: str = CELL_READINGS[0]) -> None:
        self.mdp, self.cell_reading = mdp, cell_reading
        self.notation = mdp.notation if mdp else Notation()
        self.used_cells = False
        """Whether anything read so far depends on `cell_reading`."""
        self.missed_cells = 0
        """How many cells have been named that it puts outside the grid."""
        self.offered: dict[str, list[str]] = {}
        if mdp is not None:
            self.offered = {state: list(actions) for state, actions in mdp.transitions.items()}
            for sample in () if mdp.transitions else (s for e in mdp.episodes for s in e):
                if sample.action not in self.offered.setdefault(sample.state, []):
                    self.offered[sample.state].append(sample.action)
                self.offered.setdefault(sample.to, [])
            self.offered |= {state: [] for state in mdp.terminal}
        labels = {name: next(rows_of(tex)).text for name, tex in self.notation.labels.items()}
        self.states = Names(self.offered, labels, "s")
        self.actions = Names((a for each in self.offered.values() for a in each), labels, "a")
        self.policies = Names([*mdp.policies, UNIFORM] if mdp else [], labels, "")
        self.aliases = {alias: state for state, alias in mdp.aliases.items()} if mdp else {}
        self.parameters = self._parameters(mdp) if mdp else {}
        """Each name that may be typed, to the parameter that it stands for."""
        self.spelt = {key: self.symbol(key) for key in ("V", "Q", "A", "pi", "p", "r", "G", "P")}
        self.indices = {"s": ANY_STATE, "s'": ANY_NEXT, "a": ANY_ACTION}
        self.indices |= {self.symbol(key): index for key, index in self.indices.items()}
        self._found: dict[str, str | None] = {}

    def forget_cells(self) -> None:
        """Start on another text."""
        self.used_cells, self.missed_cells, self._found = False, 0, {}

    def symbol(self, standard: str) -> str:
        letter = self.notation.letter(standard)
        return greek.LETTERS.get(letter, letter)

    def _parameters(self, mdp: MDP) -> dict[str, str]:
        discount = dict.fromkeys(["gamma", self.notation.discount], DISCOUNT)
        if self.notation.discount != "gamma" and "gamma" in mdp.aliases.values():
            del discount["gamma"]
        found = discount | {name.replace("_", ""): name for name in mdp.parameters}
        found |= {name: name for name in mdp.parameters}
        for name, tex in self.notation.parameter_labels.items():
            shown = squeezed(next(rows_of(tex)).text)
            found["".join(greek.NAMES.get(letter, letter) for letter in shown)] = name
        return found | {shown: name for name, shown in self.notation.renamed.items()}

    def parameter(self, name: str) -> str | None:
        return self.parameters.get(name) or self.parameters.get(name.replace("_", ""))

    def value_named(self, name: str) -> Expr | None:
        """A parameter, or the value of the state that has just this name or alias."""
        if parameter := self.parameter(name):
            return Name(parameter)
        state = self.aliases.get(name) or self.states.exact.get(name)
        return None if state is None else Ref("V", (state,), typed=name)

    @cached_property
    def cells(self) -> dict[tuple[int, int], str]:
        """The state at each row and column, if the model is a grid."""
        if self.mdp is not None and self.mdp.layout is not None:
            return {cell: state for state, cell in self.mdp.layout.cells.items()}
        places = ((_CELL.fullmatch(state), state) for state in self.offered)
        found = {(int(match[1]), int(match[2])): state for match, state in places if match}
        return found if len(found) > len(self.offered) / 2 else {}

    @cached_property
    def shape(self) -> tuple[int, int]:
        if self.mdp is not None and self.mdp.layout is not None:
            return self.mdp.layout.rows, self.mdp.layout.columns
        rows, columns = zip((-1, -1), *self.cells, strict=True)
        return max(rows) + 1, max(columns) + 1

    def _cell(self, text: str) -> str | None:
        place = re.fullmatch(r"s?([0-9]{1,4})(?:,([0-9]{1,3}))?", folded(text))
        if not place or not self.cells or not all(map(_CELL.fullmatch, self.cells.values())):
            return None
        self.used_cells = True
        (rows, columns), first = self.shape, int(place[1])
        if place[2] is None:
            return self.cells.get(divmod(first - (self.cell_reading == "row-column-1"), columns))
        second = int(place[2])
        found = self.cells.get(
            {
                "row-column": (first, second),
                "row-column-1": (first - 1, second - 1),
                "xy": (rows - second, first - 1),
                "xy-0": (rows - 1 - second, first),
            }[self.cell_reading]
        )
        self.missed_cells += found is None
        return found

    @cached_property
    def drawn(self) -> list[str]:
        """The states as a picture has them: by rows, by number, or between the two ends."""
        if self.cells:
            return [self.cells[cell] for cell in sorted(self.cells)]
        states = list(self.offered)
        numbers = {s: int(found[2]) for s in states if (found := NUMBERED.fullmatch(s[:30]))}
        if len(set(numbers.values())) == len(states):
            return sorted(states, key=numbers.__getitem__)
        ends = [state for state in states if not self.offered[state]]
        return [ends[0], *states[:-2], ends[1]] if len(ends) == 2 else states

    @cached_property
    def by_place(self) -> dict[str, str]:
        """`1` for the first state, where no name has a number of its own."""
        if re.search("[0-9]", "".join(self.offered)):
            return {}
        return {str(n): state for n, state in enumerate(self.offered, 1) if self.offered[state]}

    def state(self, text: str) -> str | None:
        """The state that an argument names, or the index that it is."""
        if text not in self._found:
            bare = _argument(text, self.states)
            index = self.indices.get(bare)
            self._found[text] = (
                self.states.exact.get(bare)
                or (index if index != ANY_ACTION else None)
                or (None if "'" in bare and not self.states.find(bare) else self._loosely(bare))
            )
        return self._found[text]

    def _loosely(self, text: str) -> str | None:
        found = self.states.find(text) or self.aliases.get(text) or self._cell(text)
        ends = [state for state, actions in self.offered.items() if not actions]
        if not found and len(ends) == 1 and folded(text) in ("terminal", "end"):
            return ends[0]
        return found or self.states.guess(text)

    def action(self, text: str, state: str | None = None) -> str | None:
        bare = _argument(text, self.actions)
        if bare not in self.actions.exact and self.indices.get(bare) == ANY_ACTION:
            return ANY_ACTION
        offered = self.offered.get(state or "", [])
        found = self.action_named(bare) or self.actions.guess(bare, offered)
        places = {} if self.cells else {str(n): name for n, name in enumerate(offered, 1)}
        return found or places.get(bare)

    def action_named(self, text: str) -> str | None:
        """By its name, or by an arrow or another word for its direction."""
        typed = text.strip("{} ").lower()
        alike = next((words.split() for words in _DIRECTIONS if typed in words.split()), [])
        return next(
            filter(None, map(self.actions.find, [text, text.replace("^", ""), *alike])), None
        )
