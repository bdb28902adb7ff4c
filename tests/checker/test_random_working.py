"""Random models, worked with fractions apart from the solver, and typed in random styles."""

import random
from fractions import Fraction

import pytest

import symbellman as sb

NAMES = (["s1", "s2", "s3"], ["A", "B", "C"], ["cool", "warm", "hot"])
VALUES = ("V_{k}({s})", "v{k}({s})", "U_{{{k}}}[{s}]", r"V_{{{k}}}\left(\text{{{s}}}\right)")
TIMES = ("*", " * ", " × ", "·", r" \cdot ", r" \times ", " x ")
FRAMES = ("{}", "- {}", "${}$", r"\[ {} \]", "Next I get {}, as expected.", "**{}**", "{} (done)")
INJECTED = (
    "no-discount",
    "reward-not-weighted",
    "reward-omitted",
    "wrong-successor",
    "no-expectation",
    "discount-misplaced",
    "sign",
    "arithmetic",
)


class Student:
    """Sweeps a random reward process by hand, rounding as it goes."""

    def __init__(self, seed):
        pick = self.pick = random.Random(seed)
        self.states, self.discount = pick.choice(NAMES), Fraction(pick.choice((7, 8, 9)), 10)
        self.rows = {}
        for state in self.states:
            chance = Fraction(pick.choice((1, 2, 3, 4)), 10)
            rewards = pick.sample((-9, -7, -4, 3, 5, 6, 8, 12), 2)
            ends = pick.sample(self.states, 2)
            self.rows[state] = list(zip(ends, (1 - chance, chance), rewards, strict=True))
        self.value, self.times = pick.choice(VALUES), pick.choice(TIMES)
        self.frame, self.minus = pick.choice(FRAMES), pick.choice("-−")
        self.point, self.places = pick.choice(".,"), pick.choice((2, 3, 4))

    def model(self):
        moves = {
            state: {"go": [{"to": to, "p": float(p), "reward": r} for to, p, r in row]}
            for state, row in self.rows.items()
        }
        return sb.MDP(moves, discount=float(self.discount))

    def number(self, value):
        digits = f"{float(abs(value)):.{self.places}f}".rstrip("0").rstrip(".")
        digits = digits.replace(".", self.point)
        return f"({self.minus}{digits})" if value < 0 else digits

    def backup(self, state, values, mistake):
        """The text of a backup, and its value."""
        show, times, row = self.number, self.times, self.rows[state]
        discount = 1 if mistake == "no-discount" else self.discount
        if mistake == "no-expectation":
            row = [(row[0][0], 1, row[0][2])]
        outside = row[0][2] if mistake == "reward-not-weighted" else 0
        texts, total = [show(outside)] * bool(outside), outside
        for to, chance, reward in row:
            ahead = values[state if mistake == "wrong-successor" else to]
            reward = {"reward-omitted": 0, "sign": -reward}.get(mistake, reward) * (not outside)
            inner = f"{show(discount)}{times}" * (discount != 1) + show(ahead)
            inner = f"{show(reward)} + {inner}" if reward else inner
            worth = reward + discount * ahead
            if mistake == "discount-misplaced":
                inner = f"{show(discount)}{times}({show(reward)} + {show(ahead)})"
                worth = discount * (reward + ahead)
            texts.append(f"{show(chance)}{times}[{inner}]")
            total += chance * worth
        return " + ".join(texts), total

    def work(self, mistake=None):
        """The lines, and the number of the one with the mistake if that shows in its digits."""
        values, lines, faulty = dict.fromkeys(self.states, 0), [], None
        place, unit = (self.pick.choice((2, 3)), self.pick.choice(self.states)), 10**self.places
        for sweep in range(1, 5):
            old = dict(values)
            for state in self.states:
                made = mistake if (sweep, state) == place else None
                text, total = self.backup(state, old, made)
                values[state] = Fraction(round(total * unit), unit)
                if made == "arithmetic":
                    values[state] += Fraction(9, 10)
                error = abs(values[state] - self.backup(state, old, None)[1])
                if made and error > Fraction(6, 10):
                    faulty = len(lines) + 1
                head = self.value.format(k=sweep, s=state)
                result = self.number(values[state]).strip("()")
                lines.append(self.frame.format(f"{head} = {text} = {result}"))
        return "\n".join(lines), faulty


@pytest.mark.parametrize("block", range(4))
def test_no_right_line_is_called_wrong(block):
    for seed in range(25 * block, 25 * block + 25):
        student = Student(seed)
        text, _ = student.work()
        report = sb.check(student.model(), text)
        assert [line.verdict for line in report.every_line] == ["correct"] * 12, str(report)


@pytest.mark.parametrize("mistake", INJECTED)
def test_a_visible_mistake_is_blamed_on_its_line_alone_and_named(mistake):
    tried = 0
    for seed in range(20):
        student = Student(f"{mistake}{seed}")
        text, faulty = student.work(mistake)
        if faulty:
            tried += 1
            report = sb.check(student.model(), text)
            assert [line.number for line in report.faults] == [faulty], str(report)
            assert mistake in report.faults[0].mistakes[:3], str(report)
    assert tried >= 5
