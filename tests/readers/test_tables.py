from fractions import Fraction

import pytest
from click.testing import CliRunner

import symbellman as sb
from symbellman.cli import main
from symbellman.readers.spreadsheet import Sheet

HEADER = "state,action,next state,probability,reward\n"
CLEAN = HEADER + "low,wait,low,1,1.5\nlow,search,low,0.125,1200\nlow,search,flat,0.875,-3\n"
SEARCH = [{"to": "low", "p": "1/8", "reward": 1200}, {"to": "flat", "p": "7/8", "reward": -3}]
EXPECTED = sb.MDP(
    {"low": {"wait": {"to": "low", "reward": 1.5}, "search": SEARCH}},
    discount="gamma",
    terminal=["flat"],
)


@pytest.fixture
def load(tmp_path):
    def read(text, **keys):
        (tmp_path / "moves.csv").write_bytes(text.encode())
        return sb.from_table(tmp_path / "moves.csv", **keys)

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace(",", ";").replace(".", ","),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "\ufeffA robot, second draft,,,\r\n,,,,\r\n" + CLEAN.replace("\n", "\r\n\r\n"),
        CLEAN.replace("1200", '"$1,200"').replace("0.125", "12.5%"),
        CLEAN + "flat\n" + HEADER + "Source: a textbook\n",
        "Reward (€);Prob. (%);To;Remark;Decision;From\n"
        "1,5;100;low;;wait;low\n1.200,00;12,5;low;a, b;search;low\n-3;87,5;flat;;search;low\n",
        "s,a,s',p,r\nlow,wait,low,,1.5\n,search,low,1/8,1200\n,,flat,7/8,-3\n",
    ],
)
def test_every_way_of_saving_gives_the_same_model(load, text):
    assert load(text) == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "csv:1: no header row"),
        (HEADER, "no rows below its header"),
        ("state,action,p,reward\ns,a,1,1", "csv:1: the column 'next state' is missing"),
        ("state,to,p,rewrd\ns,s,1,1", "one column 'reward'"),
        ("state,from,to,r\ns,s,s,1", "both mean 'state'"),
        (HEADER + "s,a,s,0,5,1", "csv:2: this row has 6 cells"),
        (HEADER + 's,a,s,1,"1', "csv:2: .*quotation marks"),
        (HEADER + "\ns,a,s,0.33,0\ns,a,t,0.33,0\ns,a,u,0.33,0", "csv:3: .*Write each as 1/3"),
        (HEADER + "s,a,s,3-Jan,0", "csv:2: '3-Jan' is a date"),
        (HEADER + "s,a,s,1,N/A", "is not a number"),
        (HEADER + "s,a,s,1,(5)", "may mean a loss"),
        (HEADER + 's,a,s,1,"1,234"', "could mean 1.234 or 1234"),
        ("s;to;p;r\ns;s;0,5;1.234\ns;t;0,5;0", "could mean 1.234 or 1234"),
        (HEADER + "s,a,s,0.5,4\n,,t,0.5,", "csv:3: the reward is empty"),
        (HEADER + "s,a,s,1,5 EUR", "Remove 'EUR'"),
        (HEADER + "s,a,s,1,-inf", "csv:2: .*finite number"),
        (HEADER + "s,a,,1,4", "the next state is missing"),
        (HEADER + "Study,a,Study,1,0\nStudy,b,Stduy,1,0", "csv:3: .*Did you mean 'Study'"),
        (HEADER + "s,a,end,1,0\ns,b,out,1,0\nend", "csv:3: .*unknown state 'out'"),
        (HEADER + "s,a,s,1,2 +", "csv:2: state 's', action 'a': cannot use '2 \\+'"),
    ],
)
def test_refusals(load, text, message):
    with pytest.raises(sb.InputError, match=message):
        load(text)


def test_saved_thirds_are_read_as_thirds_and_the_user_is_told(load):
    mdp = load(HEADER + "s,a,s,0.333333333,1\ns,a,end,0.666666667,1\n", discount=1)
    assert sb.optimize(mdp).values["s"] == Fraction(3, 2)
    assert "0.333333333 as 1/3" in " ".join(mdp.notes)


def test_numbered_next_states_are_not_taken_for_misspellings(load):
    mdp = load("s,to,p,r\n1,-1,0.5,0\n1,10,0.5,0\ns100,t100,1,0\n")
    assert list(mdp.terminal) == ["-1", "10", "t100"]


def test_a_done_column_ends_the_episode(load):
    mdp = load("state,next,reward,done\na,b,1,FALSE\nb,a,2,TRUE\nc,a,0,FALSE\n", discount=1)
    assert [sb.optimize(mdp).values[state] for state in "abc"] == [3, 2, 3]


def test_the_example_of_costs_has_the_value_worked_by_hand():
    # A = 1/2 + 0.9(A/4 + 3B/4) and B = 1 + 0.9(3A/4 + B/4).
    values = sb.optimize(sb.load(sb.example_path("two-controls"))).values
    assert (values["A"], values["B"]) == (Fraction(425, 58), Fraction(445, 58))


def test_commands_take_a_table_and_a_file_that_names_one(tmp_path):
    (tmp_path / "moves.csv").write_text(CLEAN)
    result = CliRunner().invoke(main, ["convert", str(tmp_path / "moves.csv"), "--set", "γ=0.5"])
    assert sb.loads(result.stdout) == EXPECTED.with_values(gamma=0.5)
    assert "Note: Taken as terminal" in result.stderr
    (tmp_path / "model.yaml").write_text("table: moves.csv\ndiscount: gamma\nterminal: [flat]")
    assert sb.load(tmp_path / "model.yaml") == EXPECTED


def test_text_from_nowhere_opens_no_file():
    with pytest.raises(sb.InputError, match="file of its own"):
        sb.loads("table: moves.csv")


def test_rows_keep_their_lines_without_a_header():
    sheet = Sheet('s1;0,5\n\n"two\nlines";1,25;;\ns3;2')
    assert [(row.line, len(row.cells)) for row in sheet.rows] == [(1, 2), (3, 2), (5, 2)]
    assert [sheet.number(cells[1], line) for line, cells in sheet.rows] == ["0.5", "1.25", "2"]


@pytest.mark.parametrize("slip", ["LOW", "low.", "ｌｏｗ"])
def test_a_state_misspelt_in_one_row_is_refused(load, slip):
    with pytest.raises(sb.InputError, match=r"csv:2: .*Did you mean 'low'"):
        load(CLEAN.replace("low,wait", f"{slip},wait"))


def test_states_may_differ_only_in_case(load):
    assert load("s,to,r\nAa,AA,0\nAA,AA,1\n").states == ("Aa", "AA")
