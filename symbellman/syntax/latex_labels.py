"""An author's LaTeX for a name. Only commands that draw a symbol are let through."""

from __future__ import annotations

import re
from functools import cache

from symbellman.errors import InputError, excerpt, suggestion
from symbellman.syntax import greek

_LONGEST = 100
_COMMANDS = (
    "varepsilon varphi vartheta ell uparrow downarrow leftarrow rightarrow to nearrow searrow "
    "swarrow nwarrow leftrightarrow circlearrowleft star ast circ bullet dagger top bot emptyset "
    "infty prime square triangle heartsuit diamondsuit clubsuit spadesuit checkmark times pm"
)
_DRAWN = "εφθℓ↑↓←→→↗↘↙↖↔↺⋆*∘•†⊤⊥∅∞'□△♡♢♣♠✓×±"
_SYMBOLS = greek.LETTERS | dict(zip(_COMMANDS.split(), _DRAWN, strict=True))
_ACCENTS = {"bar": "\u0304", "hat": "\u0302", "tilde": "\u0303", "dot": "\u0307"}
_TEXT_FONTS = ("text", "textrm", "textit", "textbf", "textsf", "texttt")
_FONTS = (*_TEXT_FONTS, "mathrm", "mathit", "mathbf", "mathsf", "mathtt", "mathcal", "mathbb")
_COMMAND = re.compile(r"\\([A-Za-z]+|.?) *")
_WORDS = re.compile(rf"\\(?:{'|'.join(_TEXT_FONTS)})\{{(?:[^\W_]|[ ,.()/+:-])+\}}")


@cache
def check_label(latex: str) -> None:
    """Refuse what could run a command, or would not compile."""
    if not 0 < len(latex) <= _LONGEST:
        raise InputError(f"write from 1 to {_LONGEST} characters of LaTeX")
    mathematics = _WORDS.sub("{x}", latex)
    for command in _COMMAND.findall(mathematics):
        if command in _TEXT_FONTS:
            raise InputError(f"\\{command} takes plain words in braces, as in \\{command}{{high}}")
        if command not in (known := [*_SYMBOLS, *_ACCENTS, *_FONTS]):
            raise InputError(f"\\{excerpt(command)} is not allowed. {suggestion(command, known)}")
    if stray := re.search(r"[^A-Za-z0-9\\{}_^' ,.()/+*-]|\^\^", mathematics):
        advice = "Leave the dollar signs out" if stray[0] == "$" else "Use a command or \\text"
        raise InputError(f"'{excerpt(stray[0])}' is not allowed. {advice}")
    if max(latex) > "ÿ" or not label_text(latex):
        raise InputError("it must show something, in Latin letters or through commands")
    from math_core import LatexError, LatexToMathML

    try:
        LatexToMathML(fancy_error=False).convert_with_local_state(latex, displaystyle=False)
    except LatexError as error:
        raise InputError(f"it is not valid LaTeX: {error}") from None


def label_text(latex: str) -> str:
    """The nearest plain text, without fonts: `s_{\\text{hi}}` gives `s_hi`."""
    accented = re.sub(rf"\\({'|'.join(_ACCENTS)}) *(\{{[^{{}}]*\}}|\\?\w+)", r"\2\\\1{}", latex)
    plain = _COMMAND.sub(lambda m: _SYMBOLS.get(m[1]) or _ACCENTS.get(m[1], ""), accented)
    return re.sub("[{}]", "", plain).strip()
