from collections import Counter
from fractions import Fraction

import pytest
import sympy
from random_models import random_model

import symbellman as sb

R = sympy.Rational
alpha, gamma = sympy.symbols("alpha gamma")

TWICE_IN_A = [[["A", "stay", 2, "A"], ["A", "go", 0, "B"], ["B", "go", 4, "end"]]]


def model(episodes=TWICE_IN_A, discount="1/2", **keys):
    return sb.MDP(discount=discount, episodes=episodes, **{"terminal": ["end"], **keys})


def test_returns_include_a_terminal_value():
    run = sb.learn(model(discount="gamma", terminal={"end": 10}), "returns")
    assert sympy.expand(run.returns[0][0]) == 2 + 4 * gamma**2 + 10 * gamma**3


def test_first_and_every_visit_differ_on_a_repeated_state():
    # The returns from A are 2 + 4/4 = 3 and 4/2 = 2.
    assert sb.learn(model(), "first-visit-mc").values["A"] == 3
    assert sb.learn(model(), "every-visit-mc").values["A"] == R(5, 2)
    assert sb.learn(model(), "every-visit-mc", alpha="1/2").values["A"] == R(7, 4)


def test_td_with_a_symbolic_step_size():
    values = sb.learn(model(), "td0", alpha="alpha").values
    assert sympy.expand(values["A"] - 2 * alpha * (1 - alpha)) == 0
    assert values["B"] == 4 * alpha


def test_batch_td_and_monte_carlo_disagree_as_in_the_textbook():
    episodes = [[["A", "go", 0, "B"], ["B", "go", 0, "end"]], [["B", "go", 0, "end"]]]
    episodes += [[["B", "go", 1, "end"]]] * 6
    assert sb.learn(model(episodes, 1), "batch-td0").values["A"] == R(3, 4)
    assert sb.learn(model(episodes, 1), "first-visit-mc").values["A"] == 0


@pytest.mark.parametrize(
    ("method", "objective", "expected"),
    [("sarsa", "max", 2), ("q-learning", "max", 6), ("q-learning", "min", 2)],
)
def test_the_next_action_is_the_one_taken_or_the_best(method, objective, expected):
    episodes = [[["B", "high", 10, "end"]], [["A", "go", 1, "B"], ["B", "low", 0, "end"]]]
    run = sb.learn(model(episodes, objective=objective), method, alpha=1, initial={("B", "low"): 2})
    assert run.values["A"]["go"] == expected


def test_sarsa_skips_a_last_step_with_no_next_action():
    mdp = model([[["A", "go", 1, "B"], ["B", "go", 5, "A"]]])
    assert sb.learn(mdp, "sarsa", alpha=1).as_json()["values"] == {
        "A": {"go": "1"},
        "B": {"go": "0"},
    }
    assert sb.learn(mdp, "q-learning", alpha=1).values["B"]["go"] == R(11, 2)


def test_states_and_pairs_that_were_never_visited_are_reported():
    chain = sb.load(sb.example_path("three-state-chain"))
    episodes = [[["s2", "fast", 9, "goal"]]]
    assert sb.learn(chain, "td0", alpha=1, initial=3, episodes=episodes).as_json()["values"] == {
        "s1": "3",
        "s2": "9",
        "goal": "0",
    }
    estimated = sb.learn(chain, "estimate-model", episodes=episodes).as_json()
    assert estimated["values"]["s2"] == {"careful": {}, "fast": {"goal": "1"}}
    assert estimated["rewards"]["s2"] == {"fast": "9"}


def test_sampling_is_repeatable_and_follows_the_model():
    chain = sb.load(sb.example_path("three-state-chain"))
    many = sb.sample_episodes(chain, 600, seed=5, policy="fast")
    assert sb.sample_episodes(chain, 3, seed=5, policy="fast") == many[:3]
    assert sb.sample_episodes(chain, 30, seed=6, policy="fast") != many[:30]
    firsts = Counter(episode[0].to for episode in many)
    assert abs(Fraction(firsts["s2"], 600) - Fraction(4, 5)) < Fraction(1, 20)


@pytest.mark.parametrize("seed", range(12))
def test_every_method_is_proved_on_sampled_episodes(seed):
    mdp = random_model(seed, discount="0.9")
    episodes = sb.sample_episodes(mdp, 3, seed=seed, most_steps=4)
    sized = ("td0", "sarsa", "q-learning", "every-visit-mc")
    for method in (*sized, "returns", "first-visit-mc", "batch-td0", "estimate-model"):
        size = "1/3" if method in sized else None
        run = sb.learn(mdp, method, alpha=size, initial=seed % 2, episodes=episodes)
        assert len(sb.derive_learning(run).steps) > 1


@pytest.mark.parametrize(
    ("episodes", "arguments", "message"),
    [
        (TWICE_IN_A, {"method": "td0"}, "needs a step size"),
        (TWICE_IN_A, {"method": "td0", "alpha": 2}, "from 0 to 1"),
        (TWICE_IN_A, {"method": "td0", "alpha": 1, "initial": {"C": 1}}, "no state or pair 'C'"),
        ([[["end", "go", 0, "A"]]], {"method": "returns"}, "terminal state 'end'"),
        (
            [[["A", "go", 0, "B"], ["C", "go", 0, "end"]]],
            {"method": "returns"},
            "step 2 of episode 1",
        ),
    ],
)
def test_bad_input_is_refused(episodes, arguments, message):
    with pytest.raises(sb.InputError, match=message):
        sb.learn(model(episodes), **arguments)


def test_a_symbolic_step_size_on_a_model_with_values_is_written_out():
    mdp = sb.load(sb.example_path("three-state-chain"))
    run = sb.learn(mdp, "td0", alpha="alpha", episodes=[[["s2", "careful", 8, "goal"]]])
    assert "8α" in sb.derive_learning(run).render()
