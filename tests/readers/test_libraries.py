"""The importers and the export, against the real packages."""

import runpy

import gymnasium
import mdptoolbox.example
import mdptoolbox.mdp
import numpy as np
import pytest
import scipy.sparse
from click.testing import CliRunner
from quantecon.markov import DiscreteDP

import symbellman as sb
from symbellman.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::symbellman.RoundingWarning")


def floats(mdp, states=None):
    values = sb.optimize(mdp).values
    return [float(values[state]) for state in states or mdp.states]


def test_cliff_walking_ends_at_the_goal():
    mdp = sb.from_gymnasium(gymnasium.make("CliffWalking-v1"), discount=0.9)
    assert round(floats(mdp, [36])[0], 6) == -7.458134
    assert list(mdp.terminal) == ["47"]


def test_frozen_lake_is_snapped_to_the_grid_example():
    with pytest.warns(sb.RoundingWarning, match="0.33333333333333337 as 1/3") as caught:
        imported = runpy.run_path(str(sb.example_path("gymnasium-lake")))["mdp"]
    assert caught[-1].filename == str(sb.example_path("gymnasium-lake"))
    drawn = sb.load(sb.example_path("frozen-lake"))
    assert (imported.dynamics, imported.layout) == (drawn.dynamics, drawn.layout)


def test_taxi_agrees_with_sweeps_that_obey_the_flag():
    env = gymnasium.make(next(name for name in gymnasium.registry if name.startswith("Taxi")))
    table, values = env.unwrapped.P, [0.0] * 500
    for _ in range(30):  # No trip is longer, and the moves are certain.
        values = [
            max(sum(p * (r + 0.9 * values[t] * (not done)) for p, t, r, done in o) for o in row)
            for row in (table[state].values() for state in range(500))
        ]
    mdp = sb.from_gymnasium(env, discount=0.9)
    assert "end" in mdp.terminal
    starts = list(np.flatnonzero(env.unwrapped.initial_state_distrib))
    assert floats(mdp, starts) == pytest.approx([values[state] for state in starts])


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("shape", [(4,), (4, 3), (3, 4, 4)])
def test_random_arrays_agree_with_the_toolboxs_policy_iteration(shape, sparse):
    rng = np.random.default_rng(1)
    P, R = rng.dirichlet(np.ones(4), (3, 4)), rng.normal(size=shape)
    solver = mdptoolbox.mdp.PolicyIteration(P, R, 0.9)
    solver.run()
    if sparse:
        P = list(map(scipy.sparse.csr_matrix, P))
        R = list(map(scipy.sparse.coo_array, R)) if len(shape) == 3 else R
    assert floats(sb.from_mdptoolbox(P, R, discount=0.9)) == pytest.approx(solver.V)


def test_single_precision_and_sparse_forests_are_the_same_forest():
    P, R = mdptoolbox.example.forest(p=1 / 3)
    forest = sb.from_mdptoolbox(P, R)
    assert str(forest.dynamics.moves["0"]["0"].successors["1"]) == "2/3"
    assert sb.from_mdptoolbox(P.astype("float32"), R) == forest
    assert sb.from_mdptoolbox(*mdptoolbox.example.forest(p=1 / 3, is_sparse=True)) == forest


def test_quantecon_forms_give_putermans_closed_form():
    product = DiscreteDP([[5, 10], [-1, -np.inf]], [[(0.5, 0.5), (0, 1)], [(0, 1), (0, 0)]], 0.95)
    chances = scipy.sparse.csr_matrix([(0.5, 0.5), (0, 1), (0, 1)])
    pairs = DiscreteDP([5, 10, -1], chances, 0.95, [0, 0, 1], [0, 1, 0])
    assert sb.from_quantecon(product) == sb.from_quantecon(pairs)
    first = (5 - 5.5 * 0.95) / ((1 - 0.5 * 0.95) * (1 - 0.95))
    assert floats(sb.from_quantecon(pairs)) == pytest.approx([first, -20])


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: sb.from_gymnasium(gymnasium.make("Blackjack-v1")), "no table P"),
        (lambda: sb.from_mdptoolbox(np.ones((2, 3, 2)), np.ones(3)), "one square matrix"),
        (lambda: sb.from_mdptoolbox([np.eye(3)] * 2, np.ones((2, 3))), r"R has shape \(2, 3\)"),
        (lambda: sb.from_mdptoolbox([[[1, 0], [1]]], [1, 1]), "differ in length"),
        (lambda: sb.from_mdptoolbox([np.eye(2)], [1, np.nan]), "state '1', action '0'"),
        (lambda: sb.from_mdptoolbox([np.eye(2)], [1, 1], states=["a"]), "give 2 names"),
        (lambda: sb.from_mdptoolbox([np.full((3, 3), 0.33)], [1, 1, 1]), "sum to 0.99"),
        (lambda: sb.from_quantecon(DiscreteDP([[1]], [[[0.9]]], 0.5)), "sum to 0.9"),
        (lambda: sb.to_arrays(sb.load(sb.example_path("ward"), {"slip": None})), "slip=VALUE"),
        (lambda: sb.to_arrays(sb.from_equations("x = 1e999 + 0.5x")), "too large for a float"),
    ],
)
def test_refusals(build, message):
    with pytest.raises(sb.InputError, match=message):
        build()


@pytest.mark.parametrize("name", ["toymaker", "two-controls", "four-by-three"])
def test_exported_arrays_keep_the_optimal_values(name):
    mdp = sb.load(sb.example_path(name)).with_discount(0.9)
    arrays = sb.to_arrays(mdp)
    solver = mdptoolbox.mdp.PolicyIteration(arrays.P, arrays.R, arrays.discount)
    solver.run()
    found = [value * mdp.dynamics.sense for value in solver.V[: len(mdp.transitions)]]
    assert found == pytest.approx(floats(mdp, mdp.transitions))


def test_convert_writes_arrays(tmp_path):
    words = ["convert", str(sb.example_path("toymaker")), "-o", str(tmp_path / "toy.npz")]
    assert CliRunner().invoke(main, words).exit_code == 0
    with np.load(tmp_path / "toy.npz") as saved:
        assert saved["P"][0].tolist() == [[0.5, 0.5], [0.4, 0.6]]
        assert saved["available"].tolist() == [[True, True, False], [True, False, True]]
        assert saved["states"].tolist() == ["good", "bad"]
