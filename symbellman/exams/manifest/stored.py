"""The manifest as a file. It is a released format: add a version, and go on reading the old."""

from __future__ import annotations

import json
from hashlib import sha256
from pathlib import Path
from typing import Any

from symbellman.errors import InputError
from symbellman.files import PathLike, read_text

FILE_NAME = "manifest.json"
FORMAT, VERSION = "symbellman-exam", 1
BY_HAND = "by-hand"

Json = dict[str, Any]


def manifest_text(content: Json) -> str:
    record = {"format": FORMAT, "version": VERSION} | content
    return json.dumps(record | {"digest": _digest(record)}, ensure_ascii=False) + "\n"


def _digest(record: Json) -> str:
    """A key that was damaged, or edited after its proof, would cost students marks."""
    content = {key: entry for key, entry in record.items() if key != "digest"}
    return sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def read_manifest(path: PathLike) -> Json:
    """From its file, or from the folder of the papers."""
    file = Path(path) / FILE_NAME if Path(path).is_dir() else Path(path)
    try:
        data = json.loads(read_text(file))
    except (json.JSONDecodeError, RecursionError):
        data = None
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise InputError(f"{file}: this is no manifest. Name the folder that 'exam' wrote.")
    if data.get("version") != VERSION:
        raise InputError(
            f"{file}: this manifest is of version {data.get('version')}, and this symbellman reads "
            f"version {VERSION}. Mark with the symbellman that wrote the papers, or a later one."
        )
    if data.get("digest") != _digest(data):
        raise InputError(
            f"{file}: this manifest has been changed since it was written. "
            "Make it again in another folder, from the same exam file and seed."
        )
    return data


def fingerprints(manifest: Json) -> dict[str, str]:
    """For each variant's id, a digest of what its paper asks and of the answers that are right."""
    asked = [(column["id"], column["places"]) for column in manifest["columns"]]

    def fingerprint(variant: Json) -> str:
        keys = {c: (key["value"], key.get("choices")) for c, key in variant["answers"].items()}
        return _digest({"asked": asked, "numbers": variant["numbers"], "keys": keys})[:16]

    return {variant["id"]: fingerprint(variant) for variant in manifest["variants"]}
