"""Cutting a row into lexemes."""

from __future__ import annotations

import re
import unicodedata

from symbellman.checker.reading.arguments import arguments_at
from symbellman.checker.reading.lexemes import Lexeme, Read
from symbellman.checker.reading.markup import Row
from symbellman.checker.reading.names import squeezed
from symbellman.checker.reading.numerals import NUMERALS, read_number, read_run
from symbellman.checker.reading.quantities import QuantityReader
from symbellman.checker.reading.spellings import EDGE, JOINING, WORD_SIGNS
from symbellman.checker.reading.vocabulary import Vocabulary
from symbellman.checker.references import GENERAL, Ref, own
from symbellman.errors import InputError
from symbellman.syntax import greek
from symbellman.syntax.grammar import OPERAND
from symbellman.syntax.tokens import (
    FUNCTIONS,
    GREEK,
    OPERATORS,
    RAISED,
    canonical_name,
    literal,
    tokens_at,
)
from symbellman.syntax.tree import INFINITY, BigOperator, Call, Expr, Label, Name

_LETTER = rf"[^\W\d_{GREEK}{RAISED}¼-¾⅐-⅞ᵀ]"
_BRACED = r"\{(?:[^{}]|\{[^{}]{0,30}\}){0,60}\}"
_SCRIPTS = rf"(?:[_^](?:{_BRACED}|\([^()]{{0,20}}\)|[^\W_]+'?|∞)){{0,2}}"
_LEXEME = re.compile(
    rf"""(?P<aside>(?:-\ )?[0-9]\ ?(?:dp|sf|d\.p\.?|s\.f\.?|decimals?|sig\.?\ ?figs?)(?!\w)
        |-{{2,}}\ ?\(\w{{1,3}}\)(?=\s*$)|(?<=\ \ )\|\ ?[-+−×*·/:÷][^|=]{{1,30}}$)
    |{NUMERALS}
    |(?P<quoted>“[^”]{{1,80}}”|[↑↓]|(?<=[({{])[←→](?=[)}}])|(?<==\ )[←→](?=\W*$|,))
    |(?P<arrow>-+>|//|--+(?=\ +[^\W\d])|=+>|<=+>|[→⇒⇔⟹⟶∴])
    |(?P<relation><--?(?=\s)|:=|~=|=~|[←≐≜≡≅~∈＝]|={{2,}})
    |(?P<big>(?:(?P<sum>[Σ∑]|[sS]um(?=_))|(?P<arg>[aA]rg\ *)?(?P<most>[mM]ax|[mM]in|MAX|MIN)
        (?![a-z]{{2}}))(?P<scripts>{_SCRIPTS}))
    |(?P<word>(?:[{GREEK}]|{_LETTER}+)(?:[0-9]+{_LETTER}*|_{_BRACED}|_[^\W_{RAISED}]+)*'*)
    |(?P<dots>\.{{2,}}|[…⋯])
    |(?P<bar>(?:‖|\|\|)(?:(?:\ ?_)?\{{?(?:∞|inf(?:ty)?)\}}?)?|[|⌈⌉⌊⌋])
    |(?P<transposed>(?<=[)\]])(?:\^\{{?[Tᵀ⊤]\}}?|[ᵀ']))
    |(?P<general>\\frac|\\[a-zA-Z]+|[∫∏∂∇±∓∝⊂⊆∪∩]|\+/[-−]|(?<=[0-9]\ )\+-(?=\ 0?\.[0-9])
        |_(?:{_BRACED}|\w+)
        |\^\{{?[*+]\}}?(?![0-9])|!(?=\ ?[-+*/)]|\ =))""",
    re.VERBOSE,
)
_LIMITS = re.compile(r"([a-z])=([0-9]{1,6})\^([0-9]{1,6}|∞|inf|infinity|oo)")
_SPACES = re.compile(r"\s*")
_STEM = re.compile(rf"[{GREEK}]|{_LETTER}+")
_COMPOUND = re.compile(r"[A-Za-z]+(?:[-'][a-z]{3,}|'(?:s|t|d|m|ll|re|ve)\b)+")
_DECLARED = re.compile(
    r"\b([^\W\d_]\w{1,20})\s*:?=\s*[VvUQq][\w*^]{0,4}[(\[]|[)\]]\s*=:?\s*([^\W\d_]\w{1,20})[,.]?$",
    re.MULTILINE,
)
_RELATIONS = {"<-": "←", "<--": "←", "←": "←", ":=": "←", "∈": "∈"} | dict.fromkeys(
    ("~", "~=", "=~", "≅"), "≈"
)
_FUNCTIONS = FUNCTIONS | {"det": "det", "adj": "adj", "inv": "inv", "ceil": "ceil"}
_FUNCTIONS |= dict.fromkeys(("avg", "mean", "average"), "mean")
_CONSTANTS = {"∞": "oo", "inf": "oo", "infinity": "oo", "oo": "oo", "undefined": "nan"}


class Lexer:
    def __init__(self, vocabulary: Vocabulary, text: str = "") -> None:
        """`text` is searched for longer names that the writer declares as aliases."""
        self.words, self.reader = vocabulary, QuantityReader(vocabulary, text)
        declared = {name for pair in _DECLARED.findall(text) for name in pair}
        self.declared = declared - JOINING - {"max", "min"} - vocabulary.actions.exact.keys()
        self.symbols = {*vocabulary.parameters, *vocabulary.aliases}

    def __call__(self, row: Row) -> list[Lexeme]:
        text, found, end = row.text, [], 0
        while (start := _SPACES.match(text, end).end()) < len(text):  # type: ignore[union-attr]
            gap = start - end + (not end)
            lexeme = Lexeme("BREAK", "", row.places[start], 0, gap, "")
            try:
                lexeme.kind, lexeme.value, end = self._read(text, start, lexeme)
            except InputError as error:
                stop = _LEXEME.match(text, start)
                lexeme.kind, lexeme.value, end = (
                    "BAD",
                    str(error),
                    stop.end() if stop else start + 1,
                )
            lexeme.end, lexeme.text = row.places[end - 1] + 1, text[start:end]
            if lexeme.kind:
                found.append(lexeme)
        return found

    def _read(self, text: str, start: int, lexeme: Lexeme) -> Read:
        if found := self.reader.operated(text, start):
            return _atom(*found)
        if not (match := _LEXEME.match(text, start)) or match[0] == "\\frac":
            return self._sign(text, start, lexeme)
        typed, end = match[0], match.end()
        if match["aside"]:
            return "BREAK", "", end
        if match["number"]:
            return read_number(match, lexeme, self.words)
        if match["run"]:
            return read_run(typed, end, lexeme)
        if match["word"]:
            return self._word(text, start, typed, lexeme)
        if match["relation"]:
            return "RELATION", _RELATIONS.get(typed, "="), end
        if match["big"]:
            return self._big(match)
        if match["quoted"] or match["dots"]:
            return "WORD", typed.strip("“”") if match["quoted"] else "…", end
        if match["bar"]:
            return "BAR", "‖" if typed[:2] == "||" else typed[0], end
        if match["general"]:
            return "ATOM", GENERAL, end
        return "" if match["transposed"] else "BREAK", "⇒", end

    def _sign(self, text: str, start: int, lexeme: Lexeme) -> Read:
        sign = text[start]
        if sign == EDGE or sign == ";":
            return "EDGE" if sign == EDGE else "SEMICOLON", sign, start + 1
        if sign in _CONSTANTS:
            return "ATOM", Call(_CONSTANTS[sign], ()), start + 1
        if ((wide := unicodedata.normalize("NFKC", sign)) in OPERATORS and wide != sign) and (
            unicodedata.east_asian_width(sign) == "F"
        ):
            return *OPERATORS[wide], start + 1
        try:
            tokens, end = tokens_at(text, start)
        except InputError:
            return "BREAK", sign, start + 1
        if len(tokens) == 1:
            return tokens[0].kind, tokens[0].value, end
        lexeme.options = (tuple((token.kind, token.value) for token in tokens),)
        return "ATOM", "^", end

    def _big(self, match: re.Match[str]) -> Read:
        operator = "sum" if match["sum"] else match["most"].lower()
        if match["arg"]:
            return "ATOM", Call("arg", (GENERAL,)), match.end()
        if not match["scripts"]:
            if match["sum"]:
                return "ATOM", GENERAL, match.end()
            opens = re.match(r"\s*[(\[{|‖]", match.string[match.end() : match.end() + 9])
            return "FUNCTION" if opens else "WORD", operator, match.end()
        if match["sum"] and (limits := _LIMITS.fullmatch(squeezed(match["scripts"]))):
            stop = INFINITY if limits[3] in _CONSTANTS else literal(limits[3])
            counter = (own(limits[1]),)
            return (
                "ATOM",
                BigOperator("sum", counter, OPERAND, literal(limits[2]), stop),
                match.end(),
            )
        index = self.words.indices.get(squeezed(match["scripts"]).partition("∈")[0])
        big = BigOperator(operator, (Label(index),), OPERAND) if index else GENERAL
        return "ATOM", big, match.end()

    def _word(self, text: str, start: int, typed: str, lexeme: Lexeme) -> Read:
        end, name = start + len(typed), canonical_name(typed)
        stem = _STEM.match(typed)[0]  # type: ignore[index]
        short = canonical_name(stem)
        known = name in self.symbols or short in self.symbols
        if (
            (compound := _COMPOUND.match(text, start))
            and not (known or self.words.value_named(name))
        ) and (len(stem) > 1 or stem.isupper()):
            return "WORD", compound[0], compound.end()
        if name in WORD_SIGNS and not known:
            return *OPERATORS[WORD_SIGNS[name]], end
        if (name not in self.words.states.exact or text[end : end + 1] in ("(", "[")) and (
            found := self.reader.read(text, start, known)
        ):
            return _atom(*found)
        lexeme.soft = typed.isalpha() and (typed in "aAI" or (len(typed) > 1 and typed.islower()))
        if parameter := self.words.parameter(name):
            return "ATOM", Name(parameter), end
        if stem in "xX" and self._multiplies(text, start, name):
            return "TIMES", "*", start + 1
        for alias, size in ((name, len(typed)), (short, len(stem))):
            if alias in self.words.aliases:
                return _atom(*self.reader.alias(alias, text, start + size))
        states = self.words.states
        if state := states.find(typed) if len(typed) > 1 else states.exact.get(typed):
            lexeme.soft = len(typed) > 1 or lexeme.soft
            return "ATOM", Ref("V", (state,), typed=typed), end
        if short in self.symbols and stem in greek.NAMES and "_" not in typed:
            return "ATOM", Name(self.words.parameters[short]), start + 1
        if typed == "log":
            lexeme.doubt = "base"
            lexeme.options = tuple((("FUNCTION", f"log{base}"),) for base in ("", "10", "2"))
        return self._unknown(text, start, typed, stem)

    def _multiplies(self, text: str, start: int, name: str) -> bool:
        """Whether the letter x is the product sign, as in `0.9x8`, and starts no name."""
        if name in self.declared or self.words.value_named(name):
            return False
        before, after = text[max(start - 2, 0) : start], text[start + 1 : start + 2]
        between = re.search(r"[0-9)\]] ?$", before) and re.match(r"[0-9.]", after)
        return bool(between) and (text[start] in self.symbols or text[start - 1] != " ")

    def _unknown(self, text: str, start: int, typed: str, stem: str) -> Read:
        end, name = start + len(typed), canonical_name(typed)
        following = text[end : end + 3].lstrip()[:1]
        opening = "(" if _FUNCTIONS.get(name) == "mean" else "([{0123456789"
        if name in _FUNCTIONS and following and following in opening:
            return "FUNCTION", _FUNCTIONS[name], end
        if name in _CONSTANTS:
            return "ATOM", Call(_CONSTANTS[name], ()), end
        if name == "e" and following == "^":
            return "ATOM", Call("exp", (literal("1"),)), end
        if size := self._glued(text, start, stem):
            return "ATOM", self.words.value_named(stem[:size]) or GENERAL, start + size
        symbolic = len(stem) == 1 or stem in greek.LETTERS or name in self.declared or "_" in typed
        if text[end : end + 1] in ("(", "[") and (arguments := arguments_at(text, end)):
            simple = not re.search(r"[-−+*/·×^=|]|\.[0-9]", arguments[0])
            if symbolic and simple and (stem in "fghμτ" or not arguments[0].isdecimal()):
                return "ATOM", own(f"{name}({squeezed(arguments[0])})"), arguments[1]
            if stem in "fgh" or stem.isupper() or not (symbolic or name in JOINING):
                return "ATOM", GENERAL, arguments[1]
        return ("ATOM", own(name), end) if symbolic else ("WORD", typed, end)

    def _glued(self, text: str, start: int, stem: str) -> int:
        """How long the first symbol is in a run such as `px` or `gammaV(s1)`, or 0."""
        if stem.lower() in JOINING or len(stem) > 12:
            return 0
        for size in range(len(stem) - 1, 0, -1):
            if stem[:size] in self.symbols:
                rest = stem[size:]
                if rest in self.symbols or all(letter in self.symbols for letter in rest):
                    return size
                if (
                    len(rest) == 1
                    and rest in "VvQqUP"
                    and self.reader.read(text, start + size, False)
                ):
                    return size
        return 0


def _atom(value: Expr | str, end: int) -> Read:
    return "BAD" if isinstance(value, str) else "ATOM", value, end
