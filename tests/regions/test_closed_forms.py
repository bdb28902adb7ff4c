"""Gain and bias, derivatives, and changed rewards."""

import random

import pytest
import sympy
from parametric_models import example, paths, random_model
from sympy import Rational

import symbellman as sb


def test_gain_and_bias_solve_the_average_reward_equations():
    rng = random.Random(7)
    for _ in range(5):
        size, states = 3, ["a", "b", "c"]
        weights = [[rng.randint(1, 4) for _ in states] for _ in states]
        P = sympy.Matrix([[Rational(w, sum(row)) for w in row] for row in weights])
        r = sympy.Matrix([rng.randint(-5, 5) for _ in states])
        moves = {
            s: {"go": {"to": dict(zip(states, P.row(i), strict=True)), "reward": r[i]}}
            for i, s in enumerate(states)
        }
        found = sb.long_run(sb.MDP(moves, discount="0.5"))
        g, h = (sympy.Matrix([part[s] for s in states]) for part in (found.gain, found.bias))
        (shares,) = (P.T - sympy.eye(size)).nullspace()
        assert (P * g, g + h, shares.dot(h)) == (g, r + P * h, 0)


def test_a_periodic_chain_has_a_bias():
    moves = {"a": {"go": {"to": "b", "reward": 1}}, "b": {"go": {"to": "a", "reward": -1}}}
    found = sb.long_run(sb.MDP(moves, discount=1))
    assert (found.gain["a"], found.bias["a"]) == (0, Rational(1, 2))


def test_the_blackwell_policy_of_the_robot():
    found = sb.long_run(example("recycling-robot"))
    assert found.policy == {"high": "search", "low": "recharge"}
    # It spends five steps in six searching, for 10 each.
    assert (found.holds_from, found.gain["low"]) == (Rational(35, 43), Rational(50, 6))


def test_blackwell_optimality_prefers_the_same_total_sooner():
    assert sb.long_run(paths("1", late=[0, 1], soon=[1, 0])).policy["s"] == "soon"


def test_a_narrow_range_of_the_discount_does_not_hide_the_long_run():
    moves = {"s": {"stay": {"to": "s", "reward": 1}, "quit": {"to": "end", "reward": 10}}}
    mdp = sb.MDP(
        moves, discount="gamma", terminal=["end"], parameters={"gamma": {"range": [0, "1/2"]}}
    )
    assert sb.long_run(mdp).holds_from == Rational(9, 10)


def test_a_symbolic_gain_needs_its_chances_positive():
    found = sb.long_run(example("three-state-chain", p=None), "fast").as_json()
    assert "p > 0" in found["conditions"]


def test_derivatives_agree_with_sympy():
    mdp, p = example("three-state-chain"), sympy.Symbol("p")
    slope = sb.evaluate(mdp.with_values(p=None), "fast").values["s1"].diff(p)
    found = sb.sensitivity(mdp, "p", "fast")
    assert sympy.simplify(found.derivatives["s1"] - slope) == 0
    assert (
        found.at["at"]["s1"]
        == sb.sensitivity(mdp, "p").at["at"]["s1"]
        == slope.subs(p, Rational(4, 5))
    )


def test_a_breakpoint_has_two_derivatives():
    found = sb.sensitivity(example("three-state-chain", gamma="5/8"), "gamma")
    # The value of s2 is 8 below, and 35/(5 - γ) above.
    assert {side: values["s2"] for side, values in found.at.items()} == {
        "below": 0,
        "above": 35 / Rational(35, 8) ** 2,
    }


def test_no_derivative_is_given_where_the_value_jumps():
    risky = [{"to": "end", "p": "p", "reward": 1}, {"to": "s", "p": "1-p"}]
    moves = {"s": {"risky": risky, "safe": {"to": "end"}}}
    mdp = sb.MDP(moves, discount=1, terminal=["end"], parameters={"p": {"value": 0}})
    assert not sb.sensitivity(mdp, "p").at
    assert not sb.sensitivity(mdp, "p", {"s": "risky"}).at


def test_scaling_and_shaping_keep_the_best_actions():
    rng = random.Random(2)
    for _ in range(5):
        mdp = random_model(rng, "chance").with_values(x="1/3")
        potential = {state: rng.randint(-9, 9) for state in mdp.transitions}
        found = sb.reshape(mdp, scale=3, potential=potential)
        assert (found.switched, found.follows_rule) == ([], True)
        assert all(
            found.after.values[s] == 3 * found.before.values[s] - height
            for s, height in potential.items()
        )


def test_a_shift_adds_a_constant_if_the_run_never_ends():
    found = sb.reshape(example("recycling-robot"), shift=2)
    assert found.follows_rule
    assert found.after.values["low"] - found.before.values["low"] == 20


def test_a_potential_on_a_terminal_state_can_change_the_policy():
    assert sb.reshape(paths("1/2", a=[1], b=[0, 0]), potential={"end": -8}).switched == ["s"]


def test_a_symbolic_shift_has_a_threshold():
    changed = sb.reshaped(paths("1/2", short=[1], long=[0, 0]), shift="c")
    assert [point.exact for point in sb.regions(changed, "c").breakpoints] == [2]


def test_a_bad_change_is_named():
    with pytest.raises(sb.InputError, match="the shift '1/0'"):
        sb.reshape(example("recycling-robot"), shift="1/0")
