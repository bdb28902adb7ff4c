"""Loading templates: the user's folder first, in a sandbox, with delimiters that suit LaTeX."""

from __future__ import annotations

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from jinja2 import FileSystemLoader, StrictUndefined, TemplateSyntaxError
from jinja2.sandbox import SandboxedEnvironment

from symbellman.errors import InputError
from symbellman.files import PathLike
from symbellman.resources import shipped


@cache
def environment(folder: PathLike | None = None) -> SandboxedEnvironment:
    if folder is not None and not Path(folder).is_dir():
        raise InputError(f"{folder}: there is no such folder of templates.")
    return SandboxedEnvironment(
        loader=FileSystemLoader([*filter(None, [folder]), shipped("templates")], "utf-8-sig"),
        undefined=StrictUndefined,
        block_start_string="<%",
        block_end_string="%>",
        variable_start_string="<<",
        variable_end_string=">>",
        comment_start_string="<#",
        comment_end_string="#>",
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )


@contextmanager
def blaming(folder: PathLike | None) -> Iterator[None]:
    """Report a fault in one of the user's templates at its line."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        if folder is None:
            raise
        if isinstance(error, TemplateSyntaxError):
            raise InputError(f"{error.filename}:{error.lineno}: {error.message}") from None
        frames = traceback.extract_tb(error.__traceback__)
        own = [f for f in frames if Path(f.filename).is_relative_to(Path(folder))]
        place = f"{own[-1].filename}:{own[-1].lineno}" if own else folder
        raise InputError(f"{place}: the template failed: {error}") from None
