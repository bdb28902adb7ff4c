"""Parts about exact values: those of states, those of actions, and their closed forms."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar

from symbellman.bellman.control import Optimum
from symbellman.bellman.written import best_of
from symbellman.checker.drafts import right_backup
from symbellman.checker.mistakes import mistaken_backups
from symbellman.derivations.action_values import q_step
from symbellman.derivations.by_hand import ByHand
from symbellman.derivations.equations import system_blocks, typical_states
from symbellman.derivations.horizon import stage_sections
from symbellman.derivations.loops import loop_blocks, settled_states
from symbellman.derivations.optimum import iteration_sections
from symbellman.derivations.policy_values import hand_working
from symbellman.derivations.solved import Solved
from symbellman.derivations.value_tables import value_blocks
from symbellman.errors import InputError, excerpt, suggestion
from symbellman.exact.field import ONE, Exact, parameters_of
from symbellman.exact.graphs import reaching, sources_of
from symbellman.exams.blanks import Blank, Form, Route, UnfairError, Wrong
from symbellman.exams.kinds.phrases import opening, quantities
from symbellman.exams.kinds.task import (
    Earlier,
    Task,
    blank_for,
    lookahead,
    require_endless,
    slips_in,
)
from symbellman.exams.setting import Setting, finite, freed
from symbellman.exams.spec import Part
from symbellman.model.dynamics import Move
from symbellman.model.mdp import MDP, PolicyLike
from symbellman.render.blocks import Block, Display, Inline, Section, paragraph, say
from symbellman.syntax.notation import ACTION, STATE
from symbellman.syntax.tree import ZERO, Expr, Group, Name, Quantity

_WORKED_STAGES, _WORKED_STATES = 3, 4


class Solving(Task):
    """A part that starts from the exact values of its setting."""

    @cached_property
    def solved(self) -> Solved:
        return Solved.of(self.setting.solution, self.options)

    @property
    def whose(self) -> dict[str, bool]:
        optimal = self.setting.policy is None
        return {"optimal": optimal, "follows": not optimal and not self.mdp.is_reward_process}

    def stages(self) -> Iterable[Exact]:
        return self.setting.values.values()

    def statement(self, blank: Blank) -> Inline:
        assert isinstance(blank.label, Expr)
        return self.solved.statement(blank.label, blank.value)

    def values_working(self, earlier: Earlier, first: PolicyLike | None = None) -> list[Block]:
        """How the values are found, unless an earlier part has shown that."""
        if self.setting in earlier.values:
            return recalled(self.solved)
        earlier.values.add(self.setting)
        work, solution = self.solved.work, self.setting.solution
        if self.mdp.horizon is not None:
            short = (
                self.mdp.horizon <= _WORKED_STAGES and len(self.mdp.transitions) <= _WORKED_STATES
            )
            return blocks_of(stage_sections(self.solved)[: 1 if short else None])
        if isinstance(solution, Optimum):
            sections, ending = iteration_sections(self.solved, solution, first, asked=False)
            blocks = [*blocks_of(sections), paragraph(ending)]
            return blocks if sections else blocks + value_blocks(self.solved)
        blocks = loop_blocks(self.solved) if settled_states(self.solved) else []
        blocks = [*self.equations(typical_states(work), earlier), *blocks]
        return blocks + (hand_working(self.solved, None) or value_blocks(self.solved))

    def working_for(self, wanted: Sequence[str], earlier: Earlier) -> list[Block]:
        """The same, but only for the states that these depend on, if those are few."""
        policy, states = self.setting.policy, list(self.mdp.transitions)
        if policy and self.mdp.horizon is None and self.setting not in earlier.values:
            rows = self.mdp.dynamics.under(policy.chances)
            reached = reaching(sources_of({s: row.successors for s, row in rows.items()}), wanted)
            needed = [state for state in states if state in reached]
            if len(needed) < min(len(states), _WORKED_STATES + 1) and not settled_states(
                self.solved
            ):
                by_hand = ByHand(self.solved.work, {}, needed).solve("substitution")
                return [*self.equations(needed, earlier), *by_hand] if needed else []
        return self.values_working(earlier)

    def equations(self, states: Sequence[str], earlier: Earlier) -> list[Block]:
        if self.setting in earlier.equations:
            return []
        return [paragraph(say("exam_key.equations")), *system_blocks(self.solved.work, states)]

    def route(self, formulas: Mapping[str, Expr]) -> Route:
        letter = self.solved.work.letter
        return Route(formulas, {letter(s): value for s, value in self.setting.values.items()})

    @cached_property
    def unknowns(self) -> dict[str, Expr]:
        return {state: self.solved.work.letter(state) for state in self.mdp.states}


def blocks_of(sections: Iterable[Section]) -> list[Block]:
    return [block for section in sections for block in section.blocks]


def recalled(solved: Solved) -> list[Block]:
    states = list(solved.work.mdp.transitions)
    values = [solved.value(state) for state in states] if len(states) <= 6 else []
    return [paragraph(say("exam_key.recall", values=values))]


class StateValues(Solving):
    keys: ClassVar[tuple[str, ...]] = ("policy", "horizon", "states", "choices")
    space = 6

    def ask(self) -> Sequence[Blank]:
        return [blank_for(self.unknowns[s], self.setting.values[s]) for s in self.states]

    def prompt(self) -> list[Block]:
        general = self.solved.work.letter(STATE)
        return opening(self, say("exam.values", asked=quantities(self, general), **self.whose))

    def working(self, earlier: Earlier) -> list[Block]:
        if self.setting in earlier.values:
            return value_blocks(self.solved)
        return self.working_for(self.states, earlier)

    def make_mistake(self, mistake: str) -> Mapping[Blank, Any]:
        values = self.setting.mistaken_values(mistake)
        return dict(zip(self.blanks, map(values.get, self.states), strict=True)) if values else {}

    def _state_of(self, blank: Blank) -> str:
        return self.states[self.blanks.index(blank)]

    def slips(self, blank: Blank) -> Iterator[Wrong]:
        policy = self.setting.policy
        right = right_backup(self.mdp, self._state_of(blank), None, policy and policy.chances)
        return slips_in(self.mdp, right, finite(self.setting.solution.ahead or {}))

    def routes(self, blank: Blank) -> list[Route]:
        """The state's own equation, solved for its value."""
        state, dynamics, policy = self._state_of(blank), self.mdp.dynamics, self.setting.policy
        if self.mdp.horizon is not None or self.mdp.free_parameters:
            return []
        own = dynamics._replace(moves={state: dynamics.moves[state]})
        moves = own.under(policy.chances).values() if policy else own.moves[state].values()

        def solved_for(move: Move[Exact]) -> list[Expr]:
            leaving = ONE - dynamics.discount * move.successors.get(state, 0)
            formula = lookahead(self.mdp, move, self.unknowns | {state: ZERO})
            return [Group(formula) / Group(self.mdp.style(leaving))] if leaving else []

        options = [formula for move in moves for formula in solved_for(move)]
        return [self.route({"": best_of(self.mdp, options)})] if options else []


class ClosedForm(StateValues):
    keys = ("policy", "horizon", "states", "choices", "over")
    space = 7

    @classmethod
    def check(cls, part: Part, model: MDP) -> None:
        super().check(part, model)
        if part.policy is None and not model.is_reward_process:
            raise InputError("a closed form is that of one policy. Name it with 'policy'.")
        if part.discount and Name(part.over or model.notation.discount) == model.discount:
            raise InputError("the discount is the symbol here, so remove 'discount'.")

    @cached_property
    def setting(self) -> Setting:
        numeric = self.drawn.setting(self.part, self.part.policy)
        assert numeric.policy is not None
        mdp, self.symbol = freed(numeric.mdp, self.part.over)
        return Setting(mdp, mdp.policy(numeric.policy.name or numeric.policy.written))

    def ask(self) -> Sequence[Blank]:
        values = self.setting.values
        if not any(parameters_of(values[state]) for state in self.states):
            raise UnfairError(f"an answer that depends on {self.symbol}")
        return [blank_for(self.unknowns[s], values[s], Form.FORMULA) for s in self.states]

    def stages(self) -> Iterable[Exact]:
        return ()

    def prompt(self) -> list[Block]:
        facts = {"symbol": Name(self.symbol), "conditions": self.solved.work.conditions()}
        return opening(self, say("exam.closed_form", asked=quantities(self), **facts))


class ActionValues(Solving):
    keys = ("policy", "states", "action", "choices")
    needs = ("states",)
    space = 3

    @classmethod
    def check(cls, part: Part, model: MDP) -> None:
        super().check(part, model)
        require_endless(model, part)
        for state in part.states:
            offered = model.transitions[state]
            if part.action is not None and part.action not in offered:
                advice = suggestion(part.action, offered)
                raise InputError(f"'{state}' has no action '{excerpt(part.action)}'. {advice}")
            if part.choices and part.action is None and len(offered) > 1:
                raise InputError("multiple choice is for one answer. Name one 'action'.")

    @cached_property
    def pairs(self) -> list[tuple[str, str]]:
        offered = self.mdp.transitions
        return [(s, a) for s in self.states for a in offered[s] if self.part.action in (None, a)]

    @cached_property
    def letter(self) -> Quantity:
        return self.solved.work.q

    def ask(self) -> Sequence[Blank]:
        q = self.setting.solution.exact_q
        return [blank_for(self.letter(s, a), finite(q[s])[a]) for s, a in self.pairs]

    def prompt(self) -> list[Block]:
        asked = quantities(self, self.letter(STATE, ACTION))
        return opening(self, say("exam.q", asked=asked, **self.whose))

    def working(self, earlier: Earlier) -> list[Block]:
        steps = [q_step(self.solved, *pair) for pair in self.pairs]
        ahead = [t for s, a in self.pairs for t in self.mdp.dynamics.moves[s][a].successors]
        return [*self.working_for(ahead, earlier), paragraph(say("exam_key.q")), Display(steps)]

    def make_mistake(self, mistake: str) -> Mapping[Blank, Any]:
        return {
            blank: draft.value(self.setting.values)
            for blank, pair in zip(self.blanks, self.pairs, strict=True)
            for draft in mistaken_backups(self.mdp, mistake, right_backup(self.mdp, *pair))[:1]
        }

    def slips(self, blank: Blank) -> Iterator[Wrong]:
        right = right_backup(self.mdp, *self.pairs[self.blanks.index(blank)])
        return slips_in(self.mdp, right, self.setting.values)

    def routes(self, blank: Blank) -> list[Route]:
        state, action = self.pairs[self.blanks.index(blank)]
        move = self.mdp.dynamics.moves[state][action]
        return [self.route({"": lookahead(self.mdp, move, self.unknowns)})]
