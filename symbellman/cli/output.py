"""Where a command's result goes, and in what form."""

from __future__ import annotations

import json
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from symbellman.cli.models import Command

if TYPE_CHECKING:
    from symbellman.render.document import Document


def echo(text: str) -> None:
    click.get_current_context().obj.clear()
    click.echo(text, nl=not text.endswith("\n"))


@dataclass(frozen=True)
class Output:
    path: str | None
    as_json: bool
    writing: dict[str, Any]
    """The keywords that every function which makes a document takes: digits, detail, precision."""
    settings: dict[str, Any]
    """The keywords of `Document.render`."""

    def deliver(self, data: Callable[[], Any], document: Callable[[], Document]) -> None:
        """Make only what was asked for: the JSON data, the document, or both."""
        if self.path is not None:
            from symbellman.render.document import format_for

            format_for(self.path)
            document().save(self.path, **self.settings)
        if self.as_json:
            echo(json.dumps(data(), indent=1, ensure_ascii=False))
        elif self.path is None and sys.stdout.isatty():
            width = min(shutil.get_terminal_size().columns - 1, 120)
            echo(document().render("terminal", **{"width": width, **self.settings}))
        elif self.path is None:
            echo(document().render("text", **self.settings))


def output_options(command: Command) -> Command:
    """Adds the options for output, and passes the command `output`. Put it outermost."""

    @click.option("-o", "--output", "path", metavar="FILE", help="Write .tex, .pdf or .txt.")
    @click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
    @click.option(
        "--digits",
        type=click.IntRange(0, 40),
        default=3,
        show_default=True,
        help="Decimal places of rounded numbers.",
    )
    @click.option(
        "--detail",
        type=click.Choice(["brief", "normal", "full"]),
        default="normal",
        show_default=True,
        help="How many substeps to show.",
    )
    @click.option(
        "--precision",
        type=click.IntRange(50, 10_000),
        default=50,
        show_default=True,
        help="Digits of the mpmath cross-check.",
    )
    @click.option("--fragment", is_flag=True, help="Write LaTeX to \\input, not a whole document.")
    @click.option(
        "--templates", metavar="DIR", help="Templates here replace those of the same name."
    )
    @wraps(command)
    def with_output(path: str | None, as_json: bool, **rest: Any) -> Any:
        writing = {key: rest.pop(key) for key in ("digits", "detail", "precision")}
        settings = {key: rest.pop(key) for key in ("fragment", "templates")}
        return command(output=Output(path, as_json, writing, settings), **rest)

    return with_output
