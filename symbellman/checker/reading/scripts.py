"""What the scripts of a quantity say: whose it is, and of which sweep."""

from __future__ import annotations

import re
from dataclasses import replace

from symbellman.checker.reading.names import squeezed
from symbellman.checker.reading.vocabulary import Vocabulary
from symbellman.checker.references import OPTIMAL, Ref

BRACED = r"\{(?:[^{}]|\{[^{}]{0,30}\}){1,60}\}"
POLICY = rf"(?:[πμ]|pi(?![a-z]))(?:_?[0-9]+|_{BRACED}|_[^\W_]+)?(?:\^?\*|\^\{{\*\}})?'*"
_SCRIPT = re.compile(
    rf"[_^] ?(?:{POLICY}|{BRACED}|\([^()]{{1,20}}\)|[*∗∞]|[0-9]+|[^\W_]+'*)"
    rf"|[*∗]|[0-9]+|{POLICY}|'+"
    r"|[kn](?:[-+]1)?(?=[(\[])"
)


def scripts_at(text: str, position: int) -> list[tuple[str, int]]:
    """Each script, with where it ends."""
    found: list[tuple[str, int]] = []
    while len(found) < 3 and (script := _SCRIPT.match(text, position)):
        position = script.end()
        found.append((script[0], position))
    return found


class ScriptReader:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.words, spelt = vocabulary, vocabulary.spelt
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
