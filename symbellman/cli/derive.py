from __future__ import annotations

from functools import cache

import click

from symbellman.cli.models import end_payoff_option, horizon_option, model_argument, policy_option
from symbellman.cli.output import Output, output_options
from symbellman.derivations.solution import METHODS, derive
from symbellman.model.mdp import MDP
from symbellman.render.document import Document
from symbellman.steps.records import steps_as_json


@click.command("derive")
@output_options
@model_argument
@policy_option
@click.option(
    "--method",
    type=click.Choice(METHODS),
    help="How to solve. The default suits the model's size and shape.",
)
@click.option("--start-policy", metavar="NAME", help="The first policy of policy iteration.")
@horizon_option
@end_payoff_option
def command(
    mdp: MDP, policy: str | None, method: str | None, start_policy: str | None, output: Output
) -> None:
    """The whole worked solution, with every step proved.

    With --policy, the methods matrix, substitution and elimination find its values, and improve
    also makes one improvement step. Without it, policy-iteration and linear-program find the
    optimal values.

    \b
    Examples:
      symbellman derive study-break.yaml --policy given -o solution.pdf
      symbellman derive chain.yaml --start-policy careful --detail full
    """

    @cache
    def document() -> Document:
        return derive(mdp, policy, method=method, start_policy=start_policy, **output.writing)

    output.deliver(lambda: {"steps": steps_as_json(document().steps)}, document)
