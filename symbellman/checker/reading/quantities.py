"""Reading one named quantity, such as `V_2(s1)`, `qπ(9, left)`, `v3` or `p(s2 | s1, fast)`."""

from __future__ import annotations

import re
from dataclasses import replace

from symbellman.checker.reading.arguments import ArgumentReader, arguments_at
from symbellman.checker.reading.names import squeezed
from symbellman.checker.reading.scripts import BRACED, POLICY, ScriptReader, scripts_at
from symbellman.checker.reading.vocabulary import Vocabulary
from symbellman.checker.references import GENERAL, INDICES, Ref, own
from symbellman.syntax.tree import Expr

_VALUE_LETTERS = {"V": "V", "v": "V", "U": "V", "u": "V", "J": "V", "Q": "Q", "q": "Q", "A": "A"}
_FACT_LETTERS = {"p": "p", "P": "p", "T": "p", "Pr": "p", "r": "r", "R": "R"}
_LETTER = re.compile(r"Pr|pi(?![a-z])|(?:[Vv]al(?:ue)?|policy|greedy)(?=[(\[])|[^\W\d_]")

_CHOSEN = re.compile(r" *= *[{(]?([^\s,.;)}\x1f]+)")

Found = tuple[Expr | str, int]
"""A tree, or the reason why the quantity cannot be read, and where it ends."""


class QuantityReader:
    def __init__(self, vocabulary: Vocabulary, text: str = "") -> None:
        self.words = vocabulary
        self.scripts, self.arguments = ScriptReader(vocabulary), ArgumentReader(vocabulary, text)
        spelt = vocabulary.spelt
        self.letters = _VALUE_LETTERS | _FACT_LETTERS | {"π": "pi", "pi": "pi", "G": "G"}
        self.letters |= dict.fromkeys(("policy", "greedy", "μ"), "pi")
        self.letters |= dict.fromkeys(("Val", "Value", "val", "value"), "V")
        self.letters |= {spelt[key]: key for key in ("V", "Q", "A", "pi", "p", "G")}
        self.letters.setdefault(spelt["r"], "r")
        self.operator = re.compile(
            rf"(\( ?)?(?:T|{re.escape(vocabulary.symbol('T'))})"
            rf"(\*|[_^](?:{POLICY}|{BRACED}|\*|[0-9]))? ?"
            rf"([VUWvJ]|{re.escape(spelt['V'])})(?![a-z])"
        )

    def action_values(self, text: str) -> Ref | None:
        """`Q*` or `q_2` over a table or a dictionary. Elsewhere it is the writer's own name."""
        scripts = scripts_at(text, 1)
        whole = (scripts[-1][1] if scripts else 1) == len(text) and not text[1:].isdecimal()
        return (
            self.scripts.scripted("Q", scripts)
            if whole and self.letters.get(text[:1]) == "Q"
            else None
        )

    def alias(self, name: str, text: str, position: int) -> Found:
        """An alias with any scripts, as in `x_2`, `x*` and `x^{π_1}`. `x^2` stays a power."""
        state, scripts = self.words.aliases[name], scripts_at(text, position)
        while scripts:
            last, end = scripts[-1]
            above = self.words.notation.sweep_script == "above"
            power = re.fullmatch(r"\^ ?\{?[0-9]+\}?", last) and not above
            product = last in "*∗" and re.match(r" ?[\w(\[.]|\*|-\S", text[end : end + 2])
            if not power and not product and (ref := self.scripts.scripted("V", scripts)):
                return replace(ref.at(state), typed=name), end
            scripts.pop()
        return Ref("V", (state,), typed=name), position

    def operated(self, text: str, start: int) -> Found | None:
        """The Bellman operator on values, as in `TV`, `T* V_0(s1)` and `(T^π V_2)(s1)`."""
        if not (match := self.operator.match(text, start)):
            return None
        scripts = scripts_at(text, match.end())
        end = scripts[-1][1] if scripts else match.end()
        if match[1] and text[end : end + 1] != ")":
            return None
        end += bool(match[1])
        arguments = arguments_at(text, end)
        state = arguments and self.words.state(arguments[0])
        end = arguments[1] if arguments and state else end
        ref = self.scripts.scripted("T", scripts)
        times = squeezed((match[2] or "").lstrip("^"))
        if ref and ref.sweep == 0 and times.isdecimal() and len(times) < 6 and self.words.mdp:
            return Ref("V", (state,) if state else (), ref.whose, int(times)), end
        whose = (
            self.scripts.whose(squeezed(match[2].lstrip("^")))
            if match[2]
            else ref.whose
            if ref
            else None
        )
        named = match[3] in ("V", "J", self.words.spelt["V"]) and self.words.mdp is not None
        if not (ref and named) or ref.whose not in (None, whose):
            return GENERAL, end
        return replace(ref, names=(state,) if state else (), whose=whose), end

    def read(self, text: str, start: int, known: bool) -> Found | None:
        """`known` says that the first letter is also a parameter or an alias."""
        head = _LETTER.match(text, start)
        if not head or not (letter := self.letters.get(head[0])):
            return None
        scripts = scripts_at(text, head.end())
        end = scripts[-1][1] if scripts else head.end()
        if arguments := arguments_at(text, end):
            inside, after = arguments
            ref = self.scripts.scripted(letter, scripts)
            if self.words.mdp is not None and letter == "p" and scripts and not ref:
                origin, _, target = scripts[0][0].strip("_{}").partition(",")
                ref, inside = Ref("p"), f"{origin},{inside},{target}"
            names = self.arguments.names(letter, inside) if self.words.mdp else None
            if head[0] == "μ" and names and len(names) == 2 and "|" not in inside:
                return own(squeezed(text[start:after])), after  # An occupancy, and no policy.
            if names is None and ref and ref.sweep is None and letter in ("V", "Q"):
                ref, names = self.arguments.with_sweep(ref, inside)
            if names is None and ref and (every := self.arguments.of_every(ref, inside)):
                return every, after
            if names is None and ref and (only := self.arguments.of_the_one_state(ref, inside)):
                return only, after
            # Beside a parameter π, `π(s1)` is a product unless an action follows.
            word = _CHOSEN.match(text, after) if letter == "pi" else None
            product = known and not (word and self.words.action_named(word[1]))
            if names is not None and not (product and len(names) == 1):
                return (ref.at(*names) if ref else own(squeezed(text[start:after]))), after
            if found := self.arguments.unnamed(letter, text[start:end], inside, known):
                return found, after
        if known:
            return None
        return self._bare(head[0], letter, scripts, text, head.end())

    def _bare(
        self, typed: str, letter: str, scripts: list[tuple[str, int]], text: str, position: int
    ) -> Found | None:
        """With no arguments: `v2` or `V_A` for one state, and `V*`, `P` or `π_1` for a whole."""
        if self.words.mdp is None:
            return None
        if letter == "V" and (tail := re.compile(r"[^\W_]+(?![\w(])").match(text, position)):
            state = self.words.states.exact.get(tail[0])
            if typed == "V" and tail[0].isalpha() and not self.scripts.counter.fullmatch(tail[0]):
                short = self.words.states.guess(tail[0]) if len(tail[0]) == 1 else None
                state = state or self.words.states.find(tail[0]) or short
            if state and typed in "Vv":
                return Ref("V", (state,), typed=typed + tail[0]), tail.end()
        while True:
            end = scripts[-1][1] if scripts else position
            following = text[end : end + 1]
            product = scripts and scripts[-1][0] in "*∗" and re.match(r"[\w(\[.]", following)
            if not product and (found := self._whole(typed, letter, scripts, following)):
                return found, end
            if not (scripts and scripts[-1][0][0] in "*∗^"):
                return None
            scripts = scripts[:-1]

    def _whole(
        self, typed: str, letter: str, scripts: list[tuple[str, int]], following: str
    ) -> Ref | None:
        if following.isalnum() and following.isascii() and not (typed == "P" and following in "Vv"):
            return None
        ref = self.scripts.scripted(letter, scripts)
        if letter == "V" and scripts:
            for index, (script, _) in enumerate(scripts):
                name = script.removeprefix("_")
                state = None if script[0] == "^" or self.scripts.counter.fullmatch(name) else name
                rest = self.scripts.scripted("V", scripts[:index] + scripts[index + 1 :])
                found = (
                    state
                    and rest
                    and (
                        self.words.state(state) or self.arguments.bare_by_place.get(squeezed(state))
                    )
                )
                if (
                    rest
                    and found
                    and found not in INDICES
                    and not (ref and ref.whose != rest.whose)
                ):
                    # `typed` lets V_2 be read as a whole sweep where a vector stands beside it.
                    return replace(rest.at(found), typed=squeezed(name))
        if ref is None or letter in ("pi", "T"):
            return ref
        if letter == "V":
            return ref if typed in ("V", "v", self.words.spelt["V"]) or scripts else None
        if letter == "G":
            return ref if ref.sweep is not None else None
        matrices = {self.words.spelt["P"]: "P", "r": "r", "R": "r", self.words.spelt["r"]: "r"}
        return (
            replace(ref, letter=matrices[typed])
            if typed in matrices and ref.sweep is None
            else None
        )
