"""SVG into PNG or PDF. Typst does it, because it brings its own fonts."""

from __future__ import annotations

from typing import Any

from symbellman.errors import InputError

_PAGE = (
    b"#set page(width: auto, height: auto, margin: 0pt)\n"
    b"#set document(date: none)\n"
    b'#image(bytes(sys.inputs.figure), format: "svg")'
)


def _converted(svg: str, format: Any, dpi: float | None = None) -> bytes:
    try:
        import typst
    except ImportError:
        raise InputError(
            f"a figure as {format.upper()} needs the extra 'publish'. In a clone of symbellman, "
            'run: pip install ".[publish]". An .svg or .tex file needs no extra.'
        ) from None
    # Typst's own fonts cover these scripts, and give the same bytes on every machine.
    covered = all(c < "\u0530" or "\u2000" <= c < "\u2300" for c in svg)
    made = typst.compile(
        _PAGE, format=format, ppi=dpi, sys_inputs={"figure": svg}, ignore_system_fonts=covered
    )
    assert isinstance(made, bytes)
    return made


def png(svg: str, dpi: float = 200) -> bytes:
    return _converted(svg, "png", dpi)


def pdf(svg: str) -> bytes:
    return _converted(svg, "pdf")
