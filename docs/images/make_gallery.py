"""Redraw the gallery's images by running its commands: python docs/images/make_gallery.py"""

import re
import shlex
import sys
from pathlib import Path

from symbellman.cli import main

ROOT = Path(__file__).resolve().parents[2]


def draw(folder: Path) -> None:
    page = (ROOT / "docs" / "gallery.md").read_text(encoding="utf-8")
    for line in re.findall(r"^symbellman figure (.*)", page, re.MULTILINE):
        model, *options, image = shlex.split(line)
        main(["figure", str(ROOT / model), *options, str(folder / image)], standalone_mode=False)


if __name__ == "__main__":
    draw(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent)
