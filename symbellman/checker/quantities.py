"""Reading one named quantity, such as `V_2(s1)`, `qπ(9, left)`, `v3` or `p(s2 | s1, fast)`."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import pairwise

from symbellman.checker.references import (
    ANY_ACTION,
    GENERAL,
    INDICES,
    OPTIMAL,
    Ref,
    own,
)
from symbellman.checker.vocabulary import Vocabulary, squeezed
from symbellman.errors import excerpt, suggestion
from symbellman.syntax.tree import Expr

_BRACED = r"\{(?:[^{}]|\{[^{}]{0,30}\}){1,60}\}"
_POLICY = rf"(?:[πμ]|pi(?![a-z]))(?:_?[0-9]+|_{_BRACED}|_[^\W_]+)?(?:\^?\*|\^\{{\*\}})?'*"
_SCRIPT = re.compile(
    rf"[_^] ?(?:{_POLICY}|{_BRACED}|\([^()]{{1,20}}\)|[*∗∞]|[0-9]+|[^\W_]+'*)"
    rf"|[*∗]|[0-9]+|{_POLICY}|'+"
    r"|[kn](?:[-+]1)?(?=[(\[])"
)
_OPENING = re.compile(r" ?[(\[]")
_BRACKET = re.compile(r"[()\[\]]")
_LONGEST_ARGUMENTS = 120
_GENERIC = re.compile(r"[sSaA](?:'+|_?\{?[tk](?:\s?[-+]\s?1)?\}?|_?[ij])|[·.:ijx]|next.*|state")
_VALUE_LETTERS = {"V": "V", "v": "V", "U": "V", "u": "V", "J": "V", "Q": "Q", "q": "Q", "A": "A"}
_FACT_LETTERS = {"p": "p", "P": "p", "T": "p", "Pr": "p", "r": "r", "R": "R"}
_LETTER = re.compile(r"Pr|pi(?![a-z])|(?:[Vv]al(?:ue)?|policy|greedy)(?=[(\[])|[^\W\d_]")

_RECURSIVE = re.compile(r"\b([VvJ]_?\{?[1-9]\}?) ?=[^=\n]{0,200}\1(?![\w(\[}])")
_NUMBERING = re.compile(r"\b[VvJ]_?\{?[1-9]\}? ?(?::?=|be) ?(?:[VvJ]\W{0,4}\(|(?:the )?value)")
_CHOSEN = re.compile(r" *= *[{(]?([^\s,.;)}\x1f]+)")
_FROM_ZERO = re.compile(r"[(\[]0(?:[)\]]|, )")
_SWEEP = r"\s*(?:k ?= ?)?(?P<sweep>[0-9]{1,5})\s*"
_WITH_SWEEP = [re.compile(rf"{_SWEEP},(?P<rest>.+)"), re.compile(rf"(?P<rest>.+),{_SWEEP}")]

Found = tuple[Expr | str, int]
"""A tree, or the reason why the quantity cannot be read, and where it ends."""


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


def _scripts(text: str, position: int) -> list[tuple[str, int]]:
    """Each script, with where it ends."""
    found: list[tuple[str, int]] = []
    while len(found) < 3 and (script := _SCRIPT.match(text, position)):
        position = script.end()
        found.append((script[0], position))
    return found


class QuantityReader:
    def __init__(self, vocabulary: Vocabulary, text: str = "") -> None:
        self.words = vocabulary
        numbered = len(vocabulary.by_place) > 1 and not _FROM_ZERO.search(text)
        self.by_place = vocabulary.by_place if numbered else {}
        recursive = self.by_place and _RECURSIVE.search(text) and not _NUMBERING.search(text)
        self.bare_by_place = self.by_place if recursive else {}
        """`v1` is the first state if it stands on both sides of an equation, and else a sweep."""
        spelt = vocabulary.spelt
        self.letters = _VALUE_LETTERS | _FACT_LETTERS | {"π": "pi", "pi": "pi", "G": "G"}
        self.letters |= dict.fromkeys(("policy", "greedy", "μ"), "pi")
        self.letters |= dict.fromkeys(("Val", "Value", "val", "value"), "V")
        self.letters |= {spelt[key]: key for key in ("V", "Q", "A", "pi", "p", "G")}
        self.letters.setdefault(spelt["r"], "r")
        self.operator = re.compile(
            rf"(\( ?)?(?:T|{re.escape(vocabulary.symbol('T'))})"
            rf"(\*|[_^](?:{_POLICY}|{_BRACED}|\*|[0-9]))? ?"
            rf"([VUWvJ]|{re.escape(spelt['V'])})(?![a-z])"
        )
        self.policy = re.compile(rf"(?:π|μ|pi|{re.escape(spelt['pi'])})(\w*?)(\*?)('*)")
        # V_h may be the value of a state `high`.
        horizon = vocabulary.mdp and vocabulary.mdp.horizon
        counters = "knti" + "h" * bool(horizon or not vocabulary.states.guess("h"))
        self.counter = re.compile(rf"[{counters}{re.escape(vocabulary.symbol('k'))}]([-+][0-9])?")

    def whose(self, script: str) -> str | None:
        """The policy that a script, squeezed, names."""
        if script in ("*", "∗", "star", "opt"):
            return OPTIMAL
        if symbol := self.policy.fullmatch(script.replace("^", "")):
            if symbol[2] or symbol[1] in ("star", "opt"):
                return OPTIMAL
            named = self.words.policies.find(symbol[1])
            return f"={named}" if named else f"π{symbol[1]}{symbol[3]}"
        named = self.words.policies.find(script)
        return named and f"={named}"

    def scripted(self, letter: str, scripts: list[tuple[str, int]]) -> Ref | None:
        ref = Ref(letter)
        if letter == "pi":
            whose = self.whose("π" + "".join(squeezed(script) for script, _ in scripts))
            return replace(ref, whose=whose) if whose else None
        for typed, _ in scripts:
            script = squeezed(typed.removeprefix("^")).removeprefix("k=")
            if script.isdecimal() and len(script) < 7 and ref.sweep is None:
                ref = replace(ref, sweep=int(script))
            elif whose := self.whose(script if script.strip("'") else "π" + script):
                ref = replace(ref, whose=whose)
            elif general := self.counter.fullmatch(script):
                ref = replace(ref, sweep=int(general[1] or 0), relative=True)
            elif script != "∞":
                return None
        return ref

    def action_values(self, text: str) -> Ref | None:
        """`Q*` or `q_2` over a table or a dictionary. Elsewhere it is the writer's own name."""
        scripts = _scripts(text, 1)
        whole = (scripts[-1][1] if scripts else 1) == len(text) and not text[1:].isdecimal()
        return self.scripted("Q", scripts) if whole and self.letters.get(text[:1]) == "Q" else None

    def alias(self, name: str, text: str, position: int) -> Found:
        """An alias with any scripts, as in `x_2`, `x*` and `x^{π_1}`. `x^2` stays a power."""
        state, scripts = self.words.aliases[name], _scripts(text, position)
        while scripts:
            last, end = scripts[-1]
            power = re.fullmatch(r"\^ ?\{?[0-9]+\}?", last) and not self._sweeps_above
            product = last in "*∗" and re.match(r" ?[\w(\[.]|\*|-\S", text[end : end + 2])
            if not power and not product and (ref := self.scripted("V", scripts)):
                return replace(ref.at(state), typed=name), end
            scripts.pop()
        return Ref("V", (state,), typed=name), position

    @property
    def _sweeps_above(self) -> bool:
        return self.words.notation.sweep_script == "above"

    def operated(self, text: str, start: int) -> Found | None:
        """The Bellman operator on values, as in `TV`, `T* V_0(s1)` and `(T^π V_2)(s1)`."""
        if not (match := self.operator.match(text, start)):
            return None
        scripts = _scripts(text, match.end())
        end = scripts[-1][1] if scripts else match.end()
        if match[1] and text[end : end + 1] != ")":
            return None
        end += bool(match[1])
        arguments = arguments_at(text, end)
        state = arguments and self.words.state(arguments[0])
        end = arguments[1] if arguments and state else end
        ref = self.scripted("T", scripts)
        times = squeezed((match[2] or "").lstrip("^"))
        if ref and ref.sweep == 0 and times.isdecimal() and len(times) < 6 and self.words.mdp:
            return Ref("V", (state,) if state else (), ref.whose, int(times)), end
        whose = (
            self.whose(squeezed(match[2].lstrip("^"))) if match[2] else ref.whose if ref else None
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
        scripts = _scripts(text, head.end())
        end = scripts[-1][1] if scripts else head.end()
        if arguments := arguments_at(text, end):
            inside, after = arguments
            ref = self.scripted(letter, scripts)
            if self.words.mdp is not None and letter == "p" and scripts and not ref:
                ref, inside = Ref("p"), self._subscripted(scripts[0][0], inside)
            names = self._names(letter, inside) if self.words.mdp else None
            if names is None and ref and ref.sweep is None and letter in ("V", "Q"):
                ref, names = self._with_sweep(ref, inside)
            if names is None and ref and (only := self._of_the_one_state(ref, inside)):
                return only, after
            # Beside a parameter π, `π(s1)` is a product unless an action follows.
            word = _CHOSEN.match(text, after) if letter == "pi" else None
            product = known and not (word and self.words.action_named(word[1]))
            if names is not None and not (product and len(names) == 1):
                return (ref.at(*names) if ref else own(squeezed(text[start:after]))), after
            if found := self._unnamed(letter, text[start:end], inside, known):
                return found, after
        if known:
            return None
        return self._bare(head[0], letter, scripts, text, head.end())

    def _of_the_one_state(self, ref: Ref, inside: str) -> Ref | None:
        """`Q(stay)` for an action and `V(stay)` for a policy, where only one state has a choice."""
        if self.words.mdp is None or len(self.words.mdp.transitions) != 1:
            return None
        [(state, offered)] = self.words.mdp.transitions.items()
        if ref.letter == "V" and not ref.whose and (policy := self.words.policies.find(inside)):
            return replace(ref, whose=f"={policy}").at(state)
        action = self.words.actions.find(inside)
        return ref.at(state, action) if ref.letter == "Q" and action and action in offered else None

    def _with_sweep(self, ref: Ref, inside: str) -> tuple[Ref, tuple[str, ...] | None]:
        """`V[3][s2]` or `V(s2, 3)`. In a grid two numbers are a cell, even one outside it."""
        parts = next(filter(None, (each.fullmatch(inside) for each in _WITH_SWEEP)), None)
        numbered = parts and re.fullmatch(r"\s*\d+\s*(?:,\D*)?", parts["rest"])
        if not (parts and self.words.mdp) or (self.words.cells and numbered):
            return ref, None
        return replace(ref, sweep=int(parts["sweep"])), self._names(ref.letter, parts["rest"])

    def _subscripted(self, script: str, action: str) -> str:
        origin, _, target = script.strip("_{}").partition(",")
        return f"{origin},{action},{target}"

    def _unnamed(self, letter: str, head: str, inside: str, known: bool) -> Expr | str | None:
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

    def _bare(
        self, typed: str, letter: str, scripts: list[tuple[str, int]], text: str, position: int
    ) -> Found | None:
        """With no arguments: `v2` or `V_A` for one state, and `V*`, `P` or `π_1` for a whole."""
        if self.words.mdp is None:
            return None
        if letter == "V" and (tail := re.compile(r"[^\W_]+(?![\w(])").match(text, position)):
            state = self.words.states.exact.get(tail[0])
            if typed == "V" and tail[0].isalpha() and not self.counter.fullmatch(tail[0]):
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
        ref = self.scripted(letter, scripts)
        if letter == "V" and scripts:
            for index, (script, _) in enumerate(scripts):
                name = script.removeprefix("_")
                state = None if script[0] == "^" or self.counter.fullmatch(name) else name
                rest = self.scripted("V", scripts[:index] + scripts[index + 1 :])
                found = (
                    state
                    and rest
                    and (self.words.state(state) or self.bare_by_place.get(squeezed(state)))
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

    def _names(self, letter: str, inside: str) -> tuple[str, ...] | None:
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
