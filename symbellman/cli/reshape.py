from __future__ import annotations

from typing import Any

import click

import symbellman
from symbellman.cli.models import horizon_option, initial_values, model_argument, policy_option
from symbellman.cli.output import Output, output_options
from symbellman.cli.regions import deliver_regions
from symbellman.model.mdp import MDP


@click.command("reshape")
@output_options
@model_argument
@policy_option
@click.option(
    "--scale", default="1", metavar="VALUE", help="Multiply every reward or cost by this."
)
@click.option(
    "--shift", default="0", metavar="VALUE", help="Add this to the reward or cost of every step."
)
@click.option(
    "--potential",
    multiple=True,
    metavar="[STATE=]VALUE",
    help="Shape the rewards with this potential (default 0). Repeatable.",
)
@click.option("--over", metavar="NAME", help="Give the regions of the changed model instead.")
@horizon_option
def command(
    mdp: MDP,
    policy: str | None,
    scale: str,
    shift: str,
    potential: tuple[str, ...],
    over: str | None,
    output: Output,
) -> None:
    """The effect of scaling, shifting or shaping the rewards or costs.

    \b
    Examples:
      symbellman reshape chain.yaml --shift 2
      symbellman reshape chain.yaml --potential s1=1 --potential s2=4
      symbellman reshape chain.yaml --shift c --over c
    """
    change: dict[str, Any] = {
        "scale": scale,
        "shift": shift,
        "potential": initial_values(mdp, potential),
    }
    if over is None:
        found = symbellman.reshape(mdp, policy, **change)
        output.deliver(found.as_json, lambda: symbellman.derive_reshaping(found, **output.writing))
    else:
        deliver_regions(symbellman.reshaped(mdp, **change), [over], policy, False, output)
