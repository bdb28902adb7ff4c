"""The folder of an exam. Its files appear together or not at all."""

from __future__ import annotations

import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from symbellman.errors import InputError

RESPONSES = "responses.csv"
"""The user types into it, so it is replaced only while it is still blank."""
_BLANK = re.compile(rb"\xef\xbb\xbfstudent,variant,.*\n(,[0-9]+-[A-Z]{3},*\r\n)+")
_OURS = re.compile(
    r"manifest\.json|answers\.csv|moodle\.xml|canvas\.zip|practice\.html"
    r"|(papers/paper|keys/key)-[0-9]+(\.\w+|-figures)"
)


def _exam_files(folder: Path) -> list[Path]:
    paths = (
        path.relative_to(folder)
        for glob in ("*", "papers/*", "keys/*")
        for path in folder.glob(glob)
    )
    return sorted(path for path in paths if _OURS.fullmatch(path.as_posix()))


def check_free(folder: Path, overwrite: bool) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder for the papers.")
    if not overwrite and (earlier := _exam_files(folder)):
        raise InputError(
            f"{folder} holds an earlier exam ({earlier[-1]}). "
            "Name another folder, or replace that exam with --overwrite."
        )


@contextmanager
def staging(folder: Path, overwrite: bool) -> Iterator[Path]:
    """An empty folder to write into, whose files then replace those of any earlier exam."""
    check_free(folder, overwrite)
    # On the same file system, so that moving a file in is one step.
    near = next(path for path in (folder.resolve(), *folder.resolve().parents) if path.exists())
    try:
        with tempfile.TemporaryDirectory(prefix=".exam-", dir=near) as scratch:
            draft = Path(scratch) / "new"
            draft.mkdir()
            yield draft
            check_free(folder, overwrite)
            if folder.exists():
                _swap(draft, folder, Path(scratch) / "old")
            else:
                folder.parent.mkdir(parents=True, exist_ok=True)
                draft.rename(folder)
    except OSError as error:
        raise InputError(f"{folder}: cannot be written: {error.strerror}.") from None


def _swap(draft: Path, folder: Path, kept: Path) -> None:
    """Other files in the folder stay. If a move fails, those made so far are undone."""
    moves = [(folder / name, kept / name) for name in _exam_files(folder)]
    moves += [(draft / name, folder / name) for name in _exam_files(draft)]
    if (draft / RESPONSES).exists():
        blank = (sheet := folder / RESPONSES).is_file() and _BLANK.fullmatch(sheet.read_bytes())
        moves += [(sheet, kept / RESPONSES)] if blank else []
        moves += [(draft / RESPONSES, sheet)] if blank or not sheet.exists() else []
    done = []
    try:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(source, target)
            done.append((source, target))
    except BaseException:
        for source, target in reversed(done):
            shutil.move(target, source)
        raise
