"""Sampled backups: returns, Monte Carlo, TD(0), SARSA, Q-learning and model estimation.

An update moves an estimate a share α of the way to its target: x ← x + α(target - x).
"""

from __future__ import annotations

from collections import Counter
from typing import Any

from symbellman import limits, progress
from symbellman.bellman.chains import closed_classes, name_loop, solve_rows
from symbellman.bellman.greedy import greedy
from symbellman.bellman.sampling.episodes import known_actions
from symbellman.bellman.sampling.learned import (
    METHODS,
    MONTE_CARLO,
    ON_PAIRS,
    STEPWISE,
    Key,
    Learning,
    Update,
)
from symbellman.bellman.sampling.learning_inputs import (
    check_episodes,
    starting_estimates,
    step_size,
)
from symbellman.errors import InputError, check_known
from symbellman.exact.field import ZERO, Exact, Rational, digits_in
from symbellman.model import sections
from symbellman.model.entries import Entries
from symbellman.model.mdp import MDP
from symbellman.model.places import located


def _move_towards(
    run: Learning, place: tuple[int, int], key: Key, target: Exact, ahead: tuple[Key, ...]
) -> None:
    assert run.alpha is not None
    looked_at = {each: run.estimates[each] for each in (key, *ahead)}
    run.estimates[key] += run.alpha * (target - run.estimates[key])
    run.updates.append(Update(*place, key, looked_at, ahead, run.estimates[key]))
    if len(run.updates) % 64 == 0:
        size = digits_in(run.estimates[key]) * len(run.updates) // 2
        limits.SWEEP_DIGITS.check(size, "keeping every exact update", "Use fewer episodes")
        progress.report("Updating", len(run.updates), sum(map(len, run.episodes)))


def _monte_carlo(run: Learning) -> None:
    seen: dict[str, list[Exact]] = {}
    for index, time, state in run.visits():
        total = run.exact_returns[index][time]
        seen.setdefault(state, []).append(total)
        if run.alpha is not None:
            _move_towards(run, (index, time), (state,), total, ())
    if run.alpha is None:
        run.estimates |= {(s,): sum(totals, ZERO) / len(totals) for s, totals in seen.items()}


def _stepwise(run: Learning) -> None:
    dynamics = run.mdp.dynamics
    for index, episode in enumerate(run.episodes):
        for time, sample in enumerate(episode):
            following = episode[time + 1 : time + 2]
            ahead: tuple[Key, ...]
            if sample.to in dynamics.terminal:
                ahead = ()
            elif run.method == "td0":
                ahead = ((sample.to,),)
            elif run.method == "q-learning":
                ahead = tuple((sample.to, action) for action in run.actions[sample.to])
            elif following:
                ahead = ((sample.to, following[0].action),)
            else:
                continue
            options = {key[-1]: run.estimates[key] for key in ahead}
            if options:
                later = options[greedy(options, dynamics.sense, run.domain.sign)[0]]
            elif sample.to in dynamics.terminal:
                later = dynamics.terminal[sample.to]
            else:
                later = run.start[sample.to,]
            key = sample[:2] if run.method in ON_PAIRS else sample[:1]
            _move_towards(run, (index, time), key, run.one_step(sample, later), ahead)


def _batch(run: Learning) -> None:
    """Repeating the batch converges to the values of the model that the steps suggest."""
    rows = {key[0]: run.observed_move(key) for key in run.samples if len(key) == 1}
    dynamics = run.mdp.dynamics
    if dynamics.discount == 1 and (loops := closed_classes(rows)):
        raise InputError(
            f"at discount 1 the episodes never leave the loop through {name_loop(loops[0])}, so "
            "batch TD has no single answer. Use a discount below 1, or an episode that leaves it."
        )
    held = {state: run.start[state,] for state in run.actions} | dict(dynamics.terminal)
    run.estimates |= {(s,): value for s, value in solve_rows(rows, dynamics.discount, held).items()}


def _estimate(run: Learning) -> None:
    for key, samples in run.samples.items():
        if len(key) == 2:
            counts = Counter(sample.to for sample in samples)
            run.estimates |= {(*key, to): Rational(n, len(samples)) for to, n in counts.items()}


def learn(
    mdp: MDP, method: str, *, alpha: Any = None, initial: Any = None, episodes: Any = None
) -> Learning:
    """Run a method on the model's episodes, or on those given.

    `initial` is one starting value, or a mapping from states and (state, action) pairs, in which
    the key None stands for all others. With `alpha`, Monte Carlo uses that constant step size.
    """
    check_known("method", method, METHODS)
    given = mdp.episodes if episodes is None else sections.episodes(Entries(), episodes)
    with located(mdp.origin if episodes is None else None):
        check_episodes(mdp, given, method)
    start = starting_estimates(mdp, known_actions(mdp, given), initial)
    run = Learning(mdp, method, given, *step_size(mdp, method, alpha), start)
    if method == "estimate-model":
        _estimate(run)
    elif method != "returns":
        run.estimates |= {k: v for k, v in start.items() if len(k) == 1 + (method in ON_PAIRS)}
        if method in MONTE_CARLO:
            _monte_carlo(run)
        elif method in STEPWISE:
            _stepwise(run)
        else:
            _batch(run)
    return run
