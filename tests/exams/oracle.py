"""The answers to every-kind.yaml, worked out with fractions and nothing from the package."""

from decimal import ROUND_HALF_UP, Decimal
from fractions import Fraction as F
from itertools import product
from pathlib import Path
from types import SimpleNamespace

EVERY_KIND = Path(__file__).with_name("every-kind.yaml")
ACTIONS = ("careful", "fast")


def numbers(drawn):
    return SimpleNamespace(**{name: F(text) for name, text in drawn.items()})


def printed(value, places=2):
    exact = Decimal(value.numerator) / Decimal(value.denominator)
    return str(exact.quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP))


def chain_values(n, first, second):
    stay = 1 - n.gamma * (1 - n.p)
    v2 = n.r if second == "careful" else (n.p * (n.r + 2) - (1 - n.p)) / stay
    v1 = -n.c + n.gamma * v2 if first == "careful" else (-1 + n.gamma * n.p * v2) / stay
    return v1, v2


def chain_q(n, v1, v2):
    return (
        {"careful": -n.c + n.gamma * v2, "fast": -1 + n.gamma * (n.p * v2 + (1 - n.p) * v1)},
        {"careful": n.r, "fast": n.p * (n.r + 2) + (1 - n.p) * (-1 + n.gamma * v2)},
    )


def question_1(n):
    v = chain_values(n, "fast", "fast")
    q = chain_q(n, *v)
    best = max(product(ACTIONS, ACTIONS), key=lambda policy: sum(chain_values(n, *policy)))
    return {
        **{"1b1": v[0], "1b2": v[1], "1c1": q[0]["careful"], "1c2": q[0]["fast"]},
        **{"1d1": max(q[0], key=q[0].get), "1d2": max(q[1], key=q[1].get)},
        **dict(zip(["1e1", "1e2", "1e3", "1e4"], [*best, *chain_values(n, *best)], strict=True)),
    }


def question_2(n):
    g = F(4, 5)

    def sweep(x, y):
        return n.q * (n.r + g * x) + (1 - n.q) * g * y, -n.c + g * x

    first = sweep(n.v, 0)
    second = sweep(*first)
    residual = max(abs(a - b) for a, b in zip(sweep(*second), second, strict=True))
    change = max(map(abs, sweep(0, 0)))
    return {
        **dict(zip(["2a1", "2a2", "2a3", "2a4"], [*first, *second], strict=True)),
        **{"2b1": residual, "2b2": residual / (1 - g)},
        "2c": next(k for k in range(999) if g**k * change / (1 - g) <= F(1, 100)),
        **{"2e": -n.c + n.r / 2, "2f": -n.c + g * n.r},
    }


def answers(drawn):
    """By column, from a variant's drawn numbers. Formulas and sampled parts are left out."""
    one, two, three, four = (numbers(drawn[question]) for question in "1234")
    lost = 1 + three.r - three.gamma * three.r  # r = p(r + 2) + (1 - p)(γr - 1)
    return {
        **question_1(one),
        **question_2(two),
        "3a": lost / (lost + 2),
        "4a": chain_values(four, "fast", "fast")[0],
    }
