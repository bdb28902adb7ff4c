import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

import symbellman as sb
from symbellman.cli import main
from symbellman.cli.group import COMMANDS

CHAIN = str(sb.example_path("three-state-chain"))


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command):
    result = run(command, "--help")
    assert result.exit_code == 0 and "Usage" in result.stdout
    assert command in run("--help").stdout


def test_solve_gives_exact_json():
    found = json.loads(run("solve", CHAIN, "--json", "--q").stdout)
    assert found["values"] == {"s1": "10550/1681", "s2": "350/41", "goal": "0"}
    assert found["q"]["s1"]["careful"] == "233/41"
    assert found["optimal_actions"] == {"s1": ["fast"], "s2": ["fast"]}
    assert found["gaps"]["s2"] == "22/41"


def test_free_makes_a_parameter_symbolic_again():
    found = json.loads(run("solve", CHAIN, "--policy", "fast", "--free", "γ", "--json").stdout)
    assert found["values"]["s2"] == "35/(5 - gamma)"
    assert found["conditions"] == ["gamma >= 0", "gamma < 1"]


def test_derive_gives_its_steps_as_data():
    steps = json.loads(run("derive", CHAIN, "--policy", "careful", "--json").stdout)["steps"]
    assert any(step["claim"].endswith("= 5.2") and step["premises"] for step in steps)


def test_a_refusal_has_status_2_and_leaves_the_old_output(tmp_path):
    old = tmp_path / "old.tex"
    old.write_text("kept")
    result = run("derive", CHAIN, "--set", "p=1.2", "-o", old)
    assert result.exit_code == 2
    assert "three-state-chain.yaml:" in result.stderr and "p = 1.2" in result.stderr
    assert old.read_text() == "kept"
    assert list(tmp_path.iterdir()) == [old]


def test_a_failed_proof_has_status_3_and_writes_nothing(tmp_path, monkeypatch):
    from symbellman.bellman import written

    monkeypatch.setattr(written, "backup", lambda move, discount, values: move.reward)
    result = run("derive", CHAIN, "-o", tmp_path / "new.tex")
    assert result.exit_code == 3 and "bug in symbellman" in result.stderr
    assert list(tmp_path.iterdir()) == []


def test_an_interrupt_stops_cleanly(monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(sb, "optimize", interrupted)
    result = run("solve", CHAIN)
    assert (result.exit_code, result.stderr) == (130, "Stopped.\n")


def test_long_work_shows_progress_on_standard_error(monkeypatch):
    monkeypatch.setattr("symbellman.cli.progress_bar._DELAY", 0)
    result = run("solve", CHAIN, "--json")
    assert result.stderr and json.loads(result.stdout)


@pytest.mark.parametrize("command", ["solve", "derive"])
def test_a_lesson_needs_no_slow_import(command):
    program = (
        "import sys; from symbellman.cli import main\n"
        f"main([{command!r}, {CHAIN!r}], standalone_mode=False)\n"
        "print(sorted({'sympy', 'numpy', 'rich'} & set(sys.modules)))"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    assert done.stdout.splitlines()[-1] == b"[]"


def test_output_never_replaces_an_input(tmp_path):
    (equations := tmp_path / "system.txt").write_text("x = 1 + 0.5x")
    result = run("solve", equations, "-o", equations)
    assert (result.exit_code, equations.read_text()) == (2, "x = 1 + 0.5x")


def test_a_fault_in_a_file_of_notation_names_its_line(tmp_path):
    (book := tmp_path / "book.yaml").write_text("decimal: comma\npreset: putermann\n")
    assert "book.yaml:2: " in run("solve", CHAIN, "--notation", book).stderr


def test_half_a_character_in_a_title_does_no_harm(tmp_path):
    model = {"title": "a\ud800b", "discount": 0.5, "transitions": {"s": {"to": "s"}}}
    (path := tmp_path / "model.json").write_text(json.dumps(model))
    assert run("derive", path, "-o", tmp_path / "out.txt").exit_code == 0
    assert "a?b" in (tmp_path / "out.txt").read_text(encoding="utf-8")
