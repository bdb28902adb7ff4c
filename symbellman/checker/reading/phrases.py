"""Claims that are not typed as equations, rewritten as the equations that they mean."""

from __future__ import annotations

import re
from dataclasses import replace

from symbellman.checker.reading.lexemes import Lexeme, depth_change, text_of, without_edges
from symbellman.checker.reading.lexer import Lexer
from symbellman.checker.reading.spellings import ROUGHLY
from symbellman.checker.references import ANY_STATE, INDICES, OPTIMAL, Ref, as_whole
from symbellman.syntax.tree import Number

_LONGEST_KEY = 12
_OPENERS = frozenset(("BREAK", "EDGE", "WORD", "SEMICOLON"))
_GOING_ON = frozenset(("and", "so", "since", "because", "while", "but"))
_LEADING = _GOING_ON | {"then", "thus", "hence", "therefore", "that", "get"}
_EVERYWHERE = re.compile(
    r",? ?for (?:all|every|each) (?:non-?terminal )?(?:s|states?(?: s)?)(?:\.|$)"
)
_MOST_STATES = 100
_ARROW = re.compile(r":|=|→|-+>|=+>")
_VALUE_OF = re.compile(r"(?:the )?(optimal )?value (?:of|in|at) (?:state )?(\S+) is", re.I)
_BEST_IN = re.compile(r"optimal action (?:in|at|for) (?:state )?(\S+) is", re.I)
_COUNTED = re.compile(r"(?:sweep|iteration|iter|k =) ?([0-9]{1,5})", re.I)

Rewritten = tuple[list[Lexeme], int] | None
"""What stands in for some lexemes, and the index after them."""


def _made(kind: str, value: Ref | str, first: Lexeme, last: Lexeme | None = None) -> Lexeme:
    text = value if isinstance(value, str) else "V"
    return Lexeme(kind, value, first.start, (last or first).end, 1, text)


class _Line:
    def __init__(self, lexemes: list[Lexeme]) -> None:
        self.lexemes = lexemes
        self.nothing = Lexeme("BREAK", "", 0, 0, 0, "")

    def __getitem__(self, index: int) -> Lexeme:
        return self.lexemes[index] if 0 <= index < len(self.lexemes) else self.nothing

    def solid(self, index: int) -> int:
        while self[index].kind == "EDGE":
            index += 1
        return index

    def opens_clause(self, index: int) -> bool:
        """Not so in `the error in V(s1)`, or in `the gap between V(s1) and V(s2)`."""
        earlier = without_edges(self.lexemes[max(index - 5, 0) : index])
        *_, second, before = self.nothing, self.nothing, *earlier
        if before.text == "and":
            return isinstance(second.value, Number) or second.kind == "COMMA"
        return before.kind in ("BREAK", "COMMA", "SEMICOLON") or before.text.lower() in _LEADING

    def item_end(self, index: int) -> int:
        """Where the entry of a list that starts here stops."""
        depth = 0
        while index < len(self.lexemes):
            depth += depth_change(lexeme := self[index])
            if depth < 0 or (not depth and lexeme.kind in ("COMMA", "SEMICOLON", "BREAK", "EDGE")):
                break
            index += 1
        return index

    def key(self, index: int) -> tuple[str, int] | None:
        """The text before the colon or arrow of an entry, and where that sign stands."""
        depth = 0
        for place in range(index, index + _LONGEST_KEY):
            if not depth and place > index and _ARROW.fullmatch(self[place].text):
                return re.sub("['\"]", "", text_of(self.lexemes[index:place])), place
            depth += depth_change(self[place])
        return None

    def number_end(self, index: int) -> int | None:
        """The end of a number that closes its clause, unlike the one in `is 2 higher`."""
        index = self.solid(index)
        index += self[index].kind in ("MINUS", "PLUS")
        if not isinstance(self[index].value, Number):
            return None
        index += 3 if self[index + 1].kind == "SLASH" else 1
        after = self[self.solid(index)]
        closes = after.kind in ("COMMA", "SEMICOLON") or after.text in ("", ".", "!", *_GOING_ON)
        return index if closes else None


def _labelled(lexemes: list[Lexeme]) -> list[Lexeme] | None:
    """A row that is only `s1: 5.2, s2: 8`, with each colon as a relation."""
    if len(lexemes) < 3 or lexemes[1].text != ":":
        return None
    line, found, index = _Line(lexemes), list(lexemes), 0
    while line[index].text not in ("", "."):
        ref, end = line[index].value, line.number_end(index + 2)
        state = isinstance(ref, Ref) and ref.letter == "V" and ref.names and ref.typed
        if not (state and end and line[index + 1].text == ":") or line[index].text[0] in "Vv":
            return None
        found[index + 1] = replace(line[index + 1], kind="RELATION", value="=")
        index = end + (line[end].kind in ("COMMA", "SEMICOLON"))
    return found


class Phrases:
    """One for a text, since `the new policy` depends on those before it."""

    def __init__(self, lexer: Lexer) -> None:
        self.words, self.reader = lexer.words, lexer.reader
        self.round: int | None = None
        """The number of the latest policy."""

    def __call__(self, lexemes: list[Lexeme]) -> list[Lexeme]:
        if self.words.mdp is None:
            return lexemes
        line, index = _Line(_labelled(lexemes) or lexemes), 0
        lexemes = line.lexemes
        found: list[Lexeme] = []
        while index < len(lexemes):
            lexeme, rewritten = lexemes[index], None
            opens = line[index - 1].kind in _OPENERS or line[index - 1].kind == "COMMA"
            if isinstance(ref := lexeme.value, Ref):
                if ref.letter == "pi" and re.fullmatch("π[0-9]{1,3}", ref.whose or ""):
                    self.round = int((ref.whose or "")[1:])
                if opens and ref.letter in ("V", "Q"):
                    rewritten = self._keyed(line, index, as_whole(ref)) or self._said(line, index)
                    rewritten = rewritten or self._everywhere(line, index, ref)
                elif opens and (whole := self.reader.action_values(lexeme.text)):
                    rewritten = self._keyed(line, index, whole)
                if not rewritten and line[index - 1].kind in _OPENERS:
                    rewritten = self._listed(line, index)
            elif lexeme.kind == "WORD":
                rewritten = self._policy(line, index) or self._worded(line, index)
            more, index = rewritten or ([lexeme], index + 1)
            found += more
        return found

    def _names(self, ref: Ref, key: str) -> tuple[str, ...] | None:
        if ref.letter != "Q":
            state = self.words.state(key)
            return (state,) if state and state not in INDICES else None
        where, _, what = key.strip("()[] ").rpartition(",")
        state = self.words.state(where)
        action = self.words.action(what, state)
        offered = self.words.offered.get(state or "", ())
        return (state, action) if state and action and action in offered else None

    def _keyed(self, line: _Line, start: int, whole: Ref) -> Rewritten:
        """`V = {s1: 5.2, s2: 8}`, `V_2: s1 = 5.2, s2 = 8.44` and `V_2: [5.2, 8.44]`."""
        sign = line.solid(start + 1)
        if whole.names or line[sign].text not in (":", "=", "≈"):
            return None
        index = line.solid(sign + 1)
        braced = line[index].text in ("{", "[")
        if not braced and line[sign].text != ":":
            return None
        found: list[Lexeme] = []
        index += braced
        while (key := line.key(index)) and (names := self._names(whole, key[0])):
            index, first = line.item_end(key[1] + 1), line[index]
            found += [_made("ATOM", whole.at(*names), first), _made("RELATION", "=", line[key[1]])]
            found += [*line.lexemes[key[1] + 1 : index], _made("COMMA", ",", line[index - 1])]
            if line[index].kind not in ("COMMA", "SEMICOLON"):
                break
            index += 1
        if found:
            return found, index + (braced and line[index].kind == "CLOSE")
        if braced and line[sign].text == ":" and whole.letter == "V":
            return [line[start], _made("RELATION", "=", line[sign])], sign + 1
        return None

    def _said(self, line: _Line, start: int) -> Rewritten:
        """`V(s1) is 5.2`, `V(s1): 5.2` and `V(s1) -> 5.2`."""
        ref, verb = line[start].value, line.solid(start + 1)
        assert isinstance(ref, Ref)
        if not ref.names or ref.typed or line[verb].text not in ("is", "equals", ":", "->", "→"):
            return None
        return self._equated(line, line[start], verb) if line.opens_clause(start) else None

    def _everywhere(self, line: _Line, start: int, ref: Ref) -> Rewritten:
        """`V_1(s) = -1 for all s`."""
        if ref.names != (ANY_STATE,) or not ref.sweep or line[start + 1].text != "=":
            return None
        end = start + 3 + (line[start + 2].kind == "MINUS")
        acting = [state for state, offered in self.words.offered.items() if offered]
        words = _EVERYWHERE.match(text_of(line.lexemes[end : end + 12]))
        if not (words and isinstance(line[end - 1].value, Number)) or ref.relative:
            return None
        claims = (
            [_made("ATOM", ref.at(state), line[start]), *line.lexemes[start + 1 : end], comma]
            for state in acting[:_MOST_STATES]
            for comma in [_made("COMMA", ",", line[end])]
        )
        return [lexeme for claim in claims for lexeme in claim], end

    def _equated(self, line: _Line, head: Lexeme, verb: int) -> Rewritten:
        rough = line[verb + 1].text in ROUGHLY
        if line.number_end(verb + 1 + rough) is None:
            return None
        return [head, _made("RELATION", "≈" if rough else "=", line[verb])], verb + 1 + rough

    def _worded(self, line: _Line, start: int) -> Rewritten:
        """`The value of s1 is 5.2`, `the optimal action in s1 is fast` and `Sweep 2: [5, 8]`."""
        word = line[start].text.lower()
        if word in ("sweep", "iteration", "iter") and line[start + 2].text == ":":
            count = _COUNTED.fullmatch(text_of(line.lexemes[start : start + 2]))
            if count and line[start + 3].text == "[" and self.round is None:
                head = _made("ATOM", Ref("V", sweep=int(count[1])), line[start + 2])
                sign = _made("RELATION", "=", line[start + 2])
                return [*line.lexemes[start : start + 3], head, sign], start + 3
        if word not in ("the", "optimal", "value"):
            return None
        verb = next((i for i in range(start + 3, start + 9) if line[i].text == "is"), None)
        text = text_of(line.lexemes[start : verb + 1]) if verb else ""
        if (
            verb
            and (said := _BEST_IN.fullmatch(text))
            and (state := self.words.states.find(said[1]))
        ):
            head = _made("ATOM", Ref("pi", (state,), OPTIMAL), line[start], line[verb - 1])
            if self.words.action_named(line[verb + 1].text):
                return [head, _made("RELATION", "=", line[verb])], verb + 1
        if verb and line.opens_clause(start) and (said := _VALUE_OF.fullmatch(text)):
            state = self.words.states.find(said[2])
            ref = Ref("V", (state or "",), OPTIMAL if said[1] else None)
            head = _made("ATOM", ref, line[start], line[verb - 1])
            return self._equated(line, head, verb) if state else None
        return None

    def _policy(self, line: _Line, start: int) -> Rewritten:
        """`New policy: s1 -> fast, s2 -> careful`."""
        if line[start].text.lower() != "policy" or line[start + 1].text not in (":", "=", "is"):
            return None
        index = start + 2 + (line[start + 2].text == ":")
        index += (braced := line[index].text == "{")
        entries: list[tuple[str, int, int, int]] = []
        while (key := line.key(index)) and (state := self._names(Ref("V"), key[0])):
            end = max(line.item_end(key[1] + 1), key[1] + 2)
            if not self.words.action_named(text_of(line.lexemes[key[1] + 1 : end])):
                break
            entries.append((state[0], index, key[1], end))
            index = end + (line[end].kind in ("COMMA", "SEMICOLON"))
        if not entries:
            return None
        whose, found = self._symbol(line[start - 1].text.lower()), []
        for name, first, sign, end in entries:
            found += [_made("COMMA", ",", line[first])]
            found += [_made("ATOM", Ref("pi", (name,), whose), line[first])]
            found += [_made("RELATION", "=", line[sign]), *line.lexemes[sign + 1 : end]]
        return found, entries[-1][3] + (braced and line[index].kind == "CLOSE")

    def _symbol(self, adjective: str) -> str:
        if adjective == "optimal":
            return OPTIMAL
        if adjective in ("initial", "starting", "first"):
            self.round = 0
        elif adjective not in ("new", "improved", "updated", "next", "greedy"):
            return "π"
        elif self.round is None:
            return "π'"
        else:
            self.round += 1
        return f"π{self.round}"

    def _listed(self, line: _Line, start: int) -> Rewritten:
        """`x, y = 8.9, 7.0`."""
        sign = start + 1
        while line[sign].kind == "COMMA" and isinstance(line[sign + 1].value, Ref):
            sign += 2
        if sign == start + 1 or line[sign].text not in ("=", "≈"):
            return None
        end = sign
        for _ in range(start, sign, 2):
            if end > sign and line[end].kind != "COMMA":
                return None
            first, end = end + 1, line.item_end(end + 1)
            if first == end or any(x.kind in ("RELATION", "WORD") for x in line.lexemes[first:end]):
                return None

        def bracketed(part: list[Lexeme]) -> list[Lexeme]:
            closing = replace(_made("CLOSE", ")", part[-1]), gap=0)
            return [_made("OPEN", "(", part[0]), *part, closing]

        heads, values = line.lexemes[start:sign], line.lexemes[sign + 1 : end]
        return [*bracketed(heads), line[sign], *bracketed(values)], end
