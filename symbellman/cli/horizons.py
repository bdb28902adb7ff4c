"""End payoffs from the command line."""

from __future__ import annotations

from functools import wraps
from typing import Any

import click

from symbellman.cli.models import Command, initial_values
from symbellman.errors import InputError
from symbellman.model.mdp import MDP


def end_payoff_option(command: Command) -> Command:
    """Adds --initial, and applies it to `mdp`. Put it inside `model_argument`."""

    @click.option(
        "--initial",
        multiple=True,
        metavar="[STATE=]VALUE",
        help="With a horizon: what a state is worth when no steps are left. Repeatable.",
    )
    @wraps(command)
    def with_payoffs(mdp: MDP, initial: list[str], **rest: Any) -> Any:
        if payoffs := initial_values(mdp, initial):
            if mdp.horizon is None:
                raise InputError("--initial gives end payoffs here, so it needs --horizon N.")
            mdp = mdp.with_horizon(mdp.horizon, {**mdp.end_payoffs, **payoffs})
        return command(mdp=mdp, **rest)

    return with_payoffs
