import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import symbellman as sb
from symbellman.render.blocks import Section
from symbellman.render.formats import FORMATS

DERIVE = ("derive", "study.yaml", "--policy", "given")
COMMAND = [sys.executable, "-c", "from symbellman.cli import main; main()"]


def test_sections_are_chosen_and_ordered(run):
    text = run(*DERIVE, "--sections", "check, system").stdout
    assert re.findall(r"^(.*)\n-+$", text, re.M) == ["Check", "One equation for each state"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--sections", "matrx"], "no section 'matrx' here. Choose from: model, bellman"),
        (["-o", "out.rtf"], "ending must be one of .tex"),
        (["-o", "out.md", "--format", "beamer"], "cannot hold the format 'beamer'"),
        (["--format", "word"], "Name one with -o"),
        (["-o", "out.pdf", "--fragment"], "cannot be compiled alone"),
        (["--label-prefix", r"a}\input{b"], "only letters, digits"),
        (["--templates", "nowhere"], "no such folder"),
        (["--notation", "puttermann"], "Did you mean 'puterman'?"),
        (["--notation", "value="], "write KEY=VALUE"),
        (["--notation", "missing.yaml"], "missing.yaml: cannot be read"),
        (["--notation", "study.yaml"], "there is no setting 'title'"),
    ],
)
def test_bad_options_are_explained(run, options, message):
    result = run(*DERIVE, *options)
    assert result.exit_code == 2
    assert message in result.stderr
    assert os.listdir() == ["study.yaml"]


def test_notation_options_are_laid_over_one_another(run):
    Path("book.yaml").write_text("preset: cs188\ndecimal: comma\nvalue: J\n")
    text = run(*DERIVE, "--notation", "book.yaml", "--notation", "value=U").stdout
    assert "T(s, a, s') [R(s, a, s') + γ U^π(s')]" in text
    assert "0,127x = 1,13" in text


def test_templates_are_copied_edited_and_used(run):
    assert "latex/document.tex.j2" in run("templates").stdout.splitlines()
    assert run("templates", "mine", "prose/matrix.j2", "text").exit_code == 0
    assert sorted(os.listdir("mine")) == ["README.md", "prose", "text"]
    path = Path("mine/prose/matrix.j2")
    path.write_text(path.read_text("utf-8").replace("Matrix form", "50% & more"), "utf-8")
    run("templates", "mine")
    assert "50% & more" in path.read_text("utf-8")
    latex = run(*DERIVE, "--templates", "mine", "--format", "latex").stdout
    assert r"\section{50\% \& more}" in latex
    assert "Did you mean" in run("templates", "mine", "latex/documnet.tex.j2").stderr


@pytest.mark.parametrize(
    "line", ["<% if %>", "<< no_such_variable >>", "<< title.__class__.__mro__ >>"]
)
def test_a_faulty_template_is_blamed_at_its_line(run, line):
    Path("mine/latex").mkdir(parents=True)
    Path("mine/latex/document.tex.j2").write_text(f"fine\n{line}\n")
    Path("old.tex").write_text("old")
    result = run(*DERIVE, "--templates", "mine", "-o", "old.tex")
    assert result.exit_code == 2
    assert "document.tex.j2:2:" in result.stderr
    assert Path("old.tex").read_text() == "old"


def test_watching_survives_a_bad_save(run):
    model = Path("study.yaml")
    good = model.read_text("utf-8")
    arguments = ["solve", "study.yaml", "--policy", "given", "-o", "out.txt", "--watch"]
    process = subprocess.Popen([*COMMAND, *arguments], stderr=subprocess.PIPE, encoding="utf-8")

    def report():
        return "".join(iter(lambda: next(process.stderr).partition("Watching for")[0], ""))

    try:
        assert "Wrote out.txt" in report()
        model.write_text("discount: [", "utf-8")
        assert "Error: study.yaml" in report()
        assert "1130/127" in Path("out.txt").read_text("utf-8")
        model.write_text(good.replace("0.9", "0"), "utf-8")
        assert "Wrote out.txt" in report()
        assert "x = 1.4\n" in Path("out.txt").read_text("utf-8")
    finally:
        process.kill()
        process.communicate()


def test_the_same_input_gives_the_same_bytes():
    script = (
        "import symbellman as sb; from hashlib import sha256\n"
        "mdp = sb.load(sb.example_path('three-state-chain')).with_values(gamma=None)\n"
        "document = sb.derive(mdp, 'fast')\n"
        f"for name in {[name for name in FORMATS if name != 'word']}:\n"
        "    print(sha256(document.render(name, notation='bertsekas').encode()).hexdigest())"
    )
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": n}
        )
        for n in "12"
    )
    assert first == second
    assert len(set(first.split())) == len(FORMATS) - 1


def test_text_keeps_to_its_width_and_the_terminal_adds_only_bold(study):
    text = study.render("text", width=72, sections="bellman,by-hand,action-values")
    assert max(map(len, text.splitlines())) <= 72
    assert "\x1b" not in text
    assert "\x1b[1mMatrix form\x1b[0m" in study.render("terminal")


def test_a_section_may_have_a_notation_of_its_own(study):
    system = next(section for section in study.sections if section.key == "system")
    commas = study.written_in({"decimal": "comma"}).notation
    sections = [system, Section("again", "Again", system.blocks, commas)]
    text = sb.Document(None, sections, study.notation).render()
    assert "y = -1 + 0.9x" in text
    assert "y = -1 + 0,9x" in text


def test_jupyter_gets_mathematics(study):
    formatters = pytest.importorskip("IPython.core.formatters")
    shown, _ = formatters.DisplayFormatter().format(study)
    assert "<mfrac>" in shown["text/html"]
    assert "<html" not in shown["text/html"]
    assert r"\frac{1130}{127}" in shown["text/markdown"]
    assert "0.127x = 1.13" in shown["text/plain"]


def test_the_tutorial_runs(tmp_path):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    notebook = nbformat.read(Path(__file__).parents[2] / "docs" / "tutorial.ipynb", as_version=4)
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    shown = "".join(str(output.get("data", output.get("text"))) for output in outputs)
    assert "10550" in shown  # V*(s1) = 10550/1681.
    assert 'class="slider"' in shown
    assert {"chain.tex", "chain.html"} <= set(os.listdir(tmp_path))


def test_a_copy_needs_only_the_macros_and_arguments_that_it_uses(run):
    Path("mine/prose").mkdir(parents=True)
    Path("mine/prose/figures.j2").write_text(
        "<% macro start() %>Anfang<% endmacro %>"
        "<% macro map(costs) %>Die Karte: << payoff(costs) >>.<% endmacro %>"
    )
    world = sb.load(sb.example_path("four-by-three"))
    document = sb.derive(world, "book").only("model")
    document.save("notes.md", templates="mine")
    assert "Anfang" in next(Path("notes-figures").iterdir()).read_text("utf-8")
    for format in ("latex", "html"):
        text = document.render(format, templates="mine")
        assert "Anfang" in text
        assert "Die Karte: reward." in text
    assert "Anfang" in sb.figure(world, templates="mine").svg()
    assert "in each cell" in sb.figure(world, "values", templates="mine").caption


def test_a_text_table_allows_two_columns_for_a_wide_character():
    rows = {"休息休息": {"to": "s", "reward": 1}, "s": {"to": "s"}}
    text = sb.derive(sb.MDP(rows, discount="0.5")).render(sections="model")
    assert "| 休息休息 |" in text
    assert "| s        |" in text
