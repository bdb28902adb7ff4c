"""Which format a file's name asks for."""

from __future__ import annotations

from pathlib import Path

from symbellman.errors import InputError
from symbellman.files import PathLike

SUFFIXES = {
    ".tex": ("latex", "beamer", "macros"),
    ".pdf": ("latex", "beamer", "typst"),
    ".md": ("markdown", "github", "myst", "quarto"),
    ".qmd": ("quarto",),
    ".html": ("html", "mathjax"),
    ".docx": ("word",),
    ".txt": ("text",),
}
"""The formats that each kind of file can hold, the usual one first."""


def format_for(path: PathLike, format: str | None = None) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"{path}: the file's ending must be one of {', '.join(SUFFIXES)}.")
    if format is not None and format not in SUFFIXES[suffix]:
        raise InputError(
            f"{path}: a {suffix} file cannot hold the format '{format}'. "
            f"Choose from: {', '.join(SUFFIXES[suffix])}."
        )
    return format or SUFFIXES[suffix][0]
