"""LaTeX and Markdown into rows of plain text, each character of which remembers its place."""

from __future__ import annotations

import re
import unicodedata
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field

from symbellman.checker.reading.spellings import (
    ALIGNED,
    BRACKETED,
    CELL,
    COMMANDS,
    DISCARDED,
    EDGE,
    HEADINGS,
    PLAIN,
    SKIPPED,
    TABULAR,
    WRAPPERS,
)
from symbellman.limits import Limit

LINE_LENGTH = Limit("WORK_LINE", 20_000, "characters")

_RECURRING_DIGITS = 9
_BRACED = r"\{(?:[^{}]|\{[^{}]{0,200}\}){0,200}\}"
_MARK = re.compile(
    r"""\\(?P<edge>begin|end)\s*\{(?P<environment>[a-zA-Z]+)\*?\}
    |(?P<newline>\\\\\*?(?:\[[-0-9. ]+[a-z]{2}\])?|<br\s*/?>)
    |(?P<recurring>(?<=[0-9]\.)\([0-9]{1,9}\)(?![0-9])
        |(?<=[0-9.,])\\(?:overline|bar|dot)(?:\{[0-9]{1,20}\}|\ ?[0-9]))
    |\\(?P<command>[a-zA-Z]+)\*?
    |(?P<tag></?(?:su[bp]|b|i|p|em|strong|code)>|&(?:[lg]t|amp|nbsp|minus|times);)
    |(?P<bold>(?<![\w)\]}*])\*\*(?=[^\s*])|(?<=[^\s*])\*\*(?![\w(\[{*]|[-+][0-9]))
    |(?P<low>[₀-₉]+)
    |(?P<styled>[\U0001d400-\U0001d7ffℎ])
    |\{[-+=,]\}|\{\}|\\.|\$\$?|[{}&%`~\x00-\x08\x0b-\x1f\x7f\u200b-\u200d\u2060\ufeffₖₙᵖ′’]""",
    re.VERBOSE,
)
_ARGUMENTS = re.compile(rf"(?:\s?\[[^\]]{{0,200}}\]|{_BRACED})*")
_ONE_ARGUMENT = re.compile(rf"\s*{_BRACED}")
_UNDER = re.compile(rf"[_^]{_BRACED}")
_SHORT_FRACTION = re.compile(r"\s*([0-9])\s*(?:([0-9])|(?=\{))")
_SCRIPTED = re.compile(r"\{(?=(?:\\?[A-Za-z]+(?:\{\w+\})?'*)(?:_\{\w+\})?\}[_^])")
_MACRO = re.compile(
    rf"\\(?:(?:re)?newcommand\*?\{{?|def)\\([a-zA-Z]+)\}}?({_BRACED})",
)
_LEAD = re.compile(
    r"(?:(?!(?:[<>^v#X] +){2,}\S{1,3}\s*$)(?:>+ ?)*)?\s*(?:(?P<heading>#{1,6} +)(?=\W*\w\w)"
    r"|(?P<item>(?:[•◦▪‣⎧⎨⎩]|\{(?=[^{}]*=[^{}]*$)|\*|[0-9]{1,2}[.):]|Q?[0-9]{1,2}[a-h]?\)"
    r"|\(?(?:[a-h]|[ivx]{1,4})\)|\([0-9]{1,2}\))\s+"
    r"(?![-+*/×·=]\s)))?"
)
_PERCENT = re.compile(r"(?<=[0-9])%|(?<=[0-9] )%(?!\s*[^\W\d]{2})")
_FENCE = re.compile(r"\s*(```|~~~)[`~]*\s*\{?(\w*)[^`]*$")
_RULE = re.compile(r"\s*(?:={3,}|-{3,})\s*")


@dataclass
class Row:
    """A physical line, or the part of one between LaTeX's line breaks."""

    start: int
    """Where the line starts in the whole text."""
    text: str = ""
    places: array[int] = field(default_factory=lambda: array("I"))
    """Where each character came from in the whole text, and then where the row ends."""
    heading: bool = False
    item: bool = False
    """It opens an item of a list, and so continues nothing."""
    display: bool = False
    """It lies in displayed mathematics, where a leading minus is never a bullet."""
    flush: bool = False
    """It follows a line break of LaTeX, and is not indented by `&` or a space."""
    tabbed: bool = False
    """It opens with `&`, and is not indented further."""
    too_long: bool = False

    def part(self, start: int, end: int) -> Row:
        return Row(self.start, self.text[start:end], self.places[start : end + 1])


class _Cleaner:
    def __init__(self, text: str) -> None:
        self.is_latex = "\\begin{" in text or "\\section" in text
        self.macros = {
            name: body[1:-1]
            for name, body in _MACRO.findall(text)
            if "#" not in body and name not in COMMANDS
        }
        self.environments: list[str] = []
        self.closers: list[str] = []
        """What each open brace turns into when it closes."""
        self.display = False
        self.skipping = "\\begin{document}" if re.search(r"\\begin\{document\}", text) else ""
        self.rows: list[Row] = []

    def add(self, text: str, place: int) -> None:
        self.rows[-1].text += text
        self.rows[-1].places.extend([place] * len(text))

    def copy(self, line: str, start: int, end: int) -> None:
        row = self.rows[-1]
        row.text += line[start:end]
        row.places.extend(range(row.start + start, row.start + end))

    def inside(self, kinds: frozenset[str] | dict[str, str]) -> bool:
        return bool(self.environments) and self.environments[-1] in kinds

    def open_row(self, start: int) -> None:
        display = self.display or self.inside(ALIGNED) or self.inside(BRACKETED)
        self.rows.append(Row(start, display=display))

    def read(self, line: str, start: int) -> list[Row]:
        self.rows = []
        self.open_row(start)
        if len(line) > LINE_LENGTH.value:
            self.rows[0].too_long = not self.skipping
        elif not self.skipping and (fence := _FENCE.match(line)):
            # A program is not a calculation.
            self.skipping = (
                fence[1] if fence[2] not in ("", "text", "txt", "math", "latex", "tex") else ""
            )
            self.add(EDGE, start)
        else:
            self.scan(line, self.lead(line))
        for row in self.rows:
            row.places.append(row.places[-1] + 1 if row.places else start)
        return self.rows

    def lead(self, line: str) -> int:
        row, lead = self.rows[0], _LEAD.match(line)
        assert lead is not None
        if row.display or self.skipping:
            return 0
        row.heading, row.item = bool(lead["heading"]), bool(lead["item"])
        self.add(" " * lead.end(), row.start)
        return lead.end()

    def scan(self, line: str, position: int) -> None:
        start, spaced = self.rows[-1].start, -1
        while True:
            if self.skipping:
                if (found := line.find(self.skipping, position)) < 0:
                    return
                position, self.skipping = found + len(self.skipping), ""
            if not (mark := _MARK.search(line, position)):
                break
            self.copy(line, position, mark.start())
            shown, position = self.translate(mark, line)
            # A wide gap parts two statements, so one thin space or command must not make one.
            if mark.start() > spaced and self.rows[-1].text.endswith(" ") and shown != "  ":
                shown = shown.removeprefix(" ")
                position += not shown and line.startswith(" ", position)
            if not shown.strip():
                spaced = position
            self.add(shown, start + mark.start())
        self.copy(line, position, len(line))

    def translate(self, mark: re.Match[str], line: str) -> tuple[str, int]:
        """What a piece of markup turns into, and where reading goes on."""
        sign, end = mark[0], mark.end()
        if mark["environment"]:
            return self.environment(mark["edge"] == "begin", mark["environment"], line, end)
        if mark["command"]:
            return self.command(mark["command"], line, end)
        if mark["recurring"]:
            period = re.sub("[^0-9]", "", sign)
            return period * (1 + _RECURRING_DIGITS // len(period)) + "…", end
        if mark["newline"]:
            if self.inside(BRACKETED):
                return ";", end
            self.open_row(self.rows[-1].start)
            return "", end
        if mark["styled"]:
            return unicodedata.normalize("NFKC", sign), end
        if mark["low"]:
            return "_" + "".join(str(ord(digit) - ord("₀")) for digit in sign), end
        if sign == "{":
            bare = _SCRIPTED.match(line, mark.start()) and line[mark.start() - 1 :][:1] not in "^_}"
            self.closers.append("" if bare else "}")
            return "" if bare else "{", end
        if sign == "}":
            closer = self.closers.pop() if self.closers else "}"
            label = _UNDER.match(line, end) if closer == ")" else None
            return closer, label.end() if label else end
        if sign == "%":
            worded = self.is_latex and re.match(r"\s*[^\W\d]", line[end : end + 9])
            return ("%", end) if _PERCENT.match(line, end - 1) and not worded else ("", len(line))
        return self.sign(sign, line, end), end

    def sign(self, sign: str, line: str, end: int) -> str:
        if sign == "&":
            if self.inside(BRACKETED):
                return ","
            if self.inside(TABULAR):
                return CELL
            return "  " if self.is_latex or line[end : end + 1] in "=\\" else "&"
        if sign in ("$$", "\\[", "\\]"):
            self.display = sign == "\\[" or (sign == "$$" and not self.display)
        if sign == "$" and line[end : end + 1].isdigit() and not re.search(r"\$(?![0-9])", line):
            return ""  # Dollars are money if none could close a formula.
        if sign == "\\," and re.match(
            r"[0-9]\\,[0-9]{3}(?![0-9])", line[max(end - 3, 0) : end + 4]
        ):
            return ""
        if sign == "~":
            return " " if self.is_latex else "~"
        return PLAIN.get(sign, sign[1:] if sign[0] == "\\" else "" if len(sign) > 1 else " ")

    def environment(self, begins: bool, name: str, line: str, end: int) -> tuple[str, int]:
        if not begins:
            kind = self.environments.pop() if self.environments else ""
            if kind in BRACKETED and (row := self.rows[-1]).text.rstrip().endswith(";"):
                row.text = " ".join(row.text.rsplit(";", 1))
            return BRACKETED.get(kind, EDGE * 2)[1:], end
        if name in SKIPPED:
            self.skipping = f"\\end{{{name}}}"
            return EDGE, end
        before = self.rows[-1].text.rstrip()
        if name in ("array", "matrix") and before.endswith(("(", "[", "{")):
            kind = "bare"
        elif name == "cases" and before.endswith(("max", "min", "max_a", "max_{a}")):
            kind = "Bmatrix"
        else:
            kind = name
        self.environments.append(kind)
        takes = name == "array" or name == "alignat" or not (name in ALIGNED or kind in BRACKETED)
        arguments = _ARGUMENTS.match(line, end) if takes else None
        opening = " det" * (kind == "vmatrix") + BRACKETED.get(kind, EDGE)[:1]
        return opening, arguments.end() if arguments else end

    def command(self, name: str, line: str, end: int) -> tuple[str, int]:
        if name in DISCARDED or name in HEADINGS:
            self.rows[-1].heading |= name in HEADINGS
            self.rows[-1].item |= name == "item"
            skipped = _ARGUMENTS.match(line, end) if name in DISCARDED else None
            return " ", skipped.end() if skipped else end
        if name in ("textcolor", "stackrel", "overset", "underset", "multicolumn", "multirow"):
            for _ in range(1 + name.startswith("multi")):
                end = found.end() if (found := _ONE_ARGUMENT.match(line, end)) else end
            name = "text"
        if name in WRAPPERS and line[end:].lstrip()[:1] == "{":
            self.closers.append(")" if name.endswith("brace") else "")
            return "(" if name.endswith("brace") else "", line.index("{", end) + 1
        if name.endswith("frac") and (short := _SHORT_FRACTION.match(line, end)):
            return "\\frac" + "".join(f"{{{d}}}" for d in short.groups() if d), short.end()
        if name in ("left", "right") and line[end : end + 1] == ".":
            return "", end + 1
        if name in self.macros:
            return _Cleaner("").read(self.macros[name], 0)[0].text, end
        return COMMANDS.get(name, f"\\{name} "), end


def rows_of(text: str) -> Iterator[Row]:
    """`text` has only \\n between its lines."""
    cleaner, start, broken = _Cleaner(text), 0, False
    lines = text.split("\n")
    for number, line in enumerate(lines, 1):
        rows = cleaner.read(line, start)
        following = lines[number] if number < len(lines) else ""
        underlined = "=" not in line or len(line) == len(following)
        rows[0].heading |= bool(line.strip() and underlined and _RULE.fullmatch(following))
        # What follows a closing \\ is no row, and must not look like a blank line.
        rows[0].flush = broken and not re.match(r"\s*(?:&|\\q?quad)", line)
        rows[0].tabbed = bool(re.match(r"\s*&(?!\s*\\q?quad)", line))
        broken = len(rows) > 1 and not rows[-1].text.strip()
        yield from (row for i, row in enumerate(rows) if not i or row.text.strip())
        start += len(line) + 1
