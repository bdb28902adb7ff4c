"""Reading a list of actions, such as `fast`, `{up, left}` or `←↓`."""

from __future__ import annotations

import re

from symbellman.checker.reading.vocabulary import Vocabulary

_BRACKETED = re.compile(r"\s*[({\[](.*)[)}\]]")
_PARTS = re.compile(r",(?![^()]*\))|;|/|\s(?:or|and)\s")


def actions_in(text: str, words: Vocabulary, whole: bool = False) -> list[str]:
    """The actions that some text opens with, or with `whole` consists of."""
    if found := words.action_named(text):
        return [found]
    inside = _BRACKETED.match(text)
    text = inside[1] if inside else text
    listed = _PARTS.split(text) if inside or whole else re.split(r"/|\sor\s", text)
    named = [words.action_named(part) for part in listed]
    if not (whole or inside):
        opening = re.findall(r"“[^”]*”|[^\s,.;:()]+", listed[-1])[:4]
        starts = (" ".join(opening[:size]) for size in range(len(opening), 0, -1))
        named[-1] = next(filter(None, map(words.action_named, starts)), None)
    if whole and not all(named) and re.fullmatch(r"[↑↓←→○]+", text.strip()):
        named = list(map(words.action_named, text.strip()))
    return [name for name in named if name] if all(named) else []
