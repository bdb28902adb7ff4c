"""Reading and writing whole files, and finding those that ship with the package."""

from __future__ import annotations

import csv
import io
import os
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from symbellman import limits
from symbellman.errors import InputError

PathLike = str | os.PathLike[str]

_FORMULA = re.compile(r"(?!-[0-9]+(\.[0-9]+)?$)([\t\r]|\s*[-=+@])")


def read_text(path: PathLike) -> str:
    try:
        with open(Path(path), "rb") as file:
            limits.FILE_BYTES.check(os.fstat(file.fileno()).st_size, f"{path}: the file")
            content = file.read(limits.FILE_BYTES.value + 1)  # A pipe has no size to look up.
        limits.FILE_BYTES.check(len(content), f"{path}: the file")
        return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig").read()
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line}: this is not UTF-8 text. Save it as UTF-8.") from None


def write_file(path: PathLike, content: str | bytes) -> None:
    """Replace the file in one move, so that a failure leaves the old one as it was."""
    target = Path(os.path.realpath(path))
    draft = target.parent / f".{target.name}.{os.getpid()}.part"
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"{path}: this is not a plain file. Name another.")
        try:
            draft.write_bytes(content.encode() if isinstance(content, str) else content)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}.") from None


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: cannot be made: {error.strerror}.") from None


def shipped(name: str) -> Path:
    """Inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parent
    return package / name if (package / name).is_dir() else package.parent / name


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """With a byte-order mark, for Excel. No cell can be taken for a formula."""
    stream = io.StringIO()
    guarded = ([f"'{c}" if _FORMULA.match(c) else c for c in map(str, row)] for row in rows)
    csv.writer(stream).writerows(guarded)
    return "\ufeff" + stream.getvalue()


def unguarded(cell: str) -> str:
    """A cell that `csv_text` wrote, without the mark that keeps it from being a formula."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell[1:]) else cell
