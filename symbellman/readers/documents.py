"""YAML and JSON into dicts, lists and strings. Every scalar stays text, and no tag is obeyed."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import Any

import yaml

from symbellman import limits
from symbellman.errors import InputError, excerpt
from symbellman.model.places import COMMA_ADVICE, Path

_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NO_KEY = object()
_MERGE = object()


@dataclass(frozen=True)
class Source:
    """The text of a file. Calling it turns a path within the data into `file:line`."""

    name: str
    text: str = field(repr=False)

    def data(self) -> Any:
        if self._is_json():
            try:
                return self._json()
            except json.JSONDecodeError as error:
                if self.name.lower().endswith(".json"):
                    place = f"{self.name}:{error.lineno}"
                    raise InputError(f"{place}: not valid JSON: {error.msg}.") from None
            except (_RepeatedKeyError, RecursionError):
                pass  # The YAML reader, of which JSON is a subset, names the line.
        return _Builder(self).build()

    def _is_json(self) -> bool:
        return self.name.lower().endswith(".json") or self.text.lstrip().startswith("{")

    def _json(self) -> Any:
        def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
            found = dict(pairs)
            if len(found) < len(pairs):
                raise _RepeatedKeyError
            return found

        return json.loads(
            self.text, parse_float=str, parse_int=str, parse_constant=str, object_pairs_hook=unique
        )

    def as_yaml(self) -> str:
        return self.text.replace("\t", " ") if self._is_json() else self.text

    def __call__(self, path: Path) -> str:
        builder = _Builder(self, wanted=path)
        try:
            builder.build()
        except InputError:
            return self.name
        return f"{self.name}:{builder.line}" if builder.line else self.name


class _RepeatedKeyError(Exception):
    pass


@dataclass(slots=True)
class _Open:
    """A mapping or list that is being filled."""

    data: Any
    anchor: str | None
    items_before: int
    on_path: bool
    key: Any = _NO_KEY
    merged: Any = None
    unspaced: bool = False
    """Whether the key is unquoted and holds a colon, as in {reward:10}."""


class _Builder:
    """Builds from the parser's events, so that depth and size are known before they do harm."""

    def __init__(self, source: Source, wanted: Path | None = None) -> None:
        self.source, self.wanted = source, wanted
        self.line = 0
        """Where the longest start of the wanted path was seen."""
        self.items = self.repeated = 0
        self.anchors: dict[str, tuple[Any, int]] = {}
        self.documents: list[Any] = []
        self.stack = [_Open(self.documents, None, 0, False)]

    def build(self) -> Any:
        text = self.source.as_yaml()
        try:
            for event in iter(_Loader(text).get_event, None):
                self._take(event)
        except yaml.MarkedYAMLError as error:
            raise self._syntax_error(error, text) from None
        except yaml.reader.ReaderError as error:
            line = text.count("\n", 0, max(text.find(chr(error.character)), 0)) + 1
            problem = "this holds a control character. Save the file as UTF-8 text."
            raise InputError(f"{self.source.name}:{line}: {problem}") from None
        limits.FILE_ITEMS.check(self.items, f"{self.source.name}: the file")
        return next((document for document in self.documents if document != ""), "")

    def _take(self, event: Any) -> None:
        kind = type(event)
        if kind is yaml.ScalarEvent:
            if event.anchor:
                self.anchors[event.anchor] = (event.value, 1)
            self._note(event, event.value)
            self._put(event.value, event)
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            if len(self.stack) > 10:
                limits.NESTING.check(len(self.stack), f"{self._place(event)}: the file")
            data: Any = {} if kind is yaml.MappingStartEvent else []
            self.stack.append(_Open(data, event.anchor, self.items, self._note(event, None)))
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            done = self.stack.pop()
            data = done.data if done.merged is None else self._merged(done, event)
            if done.anchor:
                self.anchors[done.anchor] = (data, self.items - done.items_before + 1)
            self._put(data, event)
        elif kind is yaml.AliasEvent:
            if event.anchor not in self.anchors:
                raise self._error(event, f"*{event.anchor} refers to no finished &{event.anchor}.")
            data, size = self.anchors[event.anchor]
            self.items += size
            self.repeated += size
            limits.ALIAS_ITEMS.check(self.repeated, f"{self._place(event)}: the file")
            self._note(event, data)
            self._put(data, event)

    def _note(self, event: Any, scalar: Any) -> bool:
        """Record the line if this node lies on the wanted path, and say whether it does."""
        if self.wanted is None:
            return False
        parent, depth = self.stack[-1], len(self.stack) - 2
        if depth < 0:
            return True
        if not parent.on_path or depth >= len(self.wanted):
            return False
        is_list = isinstance(parent.data, list)
        step = len(parent.data) if is_list else scalar if parent.key is _NO_KEY else parent.key
        if step == self.wanted[depth] and (is_list or parent.key is _NO_KEY):
            self.line = event.start_mark.line + 1
        return bool(step == self.wanted[depth])

    def _put(self, data: Any, event: Any) -> None:
        self.items += 1
        parent = self.stack[-1]
        if type(parent.data) is list:
            if parent.data is self.documents and data != "" and any(self.documents):
                raise self._error(event, "the file holds a second document. Keep one.")
            parent.data.append(data)
        elif parent.key is not _NO_KEY:
            if parent.key is _MERGE:
                parent.merged = data
            elif parent.unspaced and data == "":
                typed = excerpt(parent.key)
                advice = f"Write '{typed.replace(':', ': ', 1)}', or put a name in quotes."
                raise self._error(event, f"'{typed}' needs a space after its colon. {advice}")
            else:
                parent.data[parent.key] = data
            parent.key = _NO_KEY
        elif type(data) is not str:
            raise self._error(event, 'a key must be a name. Put it in quotes, as in "(1, 2)".')
        elif data in parent.data:
            if data.isdecimal() and parent.data[data] == "":
                raise self._error(event, f"a comma splits a number. {COMMA_ADVICE}")
            within = " > ".join(o.key for o in self.stack[:-1] if isinstance(o.key, str))
            place = f" under {excerpt(within, 120)}" if within else ""
            raise self._error(
                event, f"'{excerpt(data)}' is given twice{place}. Remove or rename one."
            )
        else:
            plain = not getattr(event, "style", "")
            parent.key = _MERGE if data == "<<" and plain else data
            parent.unspaced = plain and ":" in data

    def _merged(self, done: _Open, event: Any) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for inherited in reversed(done.merged if isinstance(done.merged, list) else [done.merged]):
            if not isinstance(inherited, dict):
                raise self._error(event, "only a mapping can be merged with <<.")
            found |= inherited
        return found | dict(done.data)

    def _place(self, event: Any) -> str:
        return f"{self.source.name}:{event.start_mark.line + 1}"

    def _error(self, event: Any, problem: str) -> InputError:
        return InputError(f"{self._place(event)}: {problem}")

    def _syntax_error(self, error: yaml.MarkedYAMLError, text: str) -> InputError:
        number = error.problem_mark.line if error.problem_mark else 0
        line = "".join(text.split("\n")[number : number + 1])
        problem = str(error.problem)
        if "\t" in line[: len(line) - len(line.lstrip())] or "tab" in problem:
            advice = "YAML does not allow a tab here. Indent with spaces."
        elif error.context_mark and "flow" in str(error.context):
            advice = (
                f"Check the bracket opened on line {error.context_mark.line + 1}, "
                "and put quotes around text that holds a colon, comma or bracket."
            )
        else:
            advice = "Check the indentation, and put quotes around text that holds a colon."
        return InputError(f"{self.source.name}:{number + 1}: not valid YAML: {problem}. {advice}")
