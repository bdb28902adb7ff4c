"""Checking what a learning method is given: episodes, step size and starting estimates."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from symbellman.bellman.sampling.episodes import Episode
from symbellman.bellman.sampling.learned import MONTE_CARLO, STEPWISE, Key
from symbellman.errors import InputError, excerpt, suggestion
from symbellman.exact.domain import Domain
from symbellman.exact.field import ONE, ZERO, Exact, parameters_of
from symbellman.exact.inequalities import Condition
from symbellman.model.entries import name_of
from symbellman.model.mdp import MDP
from symbellman.model.places import ModelError, at
from symbellman.syntax.from_python import expression
from symbellman.syntax.text import TextPrinter
from symbellman.syntax.tree import Expr


def check_episodes(mdp: MDP, episodes: Sequence[Episode], method: str) -> None:
    if not any(episodes):
        raise ModelError((), "there are no episodes. Add 'episodes', or sample with --sample N.")
    for index, episode in enumerate(episodes):
        for time, sample in enumerate(episode):
            path, place = ("episodes", index, time), f"step {time + 1} of episode {index + 1}"
            if sample.state in mdp.terminal:
                raise ModelError(path, f"{place} acts in the terminal state '{sample.state}'.")
            broken = time and episode[time - 1].to != sample.state
            if broken and method in ("returns", *MONTE_CARLO, "sarsa"):
                raise ModelError(
                    path,
                    f"{place} starts in '{sample.state}', but the step before it ended in "
                    f"'{episode[time - 1].to}'. Correct one, or start a new episode here.",
                )


def step_size(mdp: MDP, method: str, alpha: Any) -> tuple[Expr | None, Domain]:
    if alpha is None and method in STEPWISE:
        raise InputError(f"{method} needs a step size, such as --alpha 0.5 or --alpha alpha.")
    if alpha is None:
        return None, mdp.domain
    if method not in (*STEPWISE, *MONTE_CARLO):
        if method == "batch-td0":
            return None, mdp.domain  # Its limit is the same for every small enough step size.
        raise InputError(f"{method} has no step size. Leave out --alpha.")
    with at(("alpha",), str(alpha)):
        size = mdp.value_of(written := expression(alpha))
    domain = mdp.domain.where(
        Condition(size, ">" if parameters_of(size) else "≥"), Condition(ONE - size, "≥")
    )
    if domain.is_empty():
        raise InputError(f"the step size {excerpt(TextPrinter()(written))} must be from 0 to 1.")
    return written, domain


def starting_estimates(
    mdp: MDP, actions: Mapping[str, list[str]], initial: Any
) -> dict[Key, Exact]:
    """A starting value for each state and each pair. A pair starts like its state by default."""

    def value(scalar: Any) -> Exact:
        with at(("initial",), str(scalar)):
            return mdp.value_of(scalar)

    given: dict[Key, Exact] = {}
    keys = [key for state in actions for key in ((state,), *((state, a) for a in actions[state]))]
    by_name = {",".join(key): key for key in keys} | {a: (s,) for s, a in mdp.aliases.items()}
    for name, scalar in initial.items() if isinstance(initial, Mapping) else ():
        text = name_of(name)
        spellings = [
            text,
            text.replace(", ", ","),
            ",".join(map(name_of, name)) if isinstance(name, tuple) else text,
        ]
        if name is None:
            given[()] = value(scalar)
        elif found := next((by_name[each] for each in spellings if each in by_name), None):
            given[found] = value(scalar)
        elif text not in mdp.terminal:
            raise InputError(
                f"there is no state or pair '{excerpt(text)}'. {suggestion(text, by_name)}"
            )
    usual = given.get(
        (), ZERO if initial is None or isinstance(initial, Mapping) else value(initial)
    )
    return {key: given.get(key, given.get(key[:1], usual)) for key in keys}
