from __future__ import annotations

import click

from symbellman.examples import copy_example, list_examples
from symbellman.files import read_text


@click.command("examples")
@click.argument("name", required=False)
@click.option("-o", "--output", default=".", metavar="PATH", help="The file or folder to copy to.")
def command(name: str | None, output: str) -> None:
    """List the worked examples, or copy one as a starting point."""
    if name is not None:
        click.echo(f"Wrote {copy_example(name, output)}")
        return
    for example, path in list_examples().items():
        titles = [line for line in read_text(path).splitlines() if line.startswith("title:")]
        click.echo(f"{example:24}{''.join(titles[:1]).removeprefix('title:')}".rstrip())
