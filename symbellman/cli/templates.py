from __future__ import annotations

import click

from symbellman.render.templates import copy_templates, list_templates


@click.command("templates")
@click.argument("folder", required=False)
@click.argument("names", nargs=-1)
def command(folder: str | None, names: tuple[str, ...]) -> None:
    """List the templates, or copy them into FOLDER for editing.

    NAMES picks some of them, by file or by folder. A file that exists is never replaced. Their
    variables are described in README.md, which is copied too.

    \b
    Examples:
      symbellman templates mine latex/document.tex.j2 prose
      symbellman derive chain.yaml --templates mine -o chain.pdf
    """
    if folder is None:
        click.echo("\n".join(list_templates()))
        return
    written = copy_templates(folder, names)
    files = "1 file" if len(written) == 1 else f"{len(written)} files"
    click.echo(f"Wrote {files} in {folder}, and left any that were there already as they were.")
