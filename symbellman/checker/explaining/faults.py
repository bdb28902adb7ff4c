"""The finding for a wrong link: how it was read, why it is wrong, and what it should be."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from symbellman.checker.explaining.corrections import corrected, shown
from symbellman.checker.explaining.diagnosis import diagnose
from symbellman.checker.judging.chains import Link, Outcome
from symbellman.checker.judging.links import Match, Work, own_names
from symbellman.checker.reading.readings import Reading
from symbellman.checker.references import LEARNED, Ref, is_whole, printable, refs_in
from symbellman.checker.verdicts import WRONG, Finding
from symbellman.exact.decimals import fixed
from symbellman.exact.field import Exact, Rational
from symbellman.model.mdp import MDP
from symbellman.render.blocks import Sentence, say
from symbellman.steps.forms import Array
from symbellman.syntax.tree import Chain, Expr, Name, rewrite, walk

_QUOTED_NODES = 300


def _quoted(claim: Chain | None, symbols: dict[str | None, str | None]) -> Chain | None:
    """`symbols` gives each policy the symbol that the writer typed."""

    def as_typed(node: Expr) -> Expr | None:
        if not isinstance(node, Ref):
            return None
        names = () if is_whole(node) or node.letter == "G" else node.names
        sweep = None if node.whose == LEARNED else node.sweep
        return replace(node, names=names, whose=symbols.get(node.whose), sweep=sweep)

    if claim is None or len(list(walk(claim))) > _QUOTED_NODES:
        return None
    written = printable(rewrite(claim, as_typed))
    return written if isinstance(written, Chain) else None


def written_point(mdp: MDP, values: Iterable[tuple[str, Exact]]) -> list[tuple[Expr, Expr]]:
    return [
        (Name(name), fixed(x, 4) if isinstance(x, Rational) else mdp.style(x)) for name, x in values
    ]


def _reason(work: Work, seen: MDP | None, match: Match) -> Sentence:
    """It quotes the two sides' values, if each is one number."""
    if match.fails_at and seen:
        return say("check.fails_near", values=written_point(seen, match.fails_at.items()))
    settled = all(map(work.beliefs.givens.is_settled, own_names(match.left, match.right)))
    arrays = any(isinstance(value, Array) for value in match.values)
    if arrays or not settled or (seen and seen.free_parameters):
        return say("check.false_link")
    left, right = (shown(value, 4)[1] for value in match.values)
    return say("check.false_link", left=left, right=right)


def explained(outcome: Outcome, link: Link, typed: Reading, seen: MDP | None) -> Finding:
    """`seen` is the model as the writer sees it, with any free parameters still free."""
    work, term = outcome.work, link.terms[1]
    if link.part:
        link = link._replace(match=link.part, anchor=link.part.left)
    symbols = {
        now.whose: before.whose
        for one, other in zip(outcome.reading.terms[::-1], typed.terms[::-1], strict=True)
        if one.expr and other.expr
        for now, before in zip(refs_in(one.expr)[:1], refs_in(other.expr), strict=False)
    }
    claim = Chain((link.match.left.expr, link.match.right.expr), (link.relation,))
    return Finding(
        WRONG,
        term.start,
        term.end,
        _reason(work, seen, link.match),
        *(((), False) if link.match.fails_at else diagnose(work, link)),
        reading=_quoted(claim, symbols),
        corrected=_quoted(corrected(work, seen, link), symbols),
    )
