"""What the prose between the equations says about them."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from symbellman.checker.reading.lexemes import Lexeme, text_of, without_edges
from symbellman.checker.reading.vocabulary import Vocabulary
from symbellman.checker.references import OWN, Ref

_COUNTS = {
    word: count
    for words in (
        "zero one two three four five six seven eight nine ten",
        "zeroth first second third fourth fifth sixth seventh eighth ninth tenth",
    )
    for count, word in enumerate(words.split())
}
_COUNT = rf"([0-9]{{1,5}}|{'|'.join(_COUNTS)})"
_SWEEP = re.compile(
    rf"\b(?:sweep|iteration|iter|round|pass)\.? ?#?{_COUNT}\b"
    rf"|\b{_COUNT}(?:st|nd|rd|th)? (?:sweep|iteration|steps? (?:left|to go|remaining))"
    rf"|\bafter (?:the )?{_COUNT}(?:st|nd|rd|th)? (?:step|round|pass|update|backup)"
    r"|\b(initiali[sz]|initially|initial values|start(?:ing)? (?:with|from) (?:all )?zero)"
)
_SETTLED = re.compile(r"\b(?:converge|in the limit|exact|solve|solving|fixed point|final answer)")
_EPISODE = re.compile(rf"\b(?:episode|trajectory|trial) #?{_COUNT}\b|\b{_COUNT} episode\b")
_FRESH = re.compile(r"\b(?:example|exercise|problem|question|suppose|consider|instead|another)\b")
_SUPPOSING = re.compile(
    r"\b(?:if|iff|when|whenever|for|where|suppose|at|with|until|provided|unless|than|as|were|near)\b"
)
_ALIAS = re.compile(
    r"(?:^|\s)(\w{1,12}(?= (?:be|for|denotes?|is|stands? for|=))|\w(?= th))"
    r"(?: (?:be|for|denotes?|is|stands? for|=))? (?:the value (?:of|in|at)|that of)"
    r" (?:state )?(“[^”]+”|[^\s,.]+)"
)
_LONGEST_SENTENCE = 400


@dataclass
class Cues:
    words: Vocabulary
    sweep: int | None = None
    episode: int | None = None
    policy: str | None = None
    """The name of a policy that the prose has mentioned."""
    fresh: bool = False
    """A new problem has begun, in which the writer's own names may mean something else."""
    otherwise: bool = False
    aliases: dict[str, Ref] = field(default_factory=dict)
    sentence: list[Lexeme] = field(default_factory=list)
    described: list[tuple[str, str]] = field(default_factory=list)
    """Sentences about a policy, each with its symbol, which have yet to be read."""
    caption: list[Lexeme] = field(default_factory=list)
    """The last words before a table."""
    _unread: int = 0

    def hear(self, prose: list[Lexeme]) -> None:
        for lexeme in prose:
            if lexeme.text == "." or len(self.sentence) > _LONGEST_SENTENCE:
                self.stop()
            else:
                self.sentence.append(lexeme)

    def stop(self) -> None:
        self.read()
        self.caption = self.sentence or self.caption
        self.sentence, self._unread = [], 0

    @property
    def supposes(self) -> bool:
        return bool(_SUPPOSING.search(text_of(self.sentence[-12:]).lower()))

    def read(self) -> None:
        """Take in the part of the sentence that has not been read yet."""
        lexemes, self._unread = self.sentence[self._unread :], len(self.sentence)
        if not lexemes:
            return
        typed = text_of(lexemes)
        text = typed.lower()
        if _SETTLED.search(text):
            self.sweep = None
        for match in _SWEEP.finditer(text):
            self.sweep = _count(match[1] or match[2] or match[3] or "0")
        for match in _EPISODE.finditer(text):
            self.episode = _count(match[1] or match[2])
        self.fresh |= bool(_FRESH.search(text))
        self.otherwise |= "otherwise" in text or "else" in text.split()
        if "policy" in text:
            named = (self.words.policies.find(x.text) for x in lexemes if x.kind == "WORD")
            self.policy = next(filter(None, named), None if "optimal" in text else self.policy)
        for name, state in _ALIAS.findall(typed):
            if found := self.words.states.find(state):
                self.aliases[name] = Ref("V", (found,))
        refs = [x.value for x in lexemes if isinstance(x.value, Ref)]
        if symbol := next((r.whose for r in refs if r.letter == "pi" and not r.names), None):
            self.described.append((symbol, typed))
        for name, verb, value in zip(*(without_edges(lexemes)[i:] for i in range(3)), strict=False):
            named_own = isinstance(name.value, Ref) and name.value.letter == OWN
            if (named_own and verb.text in ("be", "for", "denote", "denotes")) and (
                isinstance(value.value, Ref) and value.value.letter == "V" and value.value.names
            ):
                self.aliases[name.text] = value.value


def _count(word: str) -> int:
    return _COUNTS[word] if word in _COUNTS else int(word)
