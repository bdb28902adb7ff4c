"""What a grid's map should say, read from the transitions so that it holds for all of them."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property

from symbellman.derivations.drawing.picture_labels import possible
from symbellman.exact.field import Exact
from symbellman.model.layout import STAY, Cell
from symbellman.model.mdp import MDP
from symbellman.model.records import Layout, Outcome
from symbellman.syntax.tree import ZERO, Expr


def commonest(rewards: Iterable[Expr]) -> Expr:
    return next((reward for reward, _ in Counter(rewards).most_common(1)), ZERO)


def _landings(outcomes: Iterable[Outcome]) -> list[tuple[str, Expr]]:
    return [(outcome.to, outcome.reward) for outcome in outcomes]


class Survey:
    def __init__(self, mdp: MDP, layout: Layout) -> None:
        self.mdp, self.layout = mdp, layout

    def _step(self, state: str, target: str) -> Cell | None:
        """The move from a cell to itself or a neighbour, and None if the target is further."""
        cells = self.layout.cells
        if state not in cells or target not in cells:
            return None
        down, across = (to - at for to, at in zip(cells[target], cells[state], strict=True))
        return (down, across) if max(abs(down), abs(across)) < 2 else None

    @cached_property
    def _moves(self) -> dict[tuple[str, str], list[Outcome]]:
        mdp, cells = self.mdp, self.layout.cells
        offered = ((s, a) for s, actions in mdp.transitions.items() if s in cells for a in actions)
        return {(state, action): possible(mdp, state, action) for state, action in offered}

    @cached_property
    def jumps(self) -> dict[str, Outcome]:
        """Exits and teleports: cells where every action has one and the same outcome."""
        found = {}
        for state in (state for state in self.layout.cells if state in self.mdp.transitions):
            offered = self.mdp.transitions[state]
            first, *others = {o for action in offered for o in self._moves[state, action]}
            leaps = len(offered) > 1 or self._step(state, first.to) is None
            if not others and first.to != state and leaps:
                found[state] = first
        return found

    @cached_property
    def traps(self) -> dict[Cell, Outcome]:
        """Cliffs, each with the outcome that all moves into it share, if there is just one."""
        layout, entrances = self.layout, defaultdict(list)
        filled, inside = set(layout.cells.values()), (range(layout.rows), range(layout.columns))
        for (state, action), outcomes in self._moves.items():
            if action in layout.directions and state not in self.jumps:
                (row, column), (down, across) = layout.cells[state], layout.directions[action]
                row, column = cell = row + down, column + across
                if cell not in filled and row in inside[0] and column in inside[1]:
                    entrances[cell].append(outcomes)
        usual = commonest(o.reward for outcomes in self._moves.values() for o in outcomes)
        # A layout that names no cliffs may still have some: a wall causes no costly leap.
        leaps = {
            (o.to, o.reward)
            for (state, _), outcomes in self._moves.items()
            for o in outcomes
            if o.reward != usual and state not in self.jumps and self._step(state, o.to) is None
        }
        found = {}
        for cell, rows in entrances.items():
            if layout.cliffs:
                falls = [o for o in rows[0] if o.to == layout.cliffs.get(cell)]
            else:
                falls = [o for o in rows[0][:1] if (o.to, o.reward) in leaps]
            falls = [o for o in falls if all((o.to, o.reward) in _landings(row) for row in rows)]
            if len(falls) > 1:
                falls = [o for o in falls if (o.to, o.reward) in leaps]
            if len(falls) == 1:
                found[cell] = falls[0]
        return found

    @cached_property
    def hatched(self) -> dict[Cell, str]:
        """Every cliff and where it leads, even if no move shows what it pays."""
        return dict(self.layout.cliffs) or {cell: fall.to for cell, fall in self.traps.items()}

    def rewards_of_moves(self) -> tuple[dict[str, Expr], list[Expr], list[Expr]]:
        """Cells that pay in their own way on entry, then the rewards of other moves and stays."""
        trapped = set(_landings(self.traps.values()))
        into: dict[str, dict[Exact, Expr]] = defaultdict(dict)
        staying: dict[Exact, Expr] = {}
        for (state, _), outcomes in self._moves.items():
            for target, _, reward in () if state in self.jumps else outcomes:
                if (target, reward) not in trapped:
                    found = staying if target == state else into[target]
                    found.setdefault(self.mdp.value_of(reward), reward)
        single = {s: next(iter(found.values())) for s, found in into.items() if len(found) == 1}
        usual = self.mdp.value_of(commonest(single.values()))
        special = {
            s: r for s, r in single.items() if usual not in into[s] and s in self.layout.cells
        }
        moving = {v: r for s, found in into.items() if s not in special for v, r in found.items()}
        return special, list(moving.values()), list(staying.values())

    def typical_move(self) -> tuple[str, str, dict[Cell, Expr]]:
        """The uncertain move that shows the most of how moves go astray."""
        best: tuple[str, str, dict[Cell, Expr]] = ("", "", {})
        most = (1, False)
        for (state, action), outcomes in self._moves.items():
            steps = {self._step(state, o.to): o.probability for o in outcomes}
            clear = None not in steps and len(steps) == len(outcomes)
            if clear and (merit := (len(steps), STAY not in steps)) > most and len(steps) > 1:
                chances = {step: p for step, p in steps.items() if step}
                best, most = (state, action, chances), merit
        return best
