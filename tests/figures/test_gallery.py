import re
import runpy
from pathlib import Path

DOCS = Path(__file__).resolve().parents[2] / "docs"


def test_the_commands_draw_exactly_the_images_on_the_page(tmp_path):
    runpy.run_path(str(DOCS / "images" / "make_gallery.py"))["draw"](tmp_path)
    linked = re.findall(r"\]\(images/(.*?)\)", (DOCS / "gallery.md").read_text(encoding="utf-8"))
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted(linked)
    assert all((DOCS / "images" / name).is_file() for name in linked)
