"""A refusal names the file, the line, the state and action, and what to change."""

import pytest
from click.testing import CliRunner

from symbellman.cli import main

GOOD = """\
discount: gamma
parameters: {gamma: 0.9, p: 0.5}
terminal: [end]
transitions:
  Study:
    work: {to: {Study: p, end: 1-p}, reward: 2}
    rest:
      - {to: Study, p: 0.5, reward: 0}
      - {to: end, p: 1/2, reward: 1}
policies:
  keen: {Study: work}
"""
WORK = "6: state 'Study', action 'work':"
LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("old", "new", "place", "advice"),
    [
        ("p, end: 1-p", "0.7, end: 0.29", WORK, "sum to 0.99, not 1"),
        ("1-p", "p", WORK, "not 1 for every value of p"),
        ("p, end: 1-p", "1.5, end: -0.5", WORK, "-0.5 is negative"),
        ("p, end: 1-p", "0,7, end: 0,3", "6:", "point, not a comma"),
        ("p: 0.5}", "p: 1.2}", WORK, "with p = 1.2"),
        ("{Study: p", "{Stduy: p", WORK, "Did you mean 'Study'"),
        ("to: end, p", "to: End, p", "9: state 'Study', action 'rest':", "Did you mean 'end'"),
        ("reward: 2", "rewad: 2", WORK, "Did you mean 'reward'"),
        ("reward: 2", "reward: 2,5", WORK, "point, not a comma"),
        ("reward: 2", "reward: pp", WORK, "not declared"),
        ("reward: 2", "reward: 1/0", WORK, "divides by zero"),
        ("reward: 2", "reward: 9^9^9", WORK, "past the limit"),
        ("reward: 2", "reward: (1+p)^100000", WORK, "past the limit"),
        ("reward: 2", "reward: " + "(" * 99 + "1" + ")" * 99, WORK, "levels of nesting"),
        ("reward: 2", "reward: " + "[" * 999 + "]" * 999, "6:", "nesting"),
        ("reward: 2", "reward: __import__('os')", WORK, "has no meaning"),
        ("rest:", "work:", "7:", "'work' is given twice"),
        ("    rest:", "\trest:", "7:", "Indent with spaces"),
        ("reward: 2}", "reward: 2", "", "bracket opened on line 6"),
        ("terminal:", "terminals:", "3:", "Did you mean 'terminal'"),
        ("[end]", "[end, Study]", "5: state 'Study':", "a terminal state has no actions"),
        ("gamma: 0.9", "gamma: 1.1", "1: discount:", "with gamma = 1.1"),
        ("p: 0.5}", "p: {value: 0.5, range: [0.6, 1]}}", "2: parameter 'p':", "its range"),
        ("p: 0.5}", "p: }\nassume: [p > 2]", "", "rule out"),
        ("discount: gamma\n", "", "", "'discount' is missing"),
        ("{Study: work}", "{}", "11: policy 'keen':", "no action for state 'Study'"),
        ("{Study: work}", "{Study: wrok}", "11: policy 'keen', state 'Study':", "mean 'work'"),
        ("{Study: work}", "wrok", "11: policy 'keen':", "mean 'work'"),
        ("{Study: work}", "{Study: {work: 0.5}}", "11: policy 'keen', state 'Study':", "not 1"),
        ("policies:", "horizon: 2.5\npolicies:", "10: horizon:", "whole number"),
        ("policies:", "end_payoffs: {end: 2}\npolicies:", "10:", "holds its own value"),
        ("policies:", "objective: cost\npolicies:", "10:", "min for costs"),
        ("policies:", "layout: {rows: 2, columns: 2}\npolicies:", "10:", "such as 'r0c0'"),
        ("policies:", LAUGHS + "policies:", "", "through aliases"),
        ("discount: gamma", "discount: gama", "1: discount:", "Did you mean 'gamma'"),
        ("policies:", "episodes: [[[s, a, 1/0, s]]]\npolicies:", "10:", "divides by zero"),
        (GOOD, "", "", "this is not a model"),
    ],
    ids=lambda text: text[:20],
)
def test_refusal(old, new, place, advice, tmp_path):
    path = tmp_path / "model.yaml"
    path.write_text(GOOD.replace(old, new, 1))
    result = CliRunner().invoke(main, ["solve", str(path)])
    assert result.exit_code == 2
    assert f"model.yaml:{place}" in result.stderr
    assert advice in result.stderr


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        (["--set", "gama=0.5"], "Did you mean 'gamma'"),
        (["--set", "p"], "NAME=VALUE"),
        (["--set", "p=0,5"], "point, not a comma"),
        (["--set", "p=q"], "must be a number"),
        (["--policy", "kean"], "Did you mean 'keen'"),
    ],
)
def test_bad_options(options, advice, tmp_path):
    (tmp_path / "model.yaml").write_text(GOOD)
    result = CliRunner().invoke(main, ["solve", str(tmp_path / "model.yaml"), *options])
    assert result.exit_code == 2
    assert advice in result.stderr
