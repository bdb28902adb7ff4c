"""How columns and marks are written for people."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction
from typing import Any


def heading_of(column: Mapping[str, Any]) -> str:
    return f"{column['id']} [{column['name']}]"


def marks_text(marks: Fraction) -> str:
    """To two places at most, with a half rounded up."""
    whole, hundredths = divmod(int(marks * 100 + Fraction(1, 2)), 100)
    return f"{whole}.{hundredths:02}".rstrip("0").rstrip(".")
