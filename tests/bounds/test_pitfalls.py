"""The false statements that are easy to make about bounds, one test for each."""

import pytest
import sympy
from sympy import Rational, oo

import symbellman as sb

CHAIN = sb.load(sb.example_path("three-state-chain"))


def loop(discount, reward=1):
    return sb.MDP({"s": {"to": "s", "reward": reward}}, discount=discount)


def text_of(result):
    return " ".join(str(result.document()).split())


def test_the_extra_discount_belongs_to_the_backed_up_values():
    found = sb.bounds(loop("0.9"))
    assert found.error_bound == found.true_error == 10
    assert sb.iterate(loop("0.9"), sweeps=1)[1].bound == 9


def test_sweeps_in_place_get_norm_bounds_and_no_span_bounds():
    ring = {"a": {"to": "b", "reward": 1}, "b": {"to": "a", "reward": 1}}
    run = sb.iterate(sb.MDP(ring, discount="1/2"), sweeps=3, in_place=True)
    # The changes 1 and 3/2 would put V(b) at 5/2 or more. It is 2, and one step is worth 1.
    assert run[1].values["b"] == Rational(3, 2)
    assert all(run.error(k) <= run[k].bound for k in (1, 2, 3))
    assert "Lower" not in text_of(run) and "lower" not in run.as_json()["sweeps"][1]


def test_the_span_includes_a_terminal_state_that_does_not_change():
    moves = {"s": {"to": {"s": "1/2", "end": "1/2"}, "reward": 1}, "t": {"to": "t", "reward": 1}}
    found = sb.bounds(sb.MDP(moves, discount="0.9", terminal=["end"]))
    assert found.lower["s"] == 1 < Rational(20, 11) < found.upper["s"] == 10


def test_the_spectral_rate_is_only_asymptotic():
    found = sb.bounds(CHAIN)
    assert found.asymptotic_rate == Rational("0.18") and found.modulus == Rational("0.9")
    assert sb.iterate(CHAIN, sweeps=1).error(1) > found.asymptotic_rate * found.true_error
    assert "asymptotic rate of synchronous sweeps is γ ρ(P) = 0.18" in text_of(found)
    assert "not a bound" in text_of(found) and "0.18^k" not in text_of(found)


def test_an_irrational_radius_is_enclosed_and_kept_apart_from_a_symbolic_discount():
    walk = {"a": {"to": {"b": "1/2", "end": "1/2"}, "reward": 1}, "b": {"to": "a"}}
    found = sb.bounds(sb.MDP(walk, discount="gamma", terminal=["end"]))
    assert "γ ρ(P) with ρ(P) ≈ 0.707" in text_of(found)
    assert abs(found.asymptotic_rate / sympy.Symbol("gamma") - 0.5**0.5) < 1e-14


def test_a_greedy_policy_can_lose_more_than_the_error_of_its_values():
    moves = {
        "x": {"stay": {"to": "x"}, "go": {"to": "y", "reward": "1.8"}},
        "y": {"stay": {"to": "y", "reward": "1.8"}},
    }
    found = sb.bounds(sb.MDP(moves, discount="0.9"), initial={"x": 19, "y": 17})
    assert found.true_error == 1 and found.true_loss == 18 <= found.loss_bound


def test_powers_are_compared_exactly_and_the_count_is_called_enough():
    found = sb.bounds(loop("0.9"), tolerance="7.29")
    assert found.sweeps_enough == 3 and "three sweeps are enough" in text_of(found)
    assert sb.bounds(loop("0.9"), tolerance="7.29 - 1e-60").sweeps_enough == 4
    assert sb.bounds(loop("0.9"), tolerance="10 * 0.9^3000").sweeps_enough == 3000
    assert sb.bounds(loop("0.9"), tolerance=10).sweeps_enough == 0


def test_a_count_of_sweeps_may_be_far_beyond_any_run():
    found = sb.bounds(loop("1 - 1e-12"), tolerance="1e-6")
    logarithms = sympy.log(Rational(1, 10**18)) / sympy.log(1 - Rational(1, 10**12))
    assert found.sweeps_enough == int(logarithms.evalf(60)) + 1
    assert f"{found.sweeps_enough:,} sweeps are enough" in text_of(found)


def test_a_discount_of_zero_and_a_zero_span_are_cases_of_their_own():
    found = sb.bounds(loop("0", 3), tolerance="0.1")
    assert (found.error_bound, found.sweeps_enough, found.stopping_change) == (3, 1, None)
    assert "one sweep from any start" in text_of(found)
    level = sb.bounds(loop("0.9"))
    assert level.lower == level.upper == {"s": 10} and "solution exactly" in text_of(level)
    solved = sb.bounds(loop("0.9"), initial=10, tolerance="0.1")
    assert solved.sweeps_enough == 0 and "no sweep is needed" in text_of(solved)


def test_rounded_values_are_not_exact():
    found = sb.bounds(CHAIN, initial={"s1": 6.276, "s2": 8.537})
    assert found.residual == Rational("0.00034") and found.true_error == Rational(17, 41000)
    assert sb.bounds(CHAIN, initial={"s1": "10550/1681", "s2": "350/41"}).residual == 0


def test_the_residual_is_divided_by_one_less_the_discount():
    assert sb.bounds(loop("0.95", "0.01")).error_bound == Rational("0.2")


def test_the_models_own_modulus_is_used_and_the_discount_shown_beside_it():
    moves = {"s": {"to": {"s": "1/2", "end": "1/2"}, "reward": 1}}
    found = sb.bounds(sb.MDP(moves, discount="0.9", terminal=["end"]))
    assert found.modulus == Rational("0.45")
    assert (found.error_bound, found.discount_bound) == (Rational(20, 11), 10)
    assert "the looser bound" in text_of(found)


def test_at_discount_1_the_time_to_the_end_gives_the_bound():
    moves = {"s": {"to": {"s": "0.99", "end": "0.01"}, "reward": 1}, "t": {"to": "s"}}
    found = sb.bounds(sb.MDP(moves, discount=1, terminal=["end"]))
    assert (found.modulus, found.error_bound, found.true_error) == (1, 101, 100)
    del moves["t"]
    assert sb.bounds(sb.MDP(moves, discount=1, terminal=["end"])).error_bound == 100


@pytest.mark.parametrize("other", [{"to": "end", "reward": -5}, {"to": "s", "reward": -1}])
@pytest.mark.parametrize("prize", [0, 1])
def test_a_bound_by_time_holds_only_where_the_process_is_sure_to_end(other, prize):
    # At x = 0 the candidate 1 has no residual, and yet the optimum is 0.
    moves = {"s": {"try": {"to": {"end": "x", "s": "1-x"}}, "other": other}}
    mdp = sb.MDP(moves, discount=1, terminal={"end": prize})
    found = sb.bounds(mdp, initial=1)
    allows_zero = sympy.And(*found.conditions).subs("x", 0)
    assert found.error_bound == oo or not allows_zero
    assert ("0 < x ≤ 1" in text_of(found)) != (found.error_bound == oo)
    if not prize and other["to"] == "end":
        assert "This section assumes 0 < x ≤ 1" in " ".join(str(sb.derive(mdp)).split())


@pytest.mark.parametrize(("leaving", "bound"), [(-1, oo), (1, 2)])
def test_a_residual_of_zero_proves_nothing_where_one_can_wait_for_ever(leaving, bound):
    moves = {"s": {"wait": {"to": "s"}, "leave": {"to": "end", "reward": leaving}}}
    mdp = sb.MDP(moves, discount=1, terminal=["end"])
    found = sb.bounds(mdp, initial=3 if leaving > 0 else -1, tolerance="0.1")
    assert found.residual == 0 < found.true_error <= found.error_bound == bound
    assert found.within_tolerance is False and "circle for ever through s" in text_of(found)


def test_the_longest_expected_times_are_given_by_state():
    chain = sb.load(sb.example_path("three-state-chain"), {"gamma": 1})
    times = sb.bounds(chain).as_json()["expected_steps"]
    assert times == {"s1": "5/2", "s2": "5/4", "goal": "0"}  # 1/0.8 steps for each state
