"""Time `check` on a page, on ever longer working, and on a class's submissions."""

import json
import random
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.runs import duration, print_head, print_row, run

DISCOUNT, SWEEPS = 0.9, 4
ROWS = {
    "s1": [("s2", 0.8, -1), ("s1", 0.2, 3)],
    "s2": [("s3", 0.6, 9), ("s1", 0.4, -2)],
    "s3": [("s3", 0.7, 2), ("s2", 0.3, 5)],
}
_BLOCK = SWEEPS * len(ROWS)


def working(lines, pick):
    """Sweeps worked to three places, in which one line in twenty leaves the discount out."""
    found = []
    while len(found) < lines:
        values = dict.fromkeys(ROWS, 0)
        for sweep in range(1, SWEEPS + 1):
            old = dict(values)
            for state, row in ROWS.items():
                discount = 1 if pick.random() < 0.05 else DISCOUNT
                terms = " + ".join(f"{p}({r} + {discount} × {old[to]})" for to, p, r in row)
                values[state] = round(sum(p * (r + discount * old[to]) for to, p, r in row), 3)
                found.append(f"V_{sweep}({state}) = {terms} = {values[state]}\n")
    return "".join(found)


def checking(folder, seed):
    """Print the table, and say whether every run gave verdicts."""
    pick, model, submissions = random.Random(seed), Path(folder, "rows.json"), Path(folder, "class")
    moves = {
        state: {"go": [{"to": to, "p": p, "reward": r} for to, p, r in row]}
        for state, row in ROWS.items()
    }
    model.write_text(json.dumps({"discount": DISCOUNT, "transitions": moves}))
    submissions.mkdir()
    for index in range(300):
        (submissions / f"{index}.txt").write_text(working(2 * _BLOCK, pick), encoding="utf-8")
    jobs = {f"300 submissions of {2 * _BLOCK} lines": submissions}
    for lines in (4 * _BLOCK, 40 * _BLOCK, 400 * _BLOCK):
        jobs[f"{lines:,} lines"] = path = Path(folder, f"{lines}.txt")
        path.write_text(working(lines, pick), encoding="utf-8")
    print_head("Working", "Whole command")
    runs = {name: run("symbellman", "check", model, path) for name, path in jobs.items()}
    for name, done in runs.items():
        print_row(name, duration(done.seconds))
    return all(done.status in (0, 1) and done.output for done in runs.values())


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        raise SystemExit(not checking(scratch, 1))
