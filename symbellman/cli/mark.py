from __future__ import annotations

import click

from symbellman.cli.output import echo, echo_json, json_option


@click.command("mark")
@click.argument("papers")
@click.argument("responses")
@click.option("-o", "--output", "path", metavar="FILE", help="Write the marks as CSV.")
@click.option(
    "--tolerance", default="0", metavar="X", help="Also accept numbers within X of the key."
)
@click.option("--overwrite", is_flag=True, help="Replace an earlier file of marks.")
@json_option
def command(
    papers: str, responses: str, path: str | None, tolerance: str, overwrite: bool, as_json: bool
) -> None:
    """Mark a CSV of students' answers, against the folder that `exam` wrote.

    The exit status is 1 if any answer is flagged for you to review.

    \b
    Example:
      symbellman mark midterm midterm/responses.csv -o marks.csv
    """
    from symbellman.exams.marking.marker import mark

    marking = mark(papers, responses, tolerance=tolerance)
    if path is not None:
        marking.save(path, overwrite=overwrite)
    if as_json:
        echo_json(marking.as_json())
    else:
        echo(marking.summary if path else str(marking))
    if any(student.flagged for student in marking.students):
        raise click.exceptions.Exit(1)
