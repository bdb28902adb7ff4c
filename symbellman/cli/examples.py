from __future__ import annotations

import click

from symbellman.examples import copy_example, list_examples, title_of


@click.command("examples")
@click.argument("name", required=False)
@click.option("-o", "--output", default=".", metavar="PATH", help="The file or folder to copy to.")
def command(name: str | None, output: str) -> None:
    """List the worked examples, or copy one as a starting point."""
    if name is not None:
        click.echo(f"Wrote {copy_example(name, output)}")
        return
    for example, path in list_examples().items():
        click.echo(f"{example:24} {path.suffix:6} {title_of(path)}")
