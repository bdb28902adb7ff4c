"""Input past a limit is refused before it is built, and odd input below one is read."""

import itertools
import json
import os
import threading

import numpy as np
import pytest

import symbellman as sb

LOOP = {"discount": 0.5, "transitions": {"s": {"to": "s"}}}
THIRDS = np.full((3, 3), 1 / 3)


@pytest.mark.parametrize(
    ("limit", "build"),
    [
        ("OUTCOMES", lambda: sb.from_grid("...", discount=0.5)),
        ("OUTCOMES", lambda: sb.from_matrices([["1/3"] * 3] * 3, 0, discount=0.5)),
        ("OUTCOMES", lambda: sb.from_mdptoolbox([THIRDS], [0, 0, 0])),
        ("OUTCOMES", lambda: sb.from_functions(lambda s: s, states=range(9), discount=0.5)),
        ("OUTCOMES", lambda: sb.from_functions(max, start=0, actions=itertools.count())),
        ("OUTCOMES", lambda: sb.from_functions(lambda s: itertools.repeat((s, 0)), start=0)),
        ("EQUATIONS", lambda: sb.from_equations([f"x{i} = 0.5x0" for i in range(9)])),
        ("PARAMETERS", lambda: sb.MDP(**LOOP, parameters=list("abcdfghij"))),
        ("FILE_ITEMS", lambda: sb.loads(json.dumps({**LOOP, "episodes": [[]] * 9}))),
        ("FILE_ITEMS", lambda: sb.loads("x = 0.5x" + "\n" * 9)),
    ],
)
def test_each_form_has_a_limit(limit, build, monkeypatch):
    monkeypatch.setenv(f"SYMBELLMAN_MAX_{limit}", "8")
    with pytest.raises(sb.LimitError, match=limit):
        build()


@pytest.mark.parametrize("ending", ["\n", "\r"])
def test_a_table_of_too_many_lines(ending, tmp_path):
    (tmp_path / "moves.csv").write_text("state,next,reward" + f"{ending}s" * 1_200_000)
    with pytest.raises(sb.LimitError, match="TABLE_LINES"):
        sb.load(tmp_path / "moves.csv")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_held_to_the_limit_on_files(tmp_path, monkeypatch):
    monkeypatch.setenv("SYMBELLMAN_MAX_FILE_BYTES", "20")
    os.mkfifo(pipe := tmp_path / "model.yaml")
    threading.Thread(target=pipe.write_text, args=(json.dumps(LOOP),), daemon=True).start()
    with pytest.raises(sb.LimitError, match="FILE_BYTES"):
        sb.load(pipe)


def test_json_too_deep_to_read():
    deep = '{"a": ' * 600 + "1" + "}" * 600
    with pytest.raises(sb.LimitError, match="nesting"):
        sb.loads(json.dumps({**LOOP, "notation": "?"}).replace('"?"', deep))


def test_long_runs_of_spaces(tmp_path):
    gap = " " * 20_000
    (tmp_path / "moves.csv").write_text(f"state,next,reward\ns,s,1{gap}+ 2")
    assert sb.evaluate(sb.load(tmp_path / "moves.csv", {"gamma": 0.5})).values["s"] == 6
    assert sb.evaluate(sb.from_equations(f"V(s) = 3 + 0.5V({gap}s{gap})")).values["s"] == 6
    with pytest.raises(sb.InputError, match="never closed"):
        sb.from_equations(f"V(s) = 3 + 0.5V({gap}s{gap}+")
