"""Small seeded models with loops, ties, terminal values and every reward convention."""

import random
from fractions import Fraction

import symbellman as sb

ROWS = [["1"], ["0.5", "0.5"], ["0.7", "0.3"], ["1/3", "2/3"], ["0.2", "0.5", "0.3"]]
SYMBOLIC_ROWS = [["p", "1-p"], ["1-p", "p/2", "p/2"]]


def random_model(seed, *, size=None, discount=None, symbolic=False, **keys):
    """A model with a stochastic policy `mixed` and a deterministic one, `first`."""
    rng = random.Random(seed)
    states = [f"s{i}" for i in range(size or rng.randint(1, 5))]
    terminal = {name: rng.choice([0, 0, 1, -2]) for name in ["end", "pit"][: rng.randint(0, 2)]}
    rewards = [0, 0, 1, -1, 2, "-0.5"] + ["c"] * symbolic

    def outcomes():
        common = rng.choice([None, rng.choice(rewards)])
        return [
            {
                "to": rng.choice([*states, *terminal]),
                "p": chance,
                "reward": rng.choice(rewards) if common is None else common,
            }
            for chance in rng.choice(ROWS + SYMBOLIC_ROWS * symbolic)
        ]

    transitions = {s: {a: outcomes() for a in "abc"[: rng.randint(1, 3)]} for s in states}
    mixed = {
        state: dict(zip(actions, [Fraction(1, 4), Fraction(3, 4)], strict=False))
        if len(actions) > 1
        else "a"
        for state, actions in transitions.items()
    }
    return sb.MDP(
        transitions,
        discount=rng.choice(["0.9", "1/2", "0", "1", "1"]) if discount is None else discount,
        terminal=terminal,
        state_rewards={s: rng.choice(rewards) for s in states if rng.random() < 0.2},
        objective=rng.choice(["max", "max", "min"]),
        policies={"mixed": mixed, "first": dict.fromkeys(states, "a")},
        **keys,
    )
