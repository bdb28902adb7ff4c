"""At which values of the free parameters the working is gone through."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice

from symbellman.checker.references import OPTIMAL
from symbellman.checker.values.model import SPREAD, Model, Sample
from symbellman.checker.values.totals import UnknownError
from symbellman.checker.verdicts import CORRECT, ByLine, Finding
from symbellman.errors import InputError
from symbellman.exact.algebraic import Real
from symbellman.exact.spans import Span

_FEWEST = 2
_MOST_FURTHER = 24


def _resting(passes: list[ByLine]) -> dict[int, list[Finding]]:
    """The findings of each line that rests on a maximum."""
    found: dict[int, list[Finding]] = {}
    for number, finding in (item for each in passes for item in each.items()):
        if finding.by_cases:
            found.setdefault(number, []).append(finding)
    return found


def _is_met(span: Span, sweep: int | None, passes: list[ByLine]) -> bool:
    lines = (each for each in _resting(passes).values() if each[0].sweep == sweep)
    return all(any(Real.of(f.point[0]) in span for f in each) for each in lines)


def _lacks_a_region(passes: list[ByLine], sweep: int | None) -> bool:
    lines = (each for each in _resting(passes).values() if each[0].sweep == sweep)
    return any(all(f.verdict != CORRECT for f in each) for each in lines)


def _best_actions(model: Model, sample: Sample, sweeps: Collection[int | None]) -> object:
    """What tells a sample's region from the others, in these sweeps."""
    truth, last = model.truth(sample, {}, {}), max(sweep or 0 for sweep in sweeps)
    with suppress(UnknownError, InputError):
        if model.regions.are_small(last):
            stages = [*range(1, last + 1), *(sweep for sweep in sweeps if sweep is None)]
            return [
                truth.best_actions(s, (OPTIMAL, k), truth.value)
                for k in stages
                for s in truth.order
            ]
    return sample


def samples_for(model: Model | None, passes: list[ByLine]) -> Iterator[Sample]:
    """The points to work at, while the caller adds to `passes`.

    A line that rests on a maximum is tried in every region, however narrow, if they are known.
    """
    yield from range(_FEWEST if model and model.free else 1)
    if not (model and model.free and (firsts := [each[0] for each in _resting(passes).values()])):
        return
    regions = model.regions
    spans = {sweep: regions.spans(sweep) for sweep in dict.fromkeys(f.sweep for f in firsts)}
    own_points = any(f.confined or f.greedy for f in firsts)
    moves = len({f.point for f in passes[0].values()}) > 1
    met = [_best_actions(model, sample, spans) for sample in range(_FEWEST)]

    def is_new(sample: Sample) -> bool:
        """A pass proves its lines wherever the same actions are best."""
        met.append(actions := _best_actions(model, sample, spans))
        return own_points or moves or met.count(actions) == 1

    if model.default == OPTIMAL and (own_points or not all(spans.values())):
        yield from filter(is_new, range(_FEWEST, len(SPREAD)))
    unmet = (s for sweep, each in spans.items() for s in each if not _is_met(s, sweep, passes))
    yield from islice(map(regions.point_in, unmet), _MOST_FURTHER)
    # A line that has held nowhere may be about a region that has not been met.
    for sweep in spans:
        for point in regions.points(sweep) if _lacks_a_region(passes, sweep) else ():
            if _lacks_a_region(passes, sweep) and is_new(point):
                yield point
