import json
import random
from fractions import Fraction

import pytest
import sympy
from click.testing import CliRunner

import symbellman as sb
from symbellman.cli import main

PAIR = "x = 2 + 0.9(0.7x + 0.3y); y = -1 + 0.9x"


def solution(equations, **keys):
    return dict(sb.optimize(sb.from_equations(equations, **keys)).values)


@pytest.mark.parametrize(
    "text",
    [
        PAIR,
        "x = 2 + 0.63x + 0.27y, y = 0.9x − 1.",
        r"$x &= 0.7(2 + 0.9x) + 0.3(2 + 0.9y) \\ y &= -1 + \frac{9}{10} x$",
        "x = 2 + γ(0.7x + 0.3y)  # study\ny = -1 + γx\ngamma = 0.9",
        "V(x) = 2 + 0.9[0.7V(x) + 0.3V(y)], V(y) = -1 + 0.9 V(x)",
        r"v_\pi(x) = r + 0.9(p v_\pi(x) + (1-p)v_\pi(y)); v_\pi(y) = -1 + .9v_\pi(x); p=0.7; r=2",
    ],
)
def test_ways_of_writing_one_system(text):
    assert solution(text) == {"x": Fraction(1730, 127), "y": Fraction(1430, 127)}
    assert str(sb.from_equations(text).dynamics.discount) == "9/10"


@pytest.mark.parametrize(
    ("text", "discount", "terminal"),
    [
        ("x = 1 + 0.5x + 0.3y; y = 2 + 0.6x", "4/5", ["end"]),
        ("x = 1 + 0.5x + 0.2y; y = 2 + 0.6x", "1", ["end"]),
        ("x = 1 + 0.9(0.5x)", "9/10", ["end"]),
        ("x = 1 + 0.9(0.5x + 0.5z); z = 4", "9/10", ["z"]),
        ("x = 1 + 0.5(x + y); y = 0.5x", "1", ["end"]),
        ("V(1,1) = -1 + V(1, 2); V(1,2) = 0", "1", ["(1,2)"]),
    ],
)
def test_discount_and_endings(text, discount, terminal):
    mdp = sb.from_equations(text)
    assert (str(mdp.dynamics.discount), list(mdp.terminal)) == (discount, terminal)


@pytest.mark.parametrize("seed", range(20))
def test_random_systems_agree_with_sympy(seed):
    rng = random.Random(seed)
    unknowns, scale = sympy.symbols("x y z"), rng.choice([1, sympy.Symbol("b")])
    equations = [
        sympy.Eq(
            unknown,
            rng.randint(-5, 5)
            + rng.choice([1, scale])
            * sum(sympy.Rational(rng.randint(1, 3), 10) * u for u in unknowns),
        )
        for unknown in unknowns
    ]
    found = solution(equations)
    for unknown, value in sympy.solve(equations, unknowns).items():
        assert sympy.cancel(found[unknown.name] - value) == 0


def test_a_plain_file_of_equations_may_have_comments():
    text = "# Note: two states\n\nx = 2 + 0.9(0.7x + 0.3y)  # study\n\ty = -1 + 0.9x\n"
    assert sb.loads(text) == sb.from_equations(PAIR)


def test_max_and_min_give_actions():
    assert solution("x = max(1 + 0.5x, 0.5y); y = 3 + 0.5y")["x"] == 3
    assert solution("x = 1 + 0.5 min{x, y}; y = 3 + 0.5y")["x"] == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x = 1 + 0.5x\ny = 1 - 0.2x", ":2: .*coefficient of x is -0.2"),
        ("x = 1 + 0.7x + 0.7y\ny = 0.5x", ":1: .*sum to 1.4"),
        ("x = 1 + 0.5x x", "not linear"),
        ("0.1x = 1", "alone on the left"),
        ("x = 0.5x\n\nx = 0.2x", ":3: .*two equations"),
        ("x = 1 + 0,9x", "',' is out of place"),
        ("x = 1 + 0.9(px + (1-p)y)\ny = 0", r"Write p\*x"),
        ("V(a) = 1 + 0.9V(b)", r"add V\(b\) = 0"),
        ("x = 1 - max(-0.5x, -0.2x)", "not taken away"),
        ("x = max(0.5x, 1)\ny = min(0.5y, 1)", "max throughout"),
        ("x = 3", "no equation has an unknown"),
        ("discount: 0.5\nequations: [x = 1 + 0.9x]", ":2: .*more than the discount 0.5"),
        (
            "parameters: [p]\nequations:\n- x = p + 0.9x\n- y = z + 0.9x",
            ":4: .*'z' is not declared",
        ),
    ],
)
def test_refusals(text, message):
    with pytest.raises(sb.InputError, match=message):
        sb.loads(text)


def test_commands_take_equations_in_place_of_a_file():
    def run(*words):
        result = CliRunner().invoke(main, words)
        assert result.exit_code == 0, result.output
        return result.stdout

    worked = run("derive", PAIR)
    assert all(part in worked for part in ("x = 2 + 0.9(0.7x + 0.3y)", "1730/127", "P = [0.7"))
    assert json.loads(run("bounds", "x = 1 + 0.9(0.5x)", "--json"))["modulus"] == "9/20"
    example = str(sb.example_path("two-equations"))
    assert run("solve", example, "--json") == run("solve", PAIR, "--json")


def test_a_changed_system_is_derived_as_it_now_is():
    halved = sb.from_equations("x = 3 + 0.5x").with_discount(0.25)
    assert "0.75x = 3" in sb.derive(halved).render()
    paid_more = sb.from_equations("x = 3 + 0.5x", state_rewards={"x": 4})
    assert "0.5x = 7" in sb.derive(paid_more).render()
