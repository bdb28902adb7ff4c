"""Time each feature as a whole command and from Python, at lesson size and at ten times that."""

import json
import os
import time
from pathlib import Path

import symbellman as sb
from benchmarks.runs import duration, print_head, print_row, run
from benchmarks.workloads import workload

SIDES = (5, 16)
"""Slippery grids of about 25 and 250 states."""


def _derive(ending, policy="pi"):
    arguments = ["derive", *(["--policy", policy] if policy else []), "-o", f"OUT.{ending}"]
    return arguments, lambda mdp, out: sb.derive(mdp, policy).save(f"{out}.{ending}")


def _learn(mdp, _out):
    episodes = sb.sample_episodes(mdp, 10)
    return sb.derive_learning(sb.learn(mdp, "q-learning", alpha="0.5", episodes=episodes)).render()


# Each is the command's arguments after the model, and the same job on a loaded model.
NUMERIC = {
    "load and save": (
        ["convert", "-o", "OUT.yaml"],
        lambda mdp, _: sb.loads(sb.to_yaml(mdp)),
    ),
    "solve, optimum": (["solve"], lambda mdp, _: sb.answers(sb.optimize(mdp)).render()),
    "derive to .tex, optimum": _derive("tex", None),
    **{f"derive to .{end}": _derive(end) for end in ("tex", "md", "html", "docx", "txt", "pdf")},
    "iterate, 50 sweeps": (
        ["iterate", "--sweeps", "50"],
        lambda mdp, _: sb.iterate(mdp, sweeps=50).document().render(),
    ),
    "bounds": (
        ["bounds", "--tolerance", "0.01"],
        lambda mdp, _: sb.bounds(mdp, tolerance="0.01").document().render(),
    ),
    "learn, 10 episodes": (
        ["learn", "--method", "q-learning", "--alpha", "0.5", "--sample", "10"],
        _learn,
    ),
}
SYMBOLIC = {
    "solve in γ": (
        ["solve", "--policy", "pi"],
        lambda mdp, _: sb.answers(sb.evaluate(mdp, "pi")).render(),
    ),
    "solve in γ, to JSON or SymPy": (
        ["solve", "--policy", "pi", "--json"],
        lambda mdp, _: dict(sb.evaluate(mdp, "pi").values),
    ),
    "derive in γ to .tex": _derive("tex"),
}


def _seconds(function, *arguments):
    """With that of the programs it starts, such as TeX."""

    def used():
        return time.process_time() + sum(os.times()[2:4])

    start = used()
    function(*arguments)
    return used() - start


def _command(*arguments, repeats=1):
    runs = [run(*arguments, keep_output=False) for _ in range(repeats)]
    if runs[0].status:
        raise RuntimeError(f"{arguments} failed: {runs[0].errors}")
    return duration(min(each.seconds for each in runs))


def _written(folder, name, model):
    path = Path(folder, f"{name}.json")
    path.write_text(json.dumps(model))
    return path


def _at_two_sizes(folder, seed):
    out = Path(folder, "out")
    print_head("Job", "Command, 25 states", "Python", "Command, 250 states", "Python")
    for family, jobs in (("grid-number", NUMERIC), ("grid-gamma", SYMBOLIC)):
        paths = [_written(folder, side, workload(family, side, seed)) for side in SIDES]
        for name, ((verb, *options), function) in jobs.items():
            options = [option.replace("OUT", str(out)) for option in options]
            function(sb.load(paths[0]), out)  # Imports and templates are paid for once.
            cells = [
                cell
                for path, repeats in zip(paths, (3, 1), strict=True)
                for cell in (
                    _command("symbellman", verb, path, *options, repeats=repeats),
                    duration(_seconds(function, sb.load(path), out)),
                )
            ]
            print_row(name, *cells)


def _checks_and_exams(folder, seed):
    """Each needs a second file. A part of an exam may ask for at most 300 answers."""
    print_head("Job", "States", "Command", "Python")
    work = Path(folder, "work.txt")
    sb.check("1 + 1 = 2")  # Imports and templates are paid for once.
    sb.write_exam(sb.example_path("midterm"), Path(folder, "first"))
    for side in SIDES:
        mdp = sb.load(path := _written(folder, side, workload("grid-number", side, seed)))
        work.write_text(sb.answers(sb.evaluate(mdp, "pi")).render(), encoding="utf-8")
        command = _command("symbellman", "check", path, work, "--policy", "pi")
        python = _seconds(lambda model: sb.check(model, work, "pi").as_json(), mdp)
        print_row("check, every state's value", len(mdp.transitions), command, duration(python))
    for side in (5, 12):
        model = workload("grid-number", side, seed)
        question = {"model": _written(folder, side, model).name, "show": "nothing", "story": "."}
        question |= {"parts": [{"ask": "sweeps", "sweeps": 2, "marks": 4}]}
        spec = {"title": "Sweeps", "require": {"clear_rounding": "no"}, "questions": [question]}
        path = _written(folder, "exam", spec)
        command = _command("symbellman", "exam", path, "-o", Path(folder, f"command-{side}"))
        python = _seconds(sb.write_exam, sb.load_exam(path), Path(folder, f"python-{side}"))
        print_row("exam, two sweeps", len(model["transitions"]), command, duration(python))


def features(folder, seed):
    _at_two_sizes(folder, seed)
    _checks_and_exams(folder, seed)
    chain, out = sb.example_path("three-state-chain"), Path(folder, "out.tex")
    grids = {n: _written(folder, n, workload("grid-gamma", n, seed)) for n in (5, 11, 16)}
    slow = _written(folder, "slow", workload("sparse-number", 25, seed) | {"discount": "0.99"})
    print_head("Whole command", "Time")
    print_row(
        "`import sympy`, for scale", _command("timeit", "-n1", "-r1", "import sympy", repeats=5)
    )
    jobs = {
        "solve, three-state chain": ["solve", chain],
        "derive to .tex, three-state chain": ["derive", chain, "-o", out],
        "iterate to 1e-9, 25 states, γ = 0.99": ["iterate", slow, "--until", "1e-9"],
        "regions, 4×3 world": ["regions", sb.example_path("four-by-three"), "--over", "r"],
        "solve in γ, 25 states, optimum by cases": ["solve", grids[5]],
        **{
            f"derive in γ, 25 states, horizon {n}": ["derive", grids[5], "--horizon", str(n)]
            for n in (5, 10)
        },
        **{f"regions, grid-gamma {n}": ["regions", p, "--over", "gamma"] for n, p in grids.items()},
    }
    for name, arguments in jobs.items():
        print_row(name, _command("symbellman", *arguments, repeats=5 if chain in arguments else 1))
    exam = ["exam", sb.example_path("midterm"), "--variants", "300", "--seed", str(seed)]
    start = time.perf_counter()
    used = _command("symbellman", *exam, "-o", Path(folder, "exam"))
    elapsed = duration(time.perf_counter() - start)
    print_row("exam, 300 variants with keys", f"{used} on all cores, {elapsed} by the clock")

    small = sb.load(grids[5])
    python = _seconds(lambda: sb.derive_regions(sb.regions(small, "gamma")).render())
    print_row("regions, grid-gamma 5, in Python", duration(python))

    def big_grid():
        rows = ["." * 100] * 99 + ["." * 99 + "G"]
        sb.from_grid(rows, cells={"G": "terminal"}, slip="p", step_reward=-1, discount="gamma")

    print_row("a 100×100 map into a model, in Python", duration(_seconds(big_grid)))
    return True
