"""See formats/text.py."""

from symbellman.render.formats.text import Text

__all__ = ["Text"]
