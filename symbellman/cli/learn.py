from __future__ import annotations

import click

import symbellman
from symbellman.bellman.sampling.learned import METHODS
from symbellman.cli.models import initial_estimates, model_argument
from symbellman.cli.output import Output, output_options
from symbellman.errors import InputError
from symbellman.model.mdp import MDP


@click.command("learn")
@output_options
@model_argument
@click.option("--method", required=True, type=click.Choice(METHODS))
@click.option(
    "--alpha", metavar="A", help="The step size: a number, or a name to keep it symbolic."
)
@click.option(
    "--initial",
    multiple=True,
    metavar="[STATE[,ACTION]=]VALUE",
    help="Starting estimates (default 0). Repeatable.",
)
@click.option(
    "--sample", type=click.IntRange(1), metavar="N", help="Sample N episodes from the model."
)
@click.option("--seed", type=int, default=0, show_default=True, help="The seed of --sample.")
@click.option(
    "--policy", metavar="NAME", help="The policy that --sample follows (default uniform)."
)
@click.option("--start", metavar="STATE", help="Where sampled episodes start.")
@click.option(
    "--most-steps",
    type=click.IntRange(1),
    default=20,
    show_default=True,
    help="Where a sampled episode is cut off.",
)
def command(
    mdp: MDP,
    method: str,
    alpha: str | None,
    initial: tuple[str, ...],
    sample: int | None,
    seed: int,
    policy: str | None,
    start: str | None,
    most_steps: int,
    output: Output,
) -> None:
    """Sampled backups on episodes, one worked update a step.

    \b
    Examples:
      symbellman learn episodes.yaml --method td0 --alpha 1/2
      symbellman learn chain.yaml --method q-learning --alpha 0.5 --sample 3 --seed 7
    """
    episodes = None
    if sample is not None:
        episodes = symbellman.sample_episodes(
            mdp, sample, seed=seed, policy=policy, start=start, most_steps=most_steps
        )
    elif policy is not None or start is not None:
        raise InputError(
            "--policy and --start say how to sample. Add --sample N, or leave them out."
        )
    starts = initial_estimates(initial)
    run = symbellman.learn(mdp, method, alpha=alpha, initial=starts, episodes=episodes)
    output.deliver(run.as_json, lambda: symbellman.derive_learning(run, **output.writing))
