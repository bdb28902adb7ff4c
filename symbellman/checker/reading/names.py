"""Finding the state, action or policy that a loosely typed name means."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable

_IGNORED = re.compile(r"""[\s_{}()<>⟨⟩\[\]"“”‘’`\x1f]""")
NUMBERED = re.compile(r"([^\W\d]*)([0-9]+)")


def squeezed(text: str) -> str:
    return _IGNORED.sub("", unicodedata.normalize("NFKC", text))


def folded(text: str) -> str:
    return squeezed(text).casefold()


class Names:
    """Exact spelling wins, and then any looser spelling that fits one name only."""

    def __init__(self, names: Iterable[str], labels: dict[str, str], prefix: str) -> None:
        self.exact = {name: name for name in names}
        self.prefix = prefix
        self._loose: dict[str, str | None] = {}
        for fold in (folded, squeezed):
            found: dict[str, str | None] = {}
            for name in self.exact:
                for key in {fold(name), fold(labels.get(name, name))}:
                    found[key] = None if key in found else name
            self._loose |= found

    def find(self, text: str) -> str | None:
        text = text.strip()
        return (
            self.exact.get(text) or self._loose.get(squeezed(text)) or self._loose.get(folded(text))
        )

    def guess(self, text: str, among: Iterable[str] | None = None) -> str | None:
        """Also `1` for `s1`, `s1` for `1`, and the start of just one name."""
        short = folded(text)
        if found := self.find(self.prefix + short) if short.isdecimal() else None:
            return found
        if short[:1] == self.prefix and short[1:] and (found := self.find(short[1:])):
            return found
        fitting = [name for name in among or self.exact if _abbreviates(short, folded(name))]
        return fitting[0] if len(fitting) == 1 else None


def _abbreviates(typed: str, name: str) -> bool:
    """`h` for `high`, `2` for `order2`, and `class1` for `c1`."""
    if typed.isalpha():
        return name.startswith(typed)
    one, other = NUMBERED.fullmatch(typed), NUMBERED.fullmatch(name)
    if not (one and other and one[2] == other[2]):
        return False
    return other[1].startswith(one[1]) or (len(one[1]) > 3 and one[1].startswith(other[1]))
