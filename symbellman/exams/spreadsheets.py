"""Writing CSV files for people."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any

_FORMULA = re.compile(r"(?!-[0-9]+(\.[0-9]+)?$)[-=+@\t\r]")


def csv_text(rows: Iterable[Sequence[str]]) -> str:
    """With a byte-order mark, for Excel. No cell can be taken for a formula."""
    stream = io.StringIO()
    csv.writer(stream).writerows([f"'{c}" if _FORMULA.match(c) else c for c in row] for row in rows)
    return "\ufeff" + stream.getvalue()


def heading_of(column: Mapping[str, Any]) -> str:
    return f"{column['id']} [{column['name']}]"


def marks_text(marks: Fraction) -> str:
    """To two places at most, with a half rounded up."""
    whole, hundredths = divmod(int(marks * 100 + Fraction(1, 2)), 100)
    return f"{whole}.{hundredths:02}".rstrip("0").rstrip(".")
