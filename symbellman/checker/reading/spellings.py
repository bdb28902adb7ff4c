"""Tables of how markup and words are spelt."""

from __future__ import annotations

from symbellman.syntax import greek

EDGE = "\x1f"
"""Stands where mathematics starts or stops, as at a `$`."""
CELL = "\x1d"
"""Stands between the cells of a LaTeX table."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _spelt(table: dict[str, str]) -> dict[str, str]:
    return {name: shown for shown, names in table.items() for name in names.split()}


_SIZES = " ".join(size + side for size in ("big", "Big", "bigg", "Bigg") for side in ("", *"lrm"))

COMMANDS = (
    greek.LETTERS
    | {f"var{name}": greek.LETTERS[name] for name in ("epsilon", "phi", "theta", "rho")}
    | {name: f" {name}" for name in ("max", "min", "exp", "log", "ln", "det", "sqrt", "arg", "lim")}
    | _spelt(
        {
            "": f"left right middle limits nolimits displaystyle textstyle boldmath {_SIZES}",
            " ": "nonumber notag toprule midrule bottomrule hline centering small checkmark",
            "  ": "quad qquad",
            "\\frac": "frac tfrac dfrac cfrac nicefrac",
            "×": "times",
            "·": "cdot",
            "*": "ast star",
            "÷": "div",
            "±": "pm",
            "}/{": "over",
            "≈": "approx simeq sim cong",
            "=": "doteq triangleq equiv",
            ":=": "coloneqq",
            "≤": "le leq leqslant",
            "≥": "ge geq geqslant",
            "<": "lt",
            ">": "gt",
            "≠": "ne neq",
            "∈": "in",
            "←": "gets leftarrow longleftarrow",
            "→": "to rightarrow longrightarrow mapsto",
            "↑": "uparrow",
            "↓": "downarrow",
            "⇒": "Rightarrow implies iff Leftrightarrow Longrightarrow therefore because",
            "|": "mid vert lvert rvert",
            "‖": "Vert lVert rVert",
            "⌈": "lceil",
            "⌉": "rceil",
            "⌊": "lfloor",
            "⌋": "rfloor",
            "{": "lbrace",
            "}": "rbrace",
            "[": "lbrack",
            "]": "rbrack",
            "⟨": "langle",
            "⟩": "rangle",
            "Σ": "sum",
            "∞": "infty",
            "…": "dots ldots cdots vdots",
            "'": "prime",
            "ᵀ": "top intercal",
            " argmax": "argmax",
            " argmin": "argmin",
            "\\": "textbackslash",
        }
    )
)
PLAIN = _spelt(
    {
        EDGE: r"$ $$ \[ \] \( \) `",
        " ": r"\, \; \: &nbsp;",
        "": r"\! {}",
        ",": "{,}",
        "+": "{+}",
        "=": "{=}",
        "‖": r"\|",
        "_{": "<sub>",
        "^{": "<sup>",
        "}": "</sub> </sup>",
        "<": "&lt;",
        ">": "&gt;",
        "&": "&amp;",
        "-": "&minus; {-}",
        "×": "&times;",
        "'": "′ ’",
        "_k": "ₖ",
        "_n": "ₙ",
        "^π": "ᵖ",
    }
) | dict.fromkeys(["\\$", *"\u200b\u200c\u200d\u2060\ufeff"], "")

WRAPPERS = _words(
    "text textrm textit textbf texttt textsf textnormal emph mbox mathrm mathit mathbf mathsf "
    "mathtt mathbb mathcal boldsymbol bm vec hat widehat operatorname mathop boxed fbox underline "
    "ensuremath underbrace overbrace num caption mathbin mathrel cancel"
)
DISCARDED = _words(
    "label tag ref eqref cref Cref cite citep citet url includegraphics input hspace vspace "
    "setlength newcommand renewcommand providecommand usepackage documentclass color item "
    "phantom hphantom cline cmidrule displaybreak allowbreak"
)
HEADINGS = _words("chapter section subsection subsubsection paragraph question")
ALIGNED = _words(
    "align aligned alignat flalign gather gathered equation eqnarray split multline displaymath"
)
BRACKETED = {"bmatrix": "[]", "pmatrix": "[]", "smallmatrix": "[]", "vmatrix": "[]"}
BRACKETED |= {"Bmatrix": "{}", "bare": "  "}
TABULAR = _words("tabular tabularx longtable array")
SKIPPED = _words("tikzpicture axis verbatim lstlisting minted comment algorithmic")

WORD_SIGNS = {"times": "*", "plus": "+", "minus": "-"}
COUNTED = _words(
    "sweep iteration iter step round state episode equation eq line part question stage time "
    "row example exercise problem case answer solution task"
)
"""A number after one of these words names something, and is no factor."""
BINDING = _words(
    "of mod modulo by over per sin cos tan lg choose twice half double x div than root power"
)
"""These words make one value of what stands on both sides of them."""
ROUGHLY = _words("about approx approximately roughly around")
SCALING = _words("million billion thousand percent squared cubed factorial")
JOINING = _words(
    "a an and as at be but by for from hence i if in is it no not of on or since so that the then "
    "this thus to we which with ok"
)
"""Common words, which are never taken for a run of symbols or for a misspelt name."""
