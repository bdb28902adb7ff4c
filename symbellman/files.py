"""Reading and writing whole files."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from symbellman import limits
from symbellman.errors import InputError

PathLike = str | os.PathLike[str]


def read_text(path: PathLike) -> str:
    try:
        limits.FILE_BYTES.check(Path(path).stat().st_size, f"{path}: the file")
        return Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line}: this is not UTF-8 text. Save it as UTF-8.") from None


def write_file(path: PathLike, content: str | bytes) -> None:
    """Replace the file in one move, so that a failure leaves the old one as it was."""
    target = Path(path).resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}.part")
    try:
        try:
            draft.write_bytes(content.encode() if isinstance(content, str) else content)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}.") from None
