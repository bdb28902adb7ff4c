"""Values from someone else's solver: reading them, and naming its bug."""

import json

import numpy as np
import pytest
from click.testing import CliRunner

import symbellman as sb
from symbellman.cli import main

CHAIN = sb.load(sb.example_path("three-state-chain"))
GRID = sb.load(sb.example_path("gridworld-4x4"))
ROAD = sb.MDP(
    {
        "a": {"to": {"b": 0.8, "a": 0.2}, "reward": -1},
        "b": {"to": {"c": 0.8, "a": 0.2}, "reward": -1},
        "c": {"to": {"goal": 0.8, "b": 0.2}, "reward": 2},
    },
    discount=0.9,
    terminal={"goal": 10},
)


def solver(discount=0.9, sweeps=2000, goal=lambda v: 10.0, in_place=False):
    v = dict.fromkeys("abc", 0.0)
    for _ in range(sweeps):
        old = v if in_place else dict(v)
        v["a"] = -1 + discount * (0.8 * old["b"] + 0.2 * old["a"])
        v["b"] = -1 + discount * (0.8 * old["c"] + 0.2 * old["a"])
        v["c"] = 2 + discount * (0.8 * goal(old) + 0.2 * old["b"])
    return v


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (solver(goal=lambda v: 0.0), ("terminal-not-held", None, False)),
        (solver(goal=lambda v: 100.0), ("terminal-not-held", None, False)),
        (solver() | {"goal": 0}, ("terminal-not-held", None, False)),
        (solver(goal=lambda v: v["a"]), ("missed-end", None, False)),
        (solver(goal=lambda v: v["c"]), ("missed-end", None, False)),
        (solver(goal=lambda v: -37.0), ("missed-end", None, False)),
        (solver(discount=1.0), ("no-discount", None, False)),
        (solver(sweeps=9), ("stopped-early", 9, False)),
        (solver(sweeps=6, in_place=True), ("stopped-early", 6, True)),
        ({s: round(v, 2) for s, v in solver().items()}, ("rounding", 2, False)),
    ],
)
def test_the_usual_bugs_are_named(values, cause):
    found = sb.bounds(ROAD, initial=values, tolerance=1e-6)
    assert found.causes == [cause] and found.within_tolerance is False
    assert "Are the values within 1e-6 of the solution? No" in " ".join(
        str(found.document()).split()
    )


def test_right_values_pass_and_a_stray_one_is_located():
    right = sb.bounds(ROAD, initial=np.array([*solver().values(), 10]), tolerance=1e-9)
    assert right.certified and right.faults == right.causes == []
    stray = sb.bounds(ROAD, initial=solver() | {"b": 50}, tolerance=1e-9)
    assert stray.faults[0] == "b" and stray.causes == []
    assert sb.bounds(ROAD, initial=solver(goal=lambda v: 0.0)).faults == ["c"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("v.csv", "state,value\ns1,6.276\ns2,8.537\n"),
        ("v.csv", "My run\n\nV(s);State;note\r\n8,537;s2;ok\r\n6,276;s1\r\n0,0;goal\r\n"),
        ("v.csv", "s2,8.537\ns1,6.276\n"),
        ("v.csv", "s1,s2\n6.276,8.537\n"),
        ("v.csv", ",0\ns1,6.276\ns2,8.537\n"),
        ("v.csv", ",value\n0,6.276\n1,8.537\n"),
        ("v.csv", "6.276,8.537\n"),
        ("v.tsv", "s1\t6.276\ns2\t8.537\n"),
        ("v.txt", "# values\n6.276\n8.537\n"),
        ("v.txt", "6.276 8.537\n"),
        ("v.json", '{"s1": 6.276, "s2": "8.537"}'),
        ("v.json", '{"values": [6.276, 8.537], "iterations": 9}'),
        ("v.json", '[{"state": "s2", "value": 8.537}, {"state": "s1", "value": 6.276}]'),
        ("v.yaml", "s1: 6.276\ns2: 8.537\n"),
    ],
)
def test_files_as_people_save_them(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    values = sb.load_values(tmp_path / name, CHAIN)
    assert (values["s1"], values["s2"]) == ("6.276", "8.537")


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("v.csv", "state,value\ns1,1\ns3,2\n", r"v.csv:3: .*'s3'"),
        ("v.csv", "state,value\ns1,1\ns1,2\n", "v.csv:3: 's1' is given twice"),
        ("v.csv", "state,value\ns1,1\n", "no value for 's2'"),
        ("v.csv", "state,value\ns1,1\ns2,\n", "v.csv:3: the value of 's2' must be one number"),
        ("v.csv", "s1,1\ns2,inf\n", "v.csv:2: .* not a finite number"),
        ("v.csv", "s1,1,2\ns2,3,4\n", "several columns"),
        ("v.csv", "s1,s2\n1,2\n3,4\n", "one row of values"),
        ("v.csv", "1\n2\n3\n4\n", "there are 4 values"),
        ("v.csv", "nan\n1\n0\n", "v.csv:1: 'nan' is not a number"),
        ("v.csv", "", "there are 0 values"),
        ("v.json", '{\n"s1": 1,\n"s2": NaN}', "v.json:3: .* not a finite number"),
        ("v.json", '{"s1": 1, "s2": {"fast": 2}}', "must be one number"),
        ("v.json", "7", "expected values by state"),
    ],
)
def test_bad_files_are_refused_with_their_place(tmp_path, name, content, words):
    (tmp_path / name).write_text(content)
    with pytest.raises(sb.InputError, match=words):
        sb.load_values(tmp_path / name, CHAIN)


def test_a_grid_of_values_follows_the_map_and_a_flat_list_is_not_guessed_at(tmp_path):
    book = [[0, -14, -20, -22], [-14, -18, -20, -20], [-20, -20, -18, -14], [-22, -20, -14, 0]]
    np.savetxt(tmp_path / "v.txt", book)
    values = sb.load_values(tmp_path / "v.txt", GRID)
    assert sb.bounds(GRID, "uniform", initial=values).residual == 0
    with pytest.raises(sb.InputError, match="Name each state"):
        sb.bounds(GRID, "uniform", initial=np.ravel(book))


def test_the_command_reads_what_solve_wrote(tmp_path):
    model, saved = str(sb.example_path("three-state-chain")), tmp_path / "v.json"
    saved.write_text(CliRunner().invoke(main, ["solve", model, "--json"]).stdout)
    arguments = ["bounds", model, "--values", str(saved), "--tolerance", "1e-9", "--json"]
    found = json.loads(CliRunner().invoke(main, arguments).stdout)
    assert (found["residual"], found["sweeps_enough"], found["certified"]) == ("0", 0, True)
