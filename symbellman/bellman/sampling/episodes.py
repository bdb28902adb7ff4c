"""Episodes: sampled from a model with a seed, and the states and actions that they mention."""

from __future__ import annotations

import random
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from symbellman.bellman.written import with_values
from symbellman.errors import InputError
from symbellman.exact.field import Exact, Rational, parameters_of
from symbellman.exact.numbers import sign
from symbellman.limits import Limit
from symbellman.model.mdp import MDP, PolicyLike
from symbellman.model.policy import UNIFORM
from symbellman.model.records import Sample

SAMPLES = Limit("SAMPLES", 200_000, "sampled steps")

T = TypeVar("T")
Episode = Sequence[Sample]


def _draw(options: Iterable[tuple[T, Exact]], source: random.Random) -> T:
    # Of all the generator's methods, only random() is promised to stay the same across versions.
    remaining: Exact = Rational(*source.random().as_integer_ratio())
    for option, chance in options:
        if names := parameters_of(chance):
            raise InputError(f"sampling needs numbers. Give a value with --set {names[0]}=VALUE.")
        if sign(remaining := remaining - chance) < 0:
            return option
    raise AssertionError("the chances sum to 1")


def sample_episodes(
    mdp: MDP,
    count: int,
    *,
    seed: int | str = 0,
    policy: PolicyLike | None = None,
    start: Any = None,
    most_steps: int = 20,
) -> list[list[Sample]]:
    """Follow a policy (uniform by default) from `start` until the end, or for `most_steps` steps.

    Asking for more episodes leaves the earlier ones as they were.
    """
    mdp.require_transitions()
    most_steps = most_steps if mdp.horizon is None else min(most_steps, mdp.horizon)
    SAMPLES.check(count * most_steps, "this many episodes", "Ask for fewer, or shorter ones")
    chances = mdp.policy(UNIFORM if policy is None else policy).chances
    first = mdp.start if start is None else mdp.state(start)
    if first in mdp.terminal:
        raise InputError(f"an episode cannot start in the terminal state '{first}'.")
    source, episodes = random.Random(seed), []
    for _ in range(count):
        state, episode = first, list[Sample]()
        while state not in mdp.terminal and len(episode) < most_steps:
            action = _draw(chances[state].items(), source)
            offered = mdp.transitions[state][action]
            outcome = _draw(((o, mdp.value_of(o.probability)) for o in offered), source)
            reward = with_values(mdp, outcome.reward)
            if bonus := mdp.state_reward(state):
                reward = mdp.style(bonus + mdp.value_of(reward))
            episode.append(Sample(state, action, reward, outcome.to))
            state = outcome.to
        episodes.append(episode)
    return episodes


def known_actions(mdp: MDP, episodes: Iterable[Episode]) -> dict[str, list[str]]:
    """Every non-terminal state in the model or the episodes, with its actions in either."""
    found = {state: dict.fromkeys(actions) for state, actions in mdp.transitions.items()}
    for episode in episodes:
        for sample in episode:
            found.setdefault(sample.state, {})[sample.action] = None
            if sample.to not in mdp.terminal:
                found.setdefault(sample.to, {})
    return {state: list(actions) for state, actions in found.items()}
