"""Runs of a given number of sweeps, refused as soon as their digits are seen to be too many."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

from symbellman import limits, progress
from symbellman.bellman.sweeps import Sweep, sweeps
from symbellman.exact.field import Exact
from symbellman.exact.scaled import digits_kept
from symbellman.model.mdp import MDP
from symbellman.model.policy import CheckedPolicy

_WARMING_UP = 16


class Growth:
    """The digits that a run has stored, from which those of a longer run are foreseen."""

    def __init__(self) -> None:
        self.sizes: list[int] = []
        self.digits = 0
        self._states = 0

    def add(self, values: Mapping[str, Exact]) -> None:
        self.sizes.append(digits_kept(values))
        self.digits += self.sizes[-1]
        self._states = len(values)

    def after(self, count: int) -> float:
        """The digits in all after so many sweeps."""
        done, size = len(self.sizes), self.sizes[-1]
        left, half = count - done, done // 2
        # Without a loop the values settle within one sweep for each state, and stop growing.
        steady = half > self._states + _WARMING_UP
        slope = max(size - self.sizes[-1 - half], 0) / half if steady else 0
        return self.digits + size * left + slope * left * left / 2


def limited(run: Iterable[Sweep], count: int) -> Iterator[Sweep]:
    """The first so many sweeps, refused as soon as it is clear that they are too large."""
    limits.SWEEPS.check(count, f"a run of {count:,} exact sweeps", "Ask for fewer")
    growth, subject = Growth(), f"keeping {count:,} exact sweeps"
    for done, found in enumerate(islice(run, count), 1):
        growth.add(found.values)
        limits.SWEEP_DIGITS.check(growth.after(count), subject, "Ask for fewer")
        progress.report("Sweeping", done, count)
        yield found


def run_sweeps(
    mdp: MDP, policy: CheckedPolicy | None, start: Mapping[str, Exact], count: int
) -> list[Sweep]:
    """So many synchronous sweeps."""
    return list(limited(sweeps(mdp, policy, start), count))
