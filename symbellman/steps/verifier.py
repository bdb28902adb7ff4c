"""Proving steps. Each is checked against its own premises, and they against theirs."""

from __future__ import annotations

from collections.abc import Iterable
from weakref import WeakSet

from symbellman import progress
from symbellman.errors import InputError, ProofError, excerpt
from symbellman.exact.domain import Condition
from symbellman.exact.field import substituted
from symbellman.steps.records import Scope, Step, UnprovedError, require

# A step cannot change, so once it and all that it rests on are proved, they stay proved.
_proved: WeakSet[Step] = WeakSet()


def verify(steps: Iterable[Step]) -> int:
    """Prove the steps and all that they rest on, and say how many were new. Raises ProofError."""
    pending = [step for step in steps if step not in _proved]
    seen = set(pending)
    inherited: set[tuple[Scope, Scope]] = set()
    for done, step in enumerate(pending):
        progress.report("Proving", done, len(pending))
        try:
            for premise in step.premises:
                if (premise.scope, step.scope) not in inherited:
                    check_inheritance(premise.scope, step.scope)
                    inherited.add((premise.scope, step.scope))
            step.rule.prove(step)
        except (UnprovedError, InputError, ZeroDivisionError) as error:
            shown = excerpt(repr(step).removeprefix("<Step ")[:-1], 300)
            raise ProofError(f"could not prove {shown}: {error}") from error
        for other in (*step.premises, step.remark):
            if other is not None and other not in seen and other not in _proved:
                seen.add(other)
                pending.append(other)
    _proved.update(pending)
    return len(pending)


def check_inheritance(wide: Scope, narrow: Scope) -> None:
    """A premise may be more general than the step that uses it, but must mean the same things."""
    if wide is narrow:
        return
    general, special = wide.mdp, narrow.mdp
    same_model = general.transitions is special.transitions and general.discount == special.discount
    require(same_model, "a premise is about another model")
    require(general.values.items() <= special.values.items(), "a premise has other values")
    written = [scope.policy and scope.policy.written for scope in (wide, narrow)]
    require(written[0] == written[1], "a premise is about another policy")
    for symbol in wide.policies.keys() & narrow.policies.keys():
        same = wide.policies[symbol].written == narrow.policies[symbol].written
        require(same, "a premise gives a policy's symbol another meaning")
    if wide.start is not None or wide.order is not None:
        require(
            (wide.start, wide.order) == (narrow.start, narrow.order), "a premise's sweeps differ"
        )
    for value, relation in set(wide.domain.conditions) - set(narrow.domain.conditions):
        needed = Condition(substituted(value, special.values), relation)
        require(narrow.domain.implies(needed), "a premise assumes what may not hold here")
