import runpy
from fractions import Fraction

import numpy as np
import pytest
import sympy

import symbellman as sb

p = sympy.Symbol("p")
CHAIN = sb.MDP(
    {"s1": {"to": {"s1": p, "s2": 1 - p}, "reward": 2 * p + 1}, "s2": {"to": "s1", "reward": -1}},
    discount=0.9,
)


@pytest.mark.parametrize(
    ("P", "R"),
    [
        ([["p", "1 - p"], [1, 0]], ["2p + 1", -1]),
        (sympy.Matrix([[p, 1 - p], [1, 0]]), sympy.Matrix([2 * p + 1, -1])),
        ("p 1-p; 1 0", "2p+1; -1"),
        ("p, 1-p\n1, 0\n", "2p+1 2p+1\n-1 7\n"),
        ({"go": np.array([[p, 1 - p], [1, 0]])}, {"go": [[2 * p + 1, -1]]}),
    ],
)
def test_ways_of_writing_matrices(P, R):
    assert sb.from_matrices(P, R, discount=0.9) == CHAIN


def test_toymaker_has_the_published_values():
    mdp = sb.load(sb.example_path("toymaker"))
    assert [round(float(v), 1) for v in sb.optimize(mdp).values.values()] == [22.2, 12.3]
    assert [round(float(v), 1) for v in sb.evaluate(mdp, "plain").values.values()] == [15.5, 5.6]


def test_an_absorbing_row_may_be_terminal():
    mdp = sb.from_matrices(np.array([[0.5, 0.5], [0, 1]]), [1, 0], terminal={"s2": 4}, discount=1)
    assert sb.optimize(mdp).values["s1"] == 6


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("P: [[1, 0], [1]]\n  R: 0", ":3: matrices > P: row 2 has 1 entries. Give 2"),
        ("P: [[1, 0], [1, 0]]\n  R: [1, 2, 3]", ":4: matrices > R: give 2 rows"),
        ("P: [[1, 0], [1, 0]]\n  R: [[1, 2], [3]]", "row 2 has 1 entries"),
        ("P: [[1]]\n  R: 0\n  states: [a, b]", "give 2 rows"),
        ("P: [[1, 0], [1, 0]]\n  R: 0\n  states: [a, a]", "given twice"),
        ("P: {a: [[1]]}\n  R: {b: 1}", "unknown key 'b'"),
        ("P: {a: [[1]], b: [[1]]}\n  R: {b: 1}", "'a' is missing"),
        ("P: [[1]]", "'R' is missing"),
        ("R: 0\n  P:\n  - [1, 0]\n  - [0.5, 0.4]", ":6: state 's2'.*sum to 0.9"),
        ("R: 0\n  P: [[1, 0], [0, 0]]", "all zeros"),
        ("R: 0\n  P: [[1, 0], []]", "'s2' has no row"),
        ("R: 1\n  P: [[0, 1], [0, 1]]\nterminal: s2", "neither be left nor pay"),
        ("R: 0\n  P: [[1]]\nterminal: S1", "Did you mean 's1'"),
    ],
)
def test_bad_matrices(lines, message):
    with pytest.raises(sb.InputError, match=message):
        sb.loads(f"discount: 0.9\nmatrices:\n  {lines}\n")


def test_gambler_earns_what_bold_play_does():
    values = sb.optimize(runpy.run_path(str(sb.example_path("gambler")))["mdp"]).values
    win = Fraction(2, 5)
    assert [values[25], values[50], values[75]] == [win * win, win, win + (1 - win) * win]


def test_a_walk_found_from_its_start_lasts_k_times_n_minus_k():
    mdp = sb.from_functions(
        lambda s: {s - 1: 0.5, s + 1: 0.5},
        start=3,
        terminal=lambda s: s in (0, 10),
        reward=1,
        discount=1,
    )
    assert [sb.optimize(mdp).values[k] for k in range(11)] == [k * (10 - k) for k in range(11)]


@pytest.mark.parametrize(
    ("reward", "value"),
    [(p, 2 * p), (lambda s: s[1], 6), (lambda s, a: a, 10), (lambda s, a, to: a + to[0], 12)],
)
def test_each_convention_for_rewards(reward, value):
    mdp = sb.from_functions(
        lambda s, a: s,
        states=[(1, 3)],
        actions=[5, 7],
        reward=reward,
        discount=0.5,
        policies={"least": lambda s: 5},
    )
    assert sb.evaluate(mdp, "least").values[1, 3] == value


def test_computed_floats_are_snapped():
    with pytest.warns(sb.RoundingWarning, match="0.30000000000000004 as 0.3") as caught:
        mdp = sb.from_functions(lambda s: {0: 0.7, 1: 1 - 0.7}, states=[0, 1], discount=0.5)
    assert str(mdp.dynamics.moves["0"]["go"].successors["1"]) == "3/10"
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("step", "keys", "message"),
    [
        (lambda s: s + 1, {"states": [0, 1]}, "state '1'.*unknown state '2'"),
        (lambda s: str(s), {"states": [0]}, "print alike"),
        (lambda s: None, {"states": [0]}, "returned None"),
        (lambda s: [0, 1], {"states": [0]}, "each outcome in a list"),
        (lambda s: [(0, 1, 2)], {"states": [0], "reward": 1}, "given twice"),
        (lambda s, a: s, {"states": [0], "actions": []}, "no actions"),
        (lambda s: s, {}, "either 'states' or 'start'"),
        (lambda s: s + 1, {"start": 0}, "FUNCTION_STATES"),
    ],
)
def test_bad_functions(step, keys, message, monkeypatch):
    monkeypatch.setenv("SYMBELLMAN_MAX_FUNCTION_STATES", "100")
    with pytest.raises(sb.InputError, match=message):
        sb.from_functions(step, discount=0.5, **keys)
