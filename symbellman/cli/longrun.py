from __future__ import annotations

import click

import symbellman
from symbellman.cli.models import model_argument, policy_option
from symbellman.cli.output import Output, output_options
from symbellman.model.mdp import MDP


@click.command("longrun")
@output_options
@model_argument
@policy_option
def command(mdp: MDP, policy: str | None, output: Output) -> None:
    """The Blackwell-optimal policy, and average reward: gain and bias.

    \b
    Examples:
      symbellman longrun recycling-robot.yaml
      symbellman longrun recycling-robot.yaml --policy search --free beta
    """
    found = symbellman.long_run(mdp, policy)
    output.deliver(found.as_json, lambda: symbellman.derive_long_run(found, **output.writing))
