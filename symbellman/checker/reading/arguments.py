"""The states and actions that stand in the brackets of a quantity."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import pairwise

from symbellman.checker.reading.names import squeezed
from symbellman.checker.reading.vocabulary import Vocabulary
from symbellman.checker.references import ANY_ACTION, GENERAL, Ref, own
from symbellman.errors import excerpt, suggestion
from symbellman.syntax.tree import Call, Expr

_OPENING = re.compile(r" ?[(\[]")
_BRACKET = re.compile(r"[()\[\]]")
_LONGEST_ARGUMENTS = 120
_GENERIC = re.compile(r"[sSaA](?:'+|_?\{?[tk](?:\s?[-+]\s?1)?\}?|_?[ij])|[·.:ijx]|next.*|state")
_RECURSIVE = re.compile(r"\b([VvJ]_?\{?[1-9]\}?) ?=[^=\n]{0,200}\1(?![\w(\[}])")
_NUMBERING = re.compile(r"\b[VvJ]_?\{?[1-9]\}? ?(?::?=|be) ?(?:[VvJ]\W{0,4}\(|(?:the )?value)")
_FROM_ZERO = re.compile(r"[(\[]0(?:[)\]]|, )")
_SWEEP = r"\s*(?:k ?= ?)?(?P<sweep>[0-9]{1,5})\s*"
_WITH_SWEEP = [re.compile(rf"{_SWEEP},(?P<rest>.+)"), re.compile(rf"(?P<rest>.+),{_SWEEP}")]


def arguments_at(text: str, position: int) -> tuple[str, int] | None:
    if not (opening := _OPENING.match(text, position)):
        return None
    depth = 0
    for bracket in _BRACKET.finditer(text, position, position + _LONGEST_ARGUMENTS):
        depth += 1 if bracket[0] in "([" else -1
        if not depth:
            inside, end = text[opening.end() : bracket.start()], bracket.end()
            more = arguments_at(text, end) if text[end - 1 : end + 1] == "][" else None
            return (f"{inside},{more[0]}", more[1]) if more else (inside, end)
    return None


class ArgumentReader:
    def __init__(self, vocabulary: Vocabulary, text: str) -> None:
        """`text`, the whole working, shows whether the writer numbers the states."""
        self.words = vocabulary
        numbered = len(vocabulary.by_place) > 1 and not _FROM_ZERO.search(text)
        self.by_place = vocabulary.by_place if numbered else {}
        recursive = self.by_place and _RECURSIVE.search(text) and not _NUMBERING.search(text)
        self.bare_by_place = self.by_place if recursive else {}
        """`v1` is the first state if it stands on both sides of an equation, and else a sweep."""

    def names(self, letter: str, inside: str) -> tuple[str, ...] | None:
        if letter in ("p", "pi") and "|" in inside and not self.words.state(inside):
            outcome, _, given = inside.partition("|")
            inside = f"{given},{outcome}"
        patterns = {"V": ["s"], "T": ["s"], "Q": ["sa"], "A": ["sa"], "pi": ["s", "sa"], "G": []}
        patterns |= {"p": ["sas", "ss"], "r": ["s", "sa", "sas"], "R": ["s", "sa", "sas"]}
        cuts = [match.start() for match in re.finditer("[,;]", inside)][:8]
        for pattern in patterns[letter]:
            if found := self._split(pattern, inside, [-1], cuts):
                return found
        return None

    def _split(
        self, pattern: str, inside: str, made: list[int], cuts: list[int]
    ) -> tuple[str, ...] | None:
        """Names may hold commas, so each way of cutting the arguments is tried."""
        if len(made) < len(pattern):
            ways = (self._split(pattern, inside, [*made, c], cuts) for c in cuts if c > made[-1])
            return next(filter(None, ways), None)
        names: list[str] = []
        for kind, (start, end) in zip(pattern, pairwise([*made, len(inside)]), strict=True):
            part = inside[start + 1 : end]
            name = self.words.state(part) if kind == "s" else self.words.action(part, names[0])
            name = name or (self.by_place.get(part.strip()) if kind == "s" else None)
            if name is None:
                return None
            offered = self.words.offered.get(names[0]) if kind == "a" else None
            if offered and name != ANY_ACTION and name not in offered:
                return None
            names.append(name)
        return tuple(names)

    def of_the_one_state(self, ref: Ref, inside: str) -> Ref | None:
        """`Q(stay)` for an action and `V(stay)` for a policy, where only one state has a choice."""
        if self.words.mdp is None or len(self.words.mdp.transitions) != 1:
            return None
        [(state, offered)] = self.words.mdp.transitions.items()
        if ref.letter == "V" and not ref.whose and (policy := self.words.policies.find(inside)):
            return replace(ref, whose=f"={policy}").at(state)
        action = self.words.actions.find(inside)
        return ref.at(state, action) if ref.letter == "Q" and action and action in offered else None

    def of_every(self, ref: Ref, inside: str) -> Expr | None:
        """`V(·)` is the whole vector, and `Q(s1, ·)` lists the state's actions in their order."""
        where, _, last = inside.rpartition(",")
        if self.words.mdp is None or last.strip() not in ("·", "⋅", "•", ".", ":", "*"):
            return None
        if ref.letter == "V" and not where:
            return ref
        state = self.words.state(where) or ""
        if ref.letter not in ("Q", "A") or not (offered := self.words.offered.get(state)):
            return None
        return Call("tuple", tuple(ref.at(state, action) for action in offered))

    def with_sweep(self, ref: Ref, inside: str) -> tuple[Ref, tuple[str, ...] | None]:
        """`V[3][s2]` or `V(s2, 3)`. In a grid two numbers are a cell, even one outside it."""
        parts = next(filter(None, (each.fullmatch(inside) for each in _WITH_SWEEP)), None)
        numbered = parts and re.fullmatch(r"\s*\d+\s*(?:,\D*)?", parts["rest"])
        if not (parts and self.words.mdp) or (self.words.cells and numbered):
            return ref, None
        return replace(ref, sweep=int(parts["sweep"])), self.names(ref.letter, parts["rest"])

    def unnamed(self, letter: str, head: str, inside: str, known: bool) -> Expr | str | None:
        """A quantity whose arguments are not the model's, or None for a product."""
        parts = [part.strip() for part in re.split(r"[,|;]", inside)]
        if any(_GENERIC.fullmatch(part) or part in self.words.indices for part in parts):
            return GENERAL
        if len(parts) == 1 and (known or re.search(r"[-−+*/·×^]|\.[0-9]", inside)):
            return None
        if self.words.mdp is None or letter not in ("V", "Q") or head[0] in "uJ":
            return own(f"{squeezed(head)}({squeezed(inside)})")
        if letter == "Q" and (state := self.words.state(",".join(parts[:-1]))):
            actions = self.words.offered.get(state, [])
            return f"{state} has no action '{excerpt(parts[-1])}'. {suggestion(parts[-1], actions)}"
        if letter == "Q" and len(parts) == 1:
            return own(f"{squeezed(head)}({squeezed(inside)})")
        wrong = ",".join(parts[:-1] if letter == "Q" else parts)
        return f"the model has no state '{excerpt(wrong)}'. {suggestion(wrong, self.words.offered)}"
