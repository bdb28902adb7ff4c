from fractions import Fraction

import pytest
import sympy
from random_models import random_model

import symbellman as sb

gamma = sympy.Symbol("gamma")
R = sympy.Rational


@pytest.fixture
def study():
    return sb.evaluate(sb.load(sb.example_path("study-break"), {"gamma": None}), "given")


def is_zero(difference):
    return sympy.simplify(difference) in (0, sympy.zeros(*getattr(difference, "shape", (1, 1))))


def test_the_matrix_form(study):
    system = study.system
    assert sympy.Matrix([[R(7, 10), R(3, 10)], [1, 0]]) == system.P
    assert system.r == sympy.Matrix([R(7, 5), -1])
    assert is_zero(system.matrix - (sympy.eye(2) - gamma * system.P))
    assert is_zero(system.determinant - (1 - gamma) * (1 + R(3, 10) * gamma))
    assert is_zero(system.adjugate - system.matrix.adjugate())
    assert is_zero(system.inverse * system.r - sympy.Matrix(list(study.values.values())))
    assert sympy.And(*study.conditions).as_set() == sympy.Interval.Ropen(0, 1)


@pytest.mark.parametrize("seed", range(6))
def test_the_equations_for_v_and_q_have_the_values_as_their_solution(seed):
    result = sb.evaluate(random_model(seed, size=2, discount="gamma", symbolic=True), "mixed")
    system = result.system
    values = {symbol: result.values[state] for state, symbol in system.unknowns.items()}
    values |= {symbol: result.q[s][a] for (s, a), symbol in system.q_unknowns.items()}
    for equation in (*system.equations.values(), *system.q_equations.values()):
        assert sympy.cancel((equation.lhs - equation.rhs).subs(values)) == 0


def test_advantages_average_to_zero(study):
    row = study.advantages["Study"]
    assert is_zero(R(7, 10) * row["continue"] + R(3, 10) * row["rest"])
    assert not is_zero(row["rest"])


def test_a_singular_system_has_an_adjugate_but_no_inverse():
    system = sb.evaluate(sb.MDP({"A": {"to": "B"}, "B": {"to": "A"}}, discount=1)).system
    assert (system.determinant, system.adjugate) == (0, sympy.ones(2, 2))
    with pytest.raises(sb.InputError, match="loop through 'A', 'B'"):
        _ = system.inverse


def test_results_use_the_callers_own_symbols():
    p = sympy.Symbol("p", positive=True)
    row = {"to": {"end": p, "s": 1 - p}, "reward": Fraction(1, 2)}
    value = sb.evaluate(sb.MDP({"s": row}, discount=1, terminal=["end"])).values["s"]
    assert value == 1 / (2 * p)


def test_results_display_as_mathematics(study):
    shown = study._repr_latex_()
    assert shown.startswith("$") and r"\frac{1.4 - 0.3\gamma}" in shown


def test_policy_iteration_keeps_every_round():
    rounds = sb.policy_iteration(sb.load(sb.example_path("three-state-chain")), "careful")
    assert [each.changed for each in rounds] == [["s1", "s2"], []]
    assert rounds[0].evaluation.q["s2"]["fast"] == R(844, 100)
