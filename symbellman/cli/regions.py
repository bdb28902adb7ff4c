from __future__ import annotations

from collections.abc import Iterable

import click

import symbellman
from symbellman.cli.models import horizon_option, model_argument
from symbellman.cli.output import Output, output_options
from symbellman.model.mdp import MDP


@click.command("regions")
@output_options
@model_argument
@click.option(
    "--over",
    multiple=True,
    metavar="NAME",
    help="The parameter to vary, even if it has a value. Give two for a map of the policies.",
)
@click.option("--policy", metavar="NAME", help="Give the inequalities under which it is optimal.")
@click.option("--q", is_flag=True, help="With --json, give the action values too.")
@horizon_option
def command(mdp: MDP, over: tuple[str, ...], policy: str | None, q: bool, output: Output) -> None:
    """Which policy is optimal for which values of a parameter.

    \b
    Examples:
      symbellman regions chain.yaml --over gamma -o thresholds.pdf
      symbellman regions chain.yaml --over gamma --over p
      symbellman regions chain.yaml --over p --policy fast
    """
    deliver_regions(mdp, over, policy, q, output)


def deliver_regions(
    mdp: MDP, over: Iterable[str], policy: str | None, q: bool, output: Output
) -> None:
    from symbellman.bellman.parameters.regions import with_free

    mdp, names = with_free(mdp, list(over))
    if policy is not None:
        held = symbellman.when_optimal(mdp, policy)
        output.deliver(held.as_json, lambda: symbellman.derive_conditions(held, **output.writing))
    elif len(names) > 1:
        output.deliver(
            lambda: symbellman.optimize(mdp).as_json(q),
            lambda: symbellman.derive(mdp, **output.writing),
        )
    else:
        found = symbellman.regions(mdp, *names)
        output.deliver(
            lambda: found.as_json(q), lambda: symbellman.derive_regions(found, **output.writing)
        )
