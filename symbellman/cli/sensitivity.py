from __future__ import annotations

import click

import symbellman
from symbellman.cli.models import horizon_option, model_argument, policy_option
from symbellman.cli.output import Output, output_options
from symbellman.model.mdp import MDP


@click.command("sensitivity")
@output_options
@model_argument
@click.option("--over", metavar="NAME", help="The parameter to differentiate by.")
@policy_option
@horizon_option
def command(mdp: MDP, over: str | None, policy: str | None, output: Output) -> None:
    """The derivative of each value with respect to a parameter.

    \b
    Example:
      symbellman sensitivity chain.yaml --over p --policy fast
    """
    found = symbellman.sensitivity(mdp, over, policy)
    output.deliver(found.as_json, lambda: symbellman.derive_sensitivity(found, **output.writing))
