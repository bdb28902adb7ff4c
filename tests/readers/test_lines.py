"""A refusal gives the line of the row at fault, and the cause."""

import pytest

import symbellman as sb

GRID = "discount: 0.9\ngrid:\n  map: |\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GRID + "    ...\n    ...\n    .?.\n", r":6: .*'\?' in row 3"),
        (GRID + "\n    ...\n    ..\n", ":6: .*row 2 has 2 cells"),
        (GRID + "    ..\n    ..\npolicies:\n  p: |\n    >>\n    >x\n", ":9: .*'x' in row 2"),
        ("discount: 1\nmatrices:\n  R: 0\n  P: |\n    1 0\n\n    .5 .4\n", ":7: .*sum to 0.9"),
        ("equations: |\n  x = 0.5y\n\n  # next\n  y = 2x\n", ":5: .*sum to 2"),
        ("```yaml\ndiscount: 1\n```\n", ":1: .*Remove the lines of ```"),
        ("title: t\ndiscount:\u00a01\nhorizon: 2\n", ":2: .*no-break space"),
    ],
)
def test_refusal(text, message):
    with pytest.raises(sb.InputError, match=message):
        sb.loads(text)


def test_json_says_what_it_does_not_allow():
    with pytest.raises(sb.InputError, match=r"m\.json:2: .*no comments"):
        sb.loads('{"discount": 1\n// a remark\n}', name="m.json")
