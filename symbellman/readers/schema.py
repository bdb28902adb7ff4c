"""The JSON Schema of the model file, for completion in editors."""

from __future__ import annotations

from pathlib import Path

from symbellman.files import read_text


def schema_text() -> str:
    return read_text(Path(__file__).with_name("model.schema.json"))
