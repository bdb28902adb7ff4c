"""The whole worked solution of a model."""

from __future__ import annotations

from typing import Any

from symbellman.bellman.evaluation import evaluate, followed_policy
from symbellman.derivations import policy_values
from symbellman.derivations.action_values import action_values_section
from symbellman.derivations.checking import check_section
from symbellman.derivations.conventions import model_section, title_of
from symbellman.derivations.equations import bellman_section, system_section
from symbellman.derivations.solved import Solved
from symbellman.derivations.working import Options
from symbellman.errors import InputError, suggestion
from symbellman.model.mdp import MDP, PolicyLike
from symbellman.render.document import Document

METHODS = policy_values.METHODS


def derive(
    mdp: MDP,
    policy: PolicyLike | None = None,
    *,
    method: str | None = None,
    start_policy: PolicyLike | None = None,
    **options: Any,
) -> Document:
    """A worked solution, for a policy or for the optimum. `options`: digits, detail, precision."""
    if method is not None and method not in METHODS:
        raise InputError(f"there is no method '{method}'. {suggestion(method, METHODS)}")
    solved = Solved.of(evaluate(mdp, followed_policy(mdp, policy)), Options(**options))
    work = solved.work
    sections = [
        model_section(work),
        bellman_section(work),
        system_section(work),
        *policy_values.solving_sections(solved, method),
        check_section(solved),
        *([] if mdp.is_reward_process else [action_values_section(solved)]),
    ]
    return work.document(title_of(work, "values.title"), sections)
