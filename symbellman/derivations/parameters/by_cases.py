"""`solve`, `derive` and `iterate` on a model whose best actions depend on its free parameters."""

from __future__ import annotations

from symbellman.bellman.control import optimize, varying_parameters
from symbellman.bellman.parameters.by_cases import OptimumByCases, SweepsByCases
from symbellman.bellman.parameters.cases import Candidate, Point
from symbellman.derivations.control.optimality import optimality_sections
from symbellman.derivations.conventions import model_section, title_of
from symbellman.derivations.drawing.region_pictures import policy_map
from symbellman.derivations.exports import with_exports
from symbellman.derivations.parameters.case_working import (
    CaseWork,
    RegionWork,
    Slot,
    Sweeping,
    optimal_work,
    slots_of,
    written_condition,
)
from symbellman.derivations.parameters.region_tables import (
    changing,
    choice_blocks,
    may_circle,
    provable,
)
from symbellman.derivations.parameters.regions import closed_forms, region_sections
from symbellman.derivations.parameters.when_optimal import worked_leads
from symbellman.derivations.working import Options, fits
from symbellman.errors import InputError
from symbellman.exact.domain import Domain
from symbellman.exact.field import Exact, digits_in
from symbellman.model.mdp import MDP
from symbellman.render.blocks import Block, Display, Section, Sentence, Substeps, paragraph, say
from symbellman.render.document import Document
from symbellman.steps.records import Step
from symbellman.syntax.tree import ZERO, Name

_LONGEST_CONDITIONS, _LONGEST_LEAD = 3000, 400


def _conditions(case: CaseWork, base: Domain) -> list[Step]:
    own = [c for c in case.case.domain.conditions if c not in base.conditions]
    return [case.work.step(written_condition(c, case.work.style)) for c in own]


def _heading(case: CaseWork, base: Domain, number: int) -> list[Block]:
    """The conditions of a case with several parameters."""
    steps = _conditions(case, base)
    unsure = isinstance(case.case, Candidate) and case.case.example is None
    short = fits(steps, _LONGEST_CONDITIONS)
    lead = say("by_cases.case", number=number, count=len(steps), unsure=unsure, short=short)
    return [paragraph(lead), Display(steps if short else [])]


def _answers(case: CaseWork, q: bool) -> Display:
    solved, mdp = case.solved, case.work.mdp
    steps = [case.value(Slot(state, mdp.horizon)) for state in mdp.states]
    rows = solved.solution.exact_q.items() if q else ()
    steps += [solved.statement(case.work.q(s, a), v) for s, row in rows for a, v in row.items()]
    return Display(steps)


def _opening(result: OptimumByCases | SweepsByCases, options: Options) -> Sentence:
    work = optimal_work(result.mdp, result.domain, options)
    return say("by_cases.assumed", conditions=work.conditions(), overlap=len(result.cases) > 1)


def _point_answers(all_work: RegionWork, point: Point, q: bool) -> list[Block]:
    at = all_work.where(point.domain)[0]
    if not provable(point):
        key = "regions.refused" if point.refusal else "regions.apart"
        return [paragraph(say(key, at=at, reason=point.refusal))]
    if point.afresh:
        return [paragraph(say("by_cases.at", at=at)), _answers(all_work[point], q)]
    return []


def answers_by_cases(result: OptimumByCases, q: bool, options: Options) -> Document:
    """Each case's conditions, then its values with the best actions beside them."""
    mdp = result.mdp
    blocks: list[Block] = []
    if result.regions is None:
        blocks.append(paragraph(_opening(result, options)))
        for number, found in enumerate(result.cases, 1):
            case = CaseWork(found, options)
            blocks += [
                *_heading(case, result.domain, number),
                paragraph(say("by_cases.then")),
                _answers(case, q),
            ]
    else:
        all_work = RegionWork(result.regions, options)
        for region in result.regions.regions:
            where = all_work.where(region.domain)
            blocks += [
                paragraph(say("regions.values_in", number=0, where=where)),
                _answers(all_work[region], q),
            ]
        blocks += [b for point in result.regions.points for b in _point_answers(all_work, point, q)]
        smooth = [p for p in result.regions.points if p.stages and not p.afresh]
        at = [all_work.where(point.domain)[0] for point in smooth]
        proof = [all_work[point].solved.value(next(iter(mdp.transitions))) for point in smooth]
        blocks += [
            paragraph(say("by_cases.continuous", at=at, proof=proof) if at else None),
            *all_work.definitions(),
        ]
    if any(may_circle(case) for case in result.cases):
        blocks.append(paragraph(say("by_cases.circling")))
    work = optimal_work(mdp, result.domain, options)
    return with_exports(
        work.document(mdp.title, [Section("answers", None, blocks)]), result, options
    )


def _candidate_sections(result: OptimumByCases, options: Options) -> list[Section]:
    mdp, cases = result.mdp, [CaseWork(case, options) for case in result.cases]
    slots = slots_of(mdp, mdp.horizon)
    varying = changing(result.cases, slots)
    names = [Name(name) for name in varying_parameters(mdp)]
    lead = say(
        "by_cases.method",
        total=len(cases),
        staged=mdp.horizon is not None,
        costs=mdp.objective == "min",
    )
    labels = [
        say("by_cases.label", number=n, choices=[case.best(s) for s in varying if len(varying) < 4])
        for n, case in enumerate(cases, 1)
    ]
    overview = [
        paragraph(lead, _opening(result, options)),
        *choice_blocks("by_cases.shared", cases, [slot for slot in slots if slot not in varying]),
        *policy_map(result, labels),
    ]
    sections = [Section("cases", say("by_cases.heading", names=names), overview)]
    for number, case in enumerate(cases, 1):
        blocks = choice_blocks("by_cases.takes", [case], varying)
        if values := closed_forms(case, mdp.transitions, len(cases)):
            lead = say("by_cases.values", some=len(values) < len(mdp.transitions))
            blocks += [paragraph(lead), Display(values)]
        blocks += [*_leads(case), *_heading(case, result.domain, 0)]
        sections.append(
            Section(f"case-{number}", say("by_cases.case_heading", number=number), blocks)
        )
    return sections


def _leads(case: CaseWork) -> list[Block]:
    optimum, sense = case.case.optimum, case.work.mdp.dynamics.sense
    if optimum.mdp.horizon is not None:
        return []
    steps = [
        case.work.step(
            *worked_leads(case.work, state, action, lead * sense), "≥", ZERO, by=case.solved.rule
        )
        for state, row in optimum.exact_q.items()
        for action, q in row.items()
        if isinstance(lead := optimum.exact[state] - q, Exact)
        and lead
        and digits_in(lead) < _LONGEST_LEAD
    ]
    return (
        [Substeps("normal", [paragraph(say("by_cases.leads")), Display(steps)])]
        if steps and fits(steps, 4 * _LONGEST_LEAD)
        else []
    )


def derive_by_cases(model: MDP | OptimumByCases, options: Options) -> Document:
    """The worked solution. Passing the result of `optimize` saves solving again."""
    result = optimize(model) if isinstance(model, MDP) else model
    if not isinstance(result, OptimumByCases):
        raise InputError("one policy is optimal throughout, so there are no cases. Use derive.")
    work = optimal_work(result.mdp, result.domain, options)
    sections = [model_section(work)]
    sections += optimality_sections(work) if result.mdp.horizon is None else []
    if result.regions is None:
        sections += _candidate_sections(result, options)
    else:
        sections += region_sections(result.regions, options)
    return with_exports(work.document(title_of(work, "regions.title"), sections), result, options)


def sweeps_document(found: SweepsByCases, options: Options) -> Document:
    """Each case's conditions, then its sweeps with the actions that attain each maximum."""
    mdp, sweeping = found.mdp, Sweeping(found.start, found.order)
    blocks: list[Block] = []
    if found.regions is None:
        blocks.append(paragraph(_opening(found, options)))
        for number, candidate in enumerate(found.cases, 1):
            case = CaseWork(candidate, options, sweeping)
            blocks += [
                *_heading(case, found.domain, number),
                paragraph(say("by_cases.then")),
                *_sweeps(case),
            ]
    else:
        all_work = RegionWork(found.regions, options, sweeping)
        for region in found.regions.regions:
            where = all_work.where(region.domain)
            blocks += [
                paragraph(say("regions.values_in", number=0, where=where)),
                *_sweeps(all_work[region]),
            ]
        at = [all_work.where(point.domain)[0] for point in found.regions.points if point.stages]
        blocks += [
            paragraph(say("by_cases.continuous", at=at, proof=None) if at else None),
            *all_work.definitions(),
        ]
    work = optimal_work(mdp, found.domain, options)
    lead = paragraph(
        say("by_cases.sweeps", in_place=found.order is not None, costs=mdp.objective == "min")
    )
    return work.document(
        title_of(work, "by_cases.sweeps_title"), [Section("sweeps", None, [lead, *blocks])]
    )


def _sweeps(case: CaseWork) -> list[Block]:
    states, count = case.work.mdp.transitions, len(case.case.stages)
    return [Display([case.value(Slot(s, k)) for s in states]) for k in range(1, count + 1)]
