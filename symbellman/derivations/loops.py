"""Discount 1: the loops that are never left, and what they do to the totals."""

from __future__ import annotations

from symbellman.bellman.chains import Loop
from symbellman.bellman.control import Optimum
from symbellman.bellman.evaluation import Evaluation, evaluate
from symbellman.bellman.ways import end_components
from symbellman.derivations.abridging import LISTED
from symbellman.derivations.solved import Solved
from symbellman.derivations.working import labels
from symbellman.exact.extended import Divergent, endless_states
from symbellman.render.blocks import Block, Display, Sentence, paragraph, say


def _loops(solved: Solved) -> tuple[Loop, ...]:
    return solved.solution.loops if isinstance(solved.solution, Evaluation) else ()


def loop_sentences(solved: Solved) -> list[Sentence]:
    """A sentence that names each loop and says what it is worth."""
    return [
        say(
            "loops.loop",
            states=labels(loop.states[:LISTED]),
            more=max(len(loop.states) - LISTED, 0),
            worth=loop.worth.name if isinstance(loop.worth, Divergent) else "ZERO",
            costs=solved.work.mdp.objective == "min",
            proof=solved.value(loop.states[0]),
        )
        for loop in _loops(solved)[:LISTED]
    ]


def settled_states(solved: Solved) -> list[str]:
    """The states whose totals the loops decide, with no equation to solve."""
    looping = {state for loop in _loops(solved) for state in loop.states}
    return [s for s, value in solved.values.items() if isinstance(value, Divergent) or s in looping]


def loop_blocks(solved: Solved) -> list[Block]:
    if solved.work.mdp.dynamics.discount != 1:
        return []
    settled = settled_states(solved)
    if not settled:
        return [paragraph(say("loops.always_ends", proof=solved.value(solved.work.mdp.states[0])))]
    endless = bool(endless_states(solved.values))
    return [
        paragraph(
            say("loops.lead"), *loop_sentences(solved), say("loops.reached", endless=endless)
        ),
        Display([solved.value(state) for state in settled[: 2 * LISTED]]),
    ]


def optimum_loop_sentences(solved: Solved) -> list[Sentence]:
    """At discount 1, the loops that the optimal policy never leaves."""
    optimum = solved.solution
    if not isinstance(optimum, Optimum) or optimum.mdp.dynamics.discount != 1:
        return []
    following = evaluate(optimum.mdp, optimum.policy)
    named = loop_sentences(Solved.of(following, solved.work.options))
    return [say("loops.optimal_policy"), *named] if named else []


def ties_matter(optimum: Optimum) -> bool:
    """Whether some choice among the tied actions could fail to earn the optimal values."""
    dynamics, best = optimum.mdp.dynamics, optimum.optimal_actions
    if dynamics.discount != 1 or optimum.mdp.horizon is not None:
        return False
    endless = Divergent.PLUS if dynamics.sense > 0 else Divergent.MINUS
    if any(len(best[state]) > 1 and optimum.exact[state] is endless for state in best):
        return True
    finite = [state for state in best if not isinstance(optimum.exact[state], Divergent)]
    tied = {
        state: {action: dynamics.moves[state][action] for action in best[state]} for state in finite
    }
    return any(optimum.exact[state] for loop in end_components(tied) for state in loop)
