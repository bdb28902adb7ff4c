"""Numbers as a spreadsheet shows them: decimal commas, thousands, currency signs."""

from __future__ import annotations

import re
from collections.abc import Iterable

from symbellman.errors import InputError, excerpt

_CURRENCY = re.compile(r"\s*[$€£¥]\s*")
_NUMERAL = re.compile(r"([-+−]?)([0-9.,][0-9.,'’\s]*?)((?:[eE][-+]?[0-9]+)?\s*%?)")
_GROUPED = {
    mark: re.compile(rf"[1-9][0-9]{{0,2}}(?:[{other}'’\s][0-9]{{3}})+(?:[{mark}][0-9]*)?")
    for mark, other in (".,", ",.")
}
_UNGROUPED = {mark: re.compile(rf"[0-9]*[{mark}]?[0-9]+|[0-9]+[{mark}]") for mark in ".,"}
_CLEAR = re.compile(r"-?(?![1-9][0-9]{0,2}\.[0-9]{3}$)[0-9]+(?:\.[0-9]+)?")
"""A plain number whose point could not be for thousands."""
_MONTH = "(?:jan|feb|m[aä]r|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*"
_DATE = re.compile(
    rf"\d+[-./ ]+{_MONTH}(?:[-./ ]+\d+)?|{_MONTH}[-./ ]+\d+|\d+([-./])\d\d?\1\d+", re.IGNORECASE
)
_MISSING = re.compile(r"#.*|n/?a|nan|null|none|true|false|[-–—?]+", re.IGNORECASE)
_WORDED = re.compile(r"([A-Za-z]{3,})\.?\s+[-+]?[0-9.,]+%?|[-+]?[0-9.,]+%?\s+([A-Za-z]{3,})")


def _readings(digits: str) -> dict[str, str]:
    """What the digits mean with each decimal mark that could have been used."""
    return {
        mark: re.sub(f"[^0-9{mark}]", "", digits).replace(",", ".")
        for mark in ".,"
        if _UNGROUPED[mark].fullmatch(digits) or _GROUPED[mark].fullmatch(digits)
    }


def _only_mark(cell: str) -> str:
    """The decimal mark, if the cell is a number that can be read in just one way."""
    if _CLEAR.fullmatch(cell):
        return "."
    match = _NUMERAL.fullmatch(_CURRENCY.sub("", cell))
    return "".join(found) if match and len(found := _readings(match[2])) == 1 else ""


class Numerals:
    """`1,234` is settled by the file's other numbers and its delimiter, or else refused."""

    def __init__(self, cells: Iterable[str], delimiter: str) -> None:
        marked = (c for c in set(cells) if ("." in c or "," in c) and len(c) < 100)
        self.marks = {mark for cell in marked for mark in _only_mark(cell)}
        self.delimiter = delimiter

    def plain(self, cell: str, grouping: bool) -> str:
        if _CLEAR.fullmatch(cell):
            return cell
        text = _CURRENCY.sub("", " ".join(cell.split())).lstrip("='")
        shown = f"'{excerpt(cell)}'"
        if _DATE.fullmatch(text):
            raise InputError(
                f"{shown} is a date, which is what a spreadsheet makes of a fraction such as 1/3. "
                "Format the column as text, and type the number again."
            )
        if _MISSING.fullmatch(text):
            raise InputError(f"{shown} is not a number. Put one in.")
        if text[:1] == "(" and text[-1] == ")" and _NUMERAL.fullmatch(text[1:-1]):
            raise InputError(f"{shown} may mean a loss. Write it with a sign and no brackets.")
        if worded := _WORDED.fullmatch(text):
            advice = f"Remove '{excerpt(worded[1] or worded[2])}', or write a product with *."
            raise InputError(f"{shown} holds a word beside its number. {advice}")
        if not (match := _NUMERAL.fullmatch(text)):
            has_arguments = "max" in text or "min" in text
            return text if has_arguments else re.sub(r"(?<=[0-9]),(?=[0-9])", ".", text)
        sign, digits, tail = match.groups()
        readings = _readings(digits)
        if not readings:
            raise InputError(f"{shown} is not a number. Write it as in 1234.5.")
        if len(set(readings.values())) > 1:
            written = "," if "," in digits else "."
            mark = self._mark(written) if grouping else written
            if mark is None:
                small, large = sorted(readings.values(), key=len, reverse=True)
                problem = f"{shown} could mean {small} or {large}."
                raise InputError(f"{problem} Write {small}0 or {large}.")
            return sign + readings[mark] + tail
        return sign + next(iter(readings.values())) + tail

    def _mark(self, written: str) -> str | None:
        """The decimal mark, where the one mark `written` could also be for thousands."""
        if self.marks == {written} or (written == "." and not self.marks and self.delimiter != ";"):
            return written
        return "." if self.marks == {"."} and self.delimiter == "," else None
