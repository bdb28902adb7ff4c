import pytest

from symbellman.errors import InputError
from symbellman.exact.evaluation import value_of
from symbellman.exact.field import Rational
from symbellman.syntax.grammar import FAR_SLASH, NEAR_SLASH, parse, parse_tokens
from symbellman.syntax.tokens import tokenize


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("0.5[10] + 0.5[2]", Rational(6)),
        ("-2^2", Rational(-4)),
        ("2^-1 * -4 - -1", Rational(-1)),
        ("8/4/2", Rational(1)),
        ("2^3^2", Rational(512)),
        ("40% × 10⁻¹", Rational(1, 25)),
        (r"\frac{1}{2}(3 − 1)", Rational(1)),
        ("1/2(4)", Rational(2)),
        ("max{1, 7/2}", Rational(7, 2)),
    ],
)
def test_values(text, value):
    assert value_of(parse(text)) == value


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("2(3 + 4", "never closed at column 2"),
        ("2 3", "no sign between them at column 3"),
        ("1/(2 + 1)(4)", "one factor or by both"),
        ("1 +", "stops too soon"),
        ("1 + * 2", r"'\*' is out of place at column 5"),
        (r"\frac 1{2}", "this value is out of place at column 7"),
        ("-" * 5000 + "1", "levels of nesting"),
        ("/".join("2" * 100), "levels of nesting"),
        ("(" * 70 + "1" + ")" * 70, "levels of nesting"),
        ("(" * 200 + "1" + ")" * 200, "levels of nesting"),
    ],
    ids=lambda text: text[:20],
)
def test_faults_are_placed(text, message):
    with pytest.raises(InputError, match=message):
        parse(text)


@pytest.mark.parametrize(("slash", "value"), [(NEAR_SLASH, 16), (FAR_SLASH, 1)])
def test_a_caller_may_settle_how_far_a_slash_reaches(slash, value):
    tokens = [t._replace(value=slash) if t.kind == "SLASH" else t for t in tokenize("12/(2+1)(4)")]
    assert value_of(parse_tokens(tokens)) == value
