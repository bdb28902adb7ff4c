import copy
import pickle
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
import sympy

import symbellman as sb


def loop(reward=1, discount="1/2", **keys):
    return sb.MDP({"s": {"to": "s", "reward": reward}}, discount=discount, **keys)


@pytest.mark.parametrize(
    "tenth",
    [
        *(0.1, "0.1", "1/10", "10%", "1e-1", Fraction(1, 10), Decimal("0.1")),
        *(np.float64(0.1), np.float32(0.1), sympy.Rational(1, 10), sympy.Float(0.1)),
    ],
)
def test_every_kind_of_scalar_is_exact(tenth):
    assert sb.optimize(loop(tenth)).values["s"] == sympy.Rational(1, 5)


@pytest.mark.parametrize("scalar", [True, float("nan"), sympy.oo, 1j, [1], object(), sympy.sin(1)])
def test_what_is_not_an_exact_number_is_refused(scalar):
    with pytest.raises(sb.InputError, match="state 's'"):
        loop(scalar)


def test_results_use_the_callers_symbols():
    reward, discount = sympy.Symbol("r", positive=True), sympy.Symbol("γ")
    assert sympy.cancel(sb.optimize(loop(reward, discount)).values["s"] * (1 - discount)) == reward


def test_scalars_in_a_file_stay_text():
    mdp = sb.loads("discount: 0.5\ntransitions: {no: {to: null}, null: {to: 010}}\nterminal: 010")
    assert mdp.states == ("no", "null", "010")


def test_reward_conventions_agree():
    row = {"s": 0.5, "end": 0.5}
    split = [{"to": "s", "p": 0.5, "reward": 4}, {"to": "end", "p": 0.5}]
    joint = [{"to": to, "p": 0.25, "reward": r} for to in row for r in (1, 3)]
    keys = {"discount": 1, "terminal": ["end"]}
    models = [sb.MDP({"s": move}, **keys) for move in ({"to": row, "reward": 2}, split, joint)]
    models.append(sb.MDP({"s": {"to": row}}, state_rewards={"s": 2}, **keys))
    assert [sb.optimize(mdp).values["s"] for mdp in models] == [4] * 4
    assert [mdp == models[0] for mdp in models] == [True, False, False, True]


def test_probabilities_put_conditions_on_the_parameters():
    row = {"s": "p", "a": "q", "b": "1 - p - q"}
    mdp = sb.MDP({"s": {"to": row}}, discount=0.5, terminal=["a", "b"])
    assert mdp.with_values(p=0.5, q=0.5).free_parameters == []
    with pytest.raises(sb.InputError, match="negative"):
        mdp.with_values(p=0.6, q=0.6)


@pytest.mark.parametrize(
    "change",
    [
        {"reward": "2r"},
        {"discount": 0.6},
        {"objective": "min"},
        {"horizon": 2},
        {"end_payoffs": 1},
        {"assume": "r > 0"},
        {"parameters": {"r": 1}},
        {"aliases": {"s": "x"}},
        {"policies": {"only": "go"}},
    ],
)
def test_equality_sees_each_change(change):
    assert loop("r") == loop("2r/2", 0.5)
    assert loop(**{"reward": "r", **change}) != loop("r")


def test_a_model_is_changed_only_by_copying():
    mdp = loop("r", parameters={"r": 1})
    with pytest.raises(AttributeError):
        mdp.horizon = 3
    with pytest.raises(TypeError):
        mdp.transitions["s"]["go"] = ()
    assert sb.optimize(mdp.with_values(r=3)).values["s"] == 6
    assert sb.optimize(mdp.with_discount(0.75)).values["s"] == 4
    assert mdp.symbolic().free_parameters == ["r"]
    assert list(mdp.with_horizon(2, end_payoffs="r").end_payoffs) == ["s"]
    assert sb.optimize(mdp).values["s"] == 2


def test_a_model_can_be_pickled_and_copied():
    mdp = sb.load(sb.example_path("four-by-three"))
    for clone in (pickle.loads(pickle.dumps(mdp)), copy.deepcopy(mdp)):
        assert (clone, clone.layout) == (mdp, mdp.layout)


def test_a_refusal_can_cross_from_another_process():
    with pytest.raises(sb.InputError) as caught:
        loop("1/0")
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_episodes_start_at_the_grids_start_or_the_first_state():
    assert (sb.from_grid(".S", discount=0.5).start, loop().start) == ("r0c1", "s")
