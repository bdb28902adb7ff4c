import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from symbellman.cli import main

SOLUTIONS = Path(__file__).parents[1] / "worked_examples" / "solutions"
LINES = (SOLUTIONS / "make.sh").read_text().splitlines()
COMMANDS = {
    line.split()[-1]: shlex.split(line)[1:-1] for line in LINES if line.startswith("symbellman")
}


def stored(name):
    return (SOLUTIONS / name).read_text(encoding="utf-8")


def contents(path):
    """The text of a file, or of each file in a folder."""
    if path.is_dir():
        return {child.name: contents(child) for child in path.iterdir()}
    return path.read_text(encoding="utf-8")


@pytest.mark.parametrize("name", COMMANDS)
def test_the_stored_solution_is_current(name, tmp_path, monkeypatch):
    monkeypatch.chdir(SOLUTIONS)
    result = CliRunner().invoke(main, [*COMMANDS[name], str(tmp_path / name)])
    assert result.exit_code == 0, result.output
    current = contents(tmp_path / name)
    assert current == contents(SOLUTIONS / name), "run worked_examples/solutions/make.sh"


def test_no_solution_is_left_over():
    assert {path.name for path in SOLUTIONS.iterdir()} == {*COMMANDS, "make.sh"}


@pytest.mark.parametrize(
    ("name", "figures"),
    [
        ("three-state-chain.tex", ["= 5.2", "= 8.44", "= 5.696", "6.276", "8.537"]),
        ("three-state-chain-sweeps.tex", ["6.013", "8.519", "6.273", "8.536"]),
        ("three-state-chain-over-p.tex", ["{38}{63}", "{9}{14}"]),
        ("ward.tex", ["3.085", "3.314", "2.836", "3.017"]),
        ("ward-values.txt", ["3.3137"]),
        ("ward-uniform.tex", ["-2.071"]),
        ("ward-sweeps.tex", ["46"]),
        ("ward-sweeps-in-place.tex", ["35"]),
    ],
)
def test_the_known_figures_appear(name, figures):
    assert [figure for figure in figures if figure not in stored(name)] == []
