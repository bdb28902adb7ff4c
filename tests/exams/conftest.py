import json
from types import SimpleNamespace

import pytest
from exams.oracle import EVERY_KIND, answers

from symbellman.exams.writing import write_exam


@pytest.fixture(scope="session")
def written(tmp_path_factory):
    """Three variants of every kind of part, with what each should have as its answers."""
    folder = tmp_path_factory.mktemp("exam") / "out"
    variants = write_exam(EVERY_KIND, folder, 3, 11, formats="tex,txt,moodle,canvas")
    manifest = json.loads((folder / "manifest.json").read_text())
    expected = {variant["id"]: answers(variant["numbers"]) for variant in manifest["variants"]}
    return SimpleNamespace(folder=folder, variants=variants, manifest=manifest, expected=expected)
