import json
import re
import shutil
import subprocess
import sys
import zipfile
from xml.etree import ElementTree

import pytest

import symbellman as sb

MATH = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
# Pandoc reads each flavour, as a parser that shares nothing with our writer.
READERS = {"markdown": "commonmark_x-smart", "github": "gfm", "quarto": "markdown-smart"}


@pytest.fixture
def pandoc():
    return pytest.importorskip("pypandoc")


def nodes(tree):
    if isinstance(tree, dict):
        yield tree
    for child in (
        tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ()
    ):
        yield from nodes(child)


@pytest.mark.parametrize("flavour", READERS)
def test_names_stay_text_in_markdown(pandoc, awkward, awkward_names, flavour):
    source = awkward.render(flavour)
    found = list(nodes(json.loads(pandoc.convert_text(source, "json", READERS[flavour]))))
    assert not {"Link", "Code", "CodeBlock", "RawBlock", "Cite"} & {n.get("t") for n in found}
    assert {n["c"][1] for n in found if n.get("t") == "RawInline"} <= {"<span>", "</span>"}
    words = "".join({"Str": n.get("c"), "Space": " "}.get(n.get("t"), "") for n in found)
    assert all(name in words for name in [*awkward_names, awkward.title])
    formulas = [n["c"] for n in found if n.get("t") == "Math"]
    assert sum(kind["t"] == "DisplayMath" for kind, _ in formulas) == source.count(
        r"\begin{aligned}"
    )


def test_inline_mathematics_holds_nothing_that_markdown_unescapes(study):
    formulas = re.findall(r"(?<!\$)\$([^$\n]+)\$", study.render("markdown"))
    assert len(formulas) > 30
    assert not [formula for formula in formulas if re.search(r"\\[^a-zA-Z]|[*<>]", formula)]


def test_myst_and_quarto_get_their_own_labels(study):
    myst, quarto = (study.render(flavour, prefix="sb") for flavour in ("myst", "quarto"))
    assert "(sb-matrix)=\n## Matrix form\n" in myst
    assert "```{figure} " in myst
    assert quarto.startswith("---\ntitle: |\n  Studying with breaks\n---\n")
    assert "## Matrix form {#sec-sb-matrix}\n" in quarto


def test_figures_are_saved_beside_markdown(tmp_path, study):
    study.save(tmp_path / "my notes.md")
    addresses = re.findall(r"!\[.*\]\((.*)\)", (tmp_path / "my notes.md").read_text("utf-8"))
    assert addresses
    for address in addresses:
        drawing = ElementTree.parse(tmp_path / address.replace("%20", " "))
        assert drawing.getroot().tag.endswith("svg")


def test_word_holds_native_equations(pandoc, tmp_path, study, awkward, awkward_names):
    pytest.importorskip("typst")
    for name, document in {"a": study, "b": study, "odd": awkward}.items():
        document.save(tmp_path / f"{name}.docx")
    assert (tmp_path / "a.docx").read_bytes() == (tmp_path / "b.docx").read_bytes()
    archive = zipfile.ZipFile(tmp_path / "a.docx")
    tree = ElementTree.fromstring(archive.read("word/document.xml"))
    assert ["1130", "127"] in [list(part.itertext()) for part in tree.iter(f"{MATH}f")]
    assert "\\" not in "".join(tree.itertext())
    assert any(name.endswith(".png") for name in archive.namelist())
    (extent,) = tree.iterfind(".//{*}inline/{*}extent")
    assert 2 < int(extent.get("cx")) / 914_400 < 4  # inches: the diagram's own size, not the page's
    odd = ElementTree.fromstring(zipfile.ZipFile(tmp_path / "odd.docx").read("word/document.xml"))
    assert set(awkward_names) <= {"".join(cell.itertext()) for cell in odd.iter(f"{WORD}tc")}
    assert awkward_names[0] in [run.text for run in odd.iter(f"{MATH}t")]


def test_a_pdf_needs_no_tex(pandoc, tmp_path, monkeypatch, awkward, awkward_names):
    pytest.importorskip("typst")
    if not (reader := shutil.which("pdftotext")):
        pytest.skip("pdftotext is not installed")
    monkeypatch.setenv("PATH", str(tmp_path))
    for name in "ab":
        awkward.save(tmp_path / f"{name}.pdf")
    content = (tmp_path / "a.pdf").read_bytes()
    assert content == (tmp_path / "b.pdf").read_bytes()
    assert b"Typst" in content
    text = subprocess.check_output([reader, "-layout", tmp_path / "a.pdf", "-"]).decode()
    assert all(name in text for name in awkward_names[:3])
    assert "2.568" in text


def test_a_cyrillic_name_is_set_in_its_own_letters(pandoc, tmp_path):
    pytest.importorskip("typst")
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not installed")
    mdp = sb.MDP({"учёба": {"go": {"to": "учёба", "reward": 1}}}, discount="0.5")
    sb.answers(sb.evaluate(mdp)).save(tmp_path / "a.pdf")
    assert "учёба" in subprocess.check_output(["pdftotext", tmp_path / "a.pdf", "-"]).decode()


@pytest.mark.parametrize("name", ["old.docx", "old.pdf"])
def test_a_missing_extra_is_named_and_the_old_file_kept(tmp_path, monkeypatch, study, name):
    monkeypatch.setenv("PATH", str(tmp_path))
    for module in ("pypandoc", "typst"):
        monkeypatch.setitem(sys.modules, module, None)
    (tmp_path / name).write_text("old")
    with pytest.raises(sb.InputError, match=r'pip install "\.\[publish\]"'):
        study.save(tmp_path / name)
    assert (tmp_path / name).read_text() == "old"
