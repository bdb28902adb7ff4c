"""Text that is huge or broken costs one line its verdict, and the rest is still checked."""

import pytest

import symbellman as sb

CHAIN = sb.load(sb.example_path("three-state-chain")).with_values(gamma="0.9", p="0.8")


@pytest.mark.parametrize(
    "line",
    [
        "V(s1) = 9^9^9^9",
        "V(s1) = 1e999999999",
        "V(s1) = 2 × 10^99999999",
        "V(s1) = exp(10^9)",
        "V(s1) = " + "(" * 5000 + "1" + ")" * 5000,
        "V(s1) = " + "-" * 5000 + " 1",
        "V(s1) = " + r"\frac{1}{" * 1000 + "2" + "}" * 1000,
        "V(s1) = " + "1 + " * 100_000 + "1",
        "V(s1) = " + "9^9999 * " * 500 + "1",
        "V_999999(s1) = 6.276",
        "V(s1) = 1/(8 - 8)",
        "V(s1) = sqrt(-1)",
    ],
    ids=lambda line: line[:24],
)
def test_a_hostile_line_is_unreadable_and_the_next_is_judged(line):
    report = sb.check(CHAIN, f"{line}\n\nV(s2) = 8\n", "careful")
    assert [each.verdict for each in report.lines] == ["unreadable", "correct"]
    assert max(map(len, str(report).splitlines())) < 200


def test_nothing_is_executed(tmp_path):
    target = tmp_path / "made"
    report = sb.check(CHAIN, f"V(s1) = __import__('os').mkdir('{target}')\n", "careful")
    assert not target.exists()
    assert not any(line.verdict == "correct" for line in report.lines)


def test_control_characters_never_reach_the_terminal():
    assert "\x1b" not in str(sb.check(CHAIN, "V(s1) = 7 \x1b[2J\n", "careful"))


def test_the_column_of_an_unreadable_line_is_that_of_the_text_as_typed():
    text = r"$V(s_1) = -2 + \gamma \left( 8$"
    (line,) = sb.check(CHAIN, text, "careful").lines
    assert (line.verdict, line.columns[0]) == ("unreadable", text.index("( 8") + 1)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_line_endings_and_a_byte_order_mark_change_nothing(ending):
    report = sb.check(CHAIN, "\ufeff" + ending.join(["V(s2) = 8", "V(s1) = 6", ""]), "careful")
    assert [(line.number, line.verdict) for line in report.lines] == [(1, "correct"), (2, "wrong")]


def test_a_table_about_other_states_gets_no_verdict():
    assert not sb.check(CHAIN, "     a1   a2\nV1   -1   8\n").lines


def test_a_maximum_over_actions_is_quoted_with_its_own_index():
    [line] = sb.check(CHAIN, "max_a Q*(s2, a) = 3").as_json()["lines"]
    assert line["reading"] == "max_a Q*(s2, a) = 3"


def test_an_empty_episode_has_no_returns_to_compare():
    mdp = sb.MDP(discount=0.5, terminal=["e"], episodes=[[], [("a", "go", 3, "e")]])
    for text, verdict in (("G_0 = 3", "correct"), ("G_0 = 4", "wrong")):
        assert [line.verdict for line in sb.check(mdp, text).lines] == [verdict]
