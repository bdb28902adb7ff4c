"""YAML and JSON into dicts, lists and strings. Every scalar stays text, and no tag is obeyed."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import Any

from symbellman import limits
from symbellman.errors import InputError
from symbellman.model.places import Path

_RULES = "JSON is one {...} or [...], with no comments and no comma before a closing bracket."


@dataclass(frozen=True)
class Source:
    """The text of a file. Calling it turns a path within the data into `file:line`."""

    name: str
    text: str = field(repr=False)

    def data(self) -> Any:
        # Each of these marks stands for an item, so that most large files need not be parsed.
        marks = max(map(self.text.count, (",", ":", "- ")))
        limits.FILE_ITEMS.check(marks, f"{self.name}: the file")
        if self._is_json():
            try:
                return self._json()
            except json.JSONDecodeError as error:
                if self.name.lower().endswith(".json"):
                    place = f"{self.name}:{error.lineno}"
                    raise InputError(f"{place}: not valid JSON: {error.msg}. {_RULES}") from None
            except (_RepeatedKeyError, RecursionError):
                pass  # The YAML reader, of which JSON is a subset, names the line.
        from symbellman.readers.yaml_events import yaml_data

        return yaml_data(self._as_yaml(), self.name)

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

    def _as_yaml(self) -> str:
        return self.text.replace("\t", " ") if self._is_json() else self.text

    def __call__(self, path: Path) -> str:
        from symbellman.readers.yaml_events import yaml_line

        line = yaml_line(self._as_yaml(), path)
        return f"{self.name}:{line}" if line else self.name


class _RepeatedKeyError(Exception):
    pass
