"""`--watch`: run a command again whenever one of its inputs is saved."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

import click

from symbellman.errors import InputError
from symbellman.readers.model_file import TABLE_SUFFIXES

_SECONDS = 0.15


def keep_running(run: Callable[[], Any], inputs: Iterable[str], output: str | None) -> NoReturn:
    paths = list(map(Path, inputs))
    written = Path(output).resolve() if output else None
    while True:
        before = _stamps(paths, written)
        try:
            # `check` ends with a status of its own when a line is wrong.
            with suppress(click.exceptions.Exit, SystemExit):
                run()
            message = f"Wrote {output}." if output else "Done."
        except InputError as error:
            message = f"Error: {error}"
        click.get_current_context().obj.clear()
        click.echo(f"{message}\nWatching for changes. Press Ctrl+C to stop.", err=True)
        while _stamps(paths, written) == before:
            time.sleep(_SECONDS)
        time.sleep(_SECONDS)  # An editor may save in several moves.


def _stamps(paths: Iterable[Path], written: Path | None) -> dict[Path, tuple[int, int]]:
    found = {}
    for path in paths:
        # Most options name no file, and a file can vanish for a moment as it is saved.
        with suppress(OSError):
            for file in _files(path):
                if file.resolve() != written:
                    status = file.stat()
                    found[file] = status.st_mtime_ns, status.st_size
    return found


def _files(path: Path) -> Iterator[Path]:
    if path.is_dir():
        yield from (file for file in path.glob("*/*") if file.suffix in (".j2", ".css", ".js"))
    elif path.is_file():
        yield path
        # A model file may keep its transitions in a table beside it.
        yield from (file for file in path.parent.iterdir() if file.suffix.lower() in TABLE_SUFFIXES)
