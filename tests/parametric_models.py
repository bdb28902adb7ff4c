"""Small models with free parameters, for the tests of regions."""

import sympy

import symbellman as sb

_ROWS = (["1"], ["1/2", "1/2"], ["1/4", "3/4"])
_DISCOUNTS = {
    "discount": "x",
    "horizon": "x",
    "undiscounted": "1",
    "two": "x",
    "two undiscounted": "1",
}


def random_model(rng, kind, size=4, **more):
    """Its parameter is x, and y too for the kinds that have two. Both lie between 0 and 1."""
    states = [f"s{i}" for i in range(size)]
    rows, rewards = list(_ROWS), [str(n) for n in range(-3, 5)]
    if kind in ("chance", "undiscounted", "two undiscounted"):
        rows += [["x", "1-x"], ["x/2", "1-x/2"]]
    if kind == "reward":
        rewards += ["8x-4", "3-7x", "12x^2-3"]
    if "undiscounted" in kind:
        rewards = ["0", "0", "-1", "-2", "-3"] + (
            ["4x-3", "-x"] if kind == "undiscounted" else ["-4y"]
        )
    if kind == "two":
        rows += [["y", "1-y"]] * 2

    def action():
        row = rng.choice(rows)
        targets = rng.sample([*states, "end", "end2"], len(row))
        return {"to": dict(zip(targets, row, strict=True)), "reward": rng.choice(rewards)}

    return sb.MDP(
        {
            s: {a: action() for a in "abc"[: 2 if "two" in kind else rng.randint(2, 3)]}
            for s in states
        },
        discount=_DISCOUNTS.get(kind, "9/10"),
        terminal={"end": 0, "end2": rng.randint(-2, 6)},
        parameters={name: {"range": [0, 1]} for name in ("xy" if "two" in kind else "x")},
        objective="max" if "undiscounted" in kind else rng.choice(["max", "min"]),
        **{"horizon": 3 if kind == "horizon" else None, **more},
    )


def paths(discount="gamma", **rewards):
    """From the state s, each action is a path that pays its rewards in turn."""
    transitions = {"s": {}}
    for action, paid in rewards.items():
        stops = ["s", *(f"{action}{i}" for i in range(1, len(paid))), "end"]
        for here, there, reward in zip(stops, stops[1:], paid, strict=False):
            transitions.setdefault(here, {})[action] = {"to": there, "reward": reward}
    return sb.MDP(transitions, discount=discount, terminal=["end"])


def example(name, **values):
    return sb.load(sb.example_path(name)).with_values(values)


def numeric(mdp, values):
    return sb.optimize(mdp.with_values(values))


def rational(value):
    return sympy.Rational(value.numerator, value.denominator)
