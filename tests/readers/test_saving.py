import random

import pytest
import sympy
from click.testing import CliRunner

import symbellman as sb
from symbellman.cli import main

NAMES = ["to", "reward", "p", "go", "no", "null", "010", "1e3", "a: b", "# c", "(1, 2)", "[", "é"]
NAMES += ["*x", "'", '"', "-", "? x", "状態", "~", " s ", "=", "😀", "long name " * 20]
REWARDS = ["0", "-2.50", "1e-9", "r/3", "-(r + 1)^2", "2r(1 - p)", "sqrt(3)", "exp(-1)", "5%"]
ROWS = [["1"], ["p", "1 - p"], ["1/3"] * 3, ["p^2", "0.5", "0.5 - p p"]]


def random_model(rng):
    *states, end = rng.sample(NAMES, 4)

    def move():
        rewards = rng.sample(REWARDS, rng.randint(1, 2))
        return [
            {"to": rng.choice([*states, end]), "p": chance, "reward": rng.choice(rewards)}
            for chance in rng.choice(ROWS)
        ]

    transitions = {s: {a: move() for a in rng.sample(NAMES, rng.randint(1, 3))} for s in states}
    return sb.MDP(
        transitions,
        title=rng.choice(NAMES),
        discount=rng.choice(["gamma", 0.9, "1 - p/2"]),
        parameters={"p": {"range": [0.1, "1/2"]}, "r": {"value": -3, "range": [None, 0]}},
        assume=["p != 0.3"],
        objective=rng.choice(["max", "min"]),
        notation=rng.choice([None, "sutton-barto", {"value": "J", "labels": {end: r"\star"}}]),
        horizon=rng.choice([None, 0, 3]),
        end_payoffs={states[0]: "r"},
        terminal={end: rng.choice(REWARDS)},
        state_rewards={states[1]: 2},
        aliases={states[2]: "x"},
        policies={"even": {state: list(actions) for state, actions in transitions.items()}},
        episodes=[[[states[0], rng.choice(NAMES), "r", end]]],
    )


@pytest.mark.parametrize("suffix", [".yaml", ".json"])
@pytest.mark.parametrize("seed", range(25))
def test_a_saved_model_reads_back_equal(seed, suffix, tmp_path):
    mdp = random_model(random.Random(seed))
    sb.save(mdp, tmp_path / f"model{suffix}")
    assert sb.load(tmp_path / f"model{suffix}") == mdp


def test_a_sympy_symbols_assumption_is_saved():
    mdp = sb.MDP({"s": {"to": "s", "reward": sympy.Symbol("r", positive=True)}}, discount=0.5)
    assert "assume: [r > 0]" in sb.to_yaml(mdp)


@pytest.mark.parametrize(
    ("target", "message"), [("ward.yaml", "replace an input"), ("ward.pdf", ".npz")]
)
def test_a_refused_conversion_changes_no_file(target, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert CliRunner().invoke(main, ["examples", "ward"]).exit_code == 0
    result = CliRunner().invoke(main, ["convert", "ward.yaml", "-o", target])
    assert (result.exit_code, message in result.stderr) == (2, True)
    assert [path.read_text() for path in tmp_path.iterdir()] == [
        sb.example_path("ward").read_text()
    ]


def test_an_example_never_replaces_an_edited_copy(tmp_path):
    (tmp_path / "ward.yaml").write_text("mine")
    result = CliRunner().invoke(main, ["examples", "ward", "-o", str(tmp_path)])
    assert (result.exit_code, (tmp_path / "ward.yaml").read_text()) == (2, "mine")
    assert "slippery ward" in CliRunner().invoke(main, ["examples"]).stdout
