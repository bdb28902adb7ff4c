"""A scene as SVG that stands alone: no style sheet, script, link, id or foreign object."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape

from symbellman.render.figures.lettering import Lettering
from symbellman.render.figures.scene import (
    BLACK,
    WHITE,
    Area,
    Box,
    Colour,
    Line,
    Scene,
    Shape,
    Stroke,
    Text,
    Tile,
    short,
)

_FONTS = (
    "'New Computer Modern', 'Latin Modern Roman', 'Times New Roman', Times, 'Liberation Serif', "
    "serif"
)
_ANCHORS = {0: "start", 0.5: "middle", 1: "end"}


def svg(scene: Scene, frame: Box, letter: Lettering) -> str:
    view = " ".join(map(short, (frame.left, frame.top, frame.width, frame.height)))
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" width="{short(frame.width)}pt" '
        f'height="{short(frame.height)}pt" viewBox="{view}" font-family="{_FONTS}" '
        'stroke-linejoin="round">'
    )
    # The white ground keeps black lines visible on a dark page.
    shapes = [_shape(shape, letter) for shape in (Tile(frame, WHITE, None), *scene)]
    return "\n".join([opening, *shapes, "</svg>"])


def _colour(colour: Colour | None) -> str:
    return "none" if colour is None else "#" + bytes(colour).hex()


def _paint(fill: Colour | None, stroke: Stroke | None) -> str:
    paint = f'fill="{_colour(fill)}"'
    if stroke:
        paint += f' stroke="{_colour(stroke.colour)}" stroke-width="{short(stroke.width)}"'
        if stroke.dashes:
            paint += f' stroke-dasharray="{" ".join(map(short, stroke.dashes))}"'
    return paint


def _path(points: Sequence[complex], command: str = "L") -> str:
    first, *rest = (f"{short(point.real)} {short(point.imag)}" for point in points)
    return f"M{first}{command}{' '.join(rest)}"


def _shape(shape: Shape, letter: Lettering) -> str:
    match shape:
        case Line(points, stroke, curved):
            return f'<path d="{_path(points, "C" if curved else "L")}" {_paint(None, stroke)}/>'
        case Area(rings, fill, stroke):
            outline = "".join(_path(ring) + "Z" for ring in rings)
            rule = ' fill-rule="evenodd"' if len(rings) > 1 else ""
            return f'<path d="{outline}" {_paint(fill, stroke)}{rule}/>'
        case Tile(box, fill, stroke, radius):
            corner = f' rx="{short(radius)}"' if radius else ""
            return (
                f'<rect x="{short(box.left)}" y="{short(box.top)}" width="{short(box.width)}" '
                f'height="{short(box.height)}"{corner} {_paint(fill, stroke)}/>'
            )
    return _text(shape, letter)


def _text(text: Text, letter: Lettering) -> str:
    size, level, parts = text.words.size, 0.0, []
    for content, colour in text.words.runs:
        for span in letter.spans(content):
            style = ' font-style="italic"' if span.italic else ""
            style += f' font-size="{short(size * span.scale)}"' if span.scale != 1 else ""
            style += f' dy="{short(size * (span.drop - level))}"' if span.drop != level else ""
            style += f' fill="{_colour(colour)}"' if colour != BLACK else ""
            level, safe = span.drop, escape(span.text)
            parts.append(f"<tspan{style}>{safe}</tspan>" if style else safe)
    return (
        f'<text x="{short(text.baseline.real)}" y="{short(text.baseline.imag)}" '
        f'font-size="{short(size)}" text-anchor="{_ANCHORS[text.align]}">{"".join(parts)}</text>'
    )
