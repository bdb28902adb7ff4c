"""What a quantity with scripts left off may mean, given where it stands in the working."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice, product
from typing import NamedTuple

from symbellman.checker.cues import Cues
from symbellman.checker.figures import bare
from symbellman.checker.links import Work
from symbellman.checker.model import Model
from symbellman.checker.policies import Basis, Policies
from symbellman.checker.readings import Reading
from symbellman.checker.references import (
    AS_DRAWN,
    GENERAL,
    INDICES,
    LEARNED,
    OWN,
    WITH_TERMINALS,
    Ref,
    bound,
    own,
    refs_in,
)
from symbellman.checker.sampled import SampledTruth
from symbellman.model.policy import UNIFORM
from symbellman.syntax.tree import Call, Expr, Matrix, Name, rewrite, ungrouped, walk

_MOST_SETTINGS = 40
_LATER_UPDATES = 12
_SOME_SWEEP = 3


class Setting(NamedTuple):
    world: str
    """Whose values V and Q are, where no script says."""
    sweep: int | None = None
    """The sweep of a left side that has none. For sampled updates, how many have been made."""
    updating: bool = False
    """The right side reads the values from before that sweep or update."""
    policy: str | None = None
    """What π is, where nothing says."""
    numbered: bool = False
    """V_1 means the values of π_1."""
    episode: int = 0
    vectors: tuple[str, ...] | None = None
    """The names to give a whole vector or matrix. With None there are none here."""


def _has_arrays(reading: Reading, refs: list[Ref]) -> bool:
    if any(ref.letter == "P" for ref in refs):
        return True
    for term in reading.terms:
        inner = term.expr and ungrouped(term.expr)
        for node in walk(inner) if inner else ():
            if isinstance(node, Matrix) or (
                isinstance(node, Call) and node.function in ("tuple", "norm", "det")
            ):
                return True
    return False


def _at_some_sweep(reading: Reading) -> Reading:
    """An equation between sweeps k and k + 1 of named states is judged for one k."""
    named = [refs_in(term.expr) if term.expr else [] for term in reading.terms]
    refs = [ref for each in named for ref in each]
    if len({ref.sweep for ref in refs if ref.relative}) < 2 or not all(named):
        return reading
    if not all(ref.names and ref.names[0] not in INDICES for ref in refs):
        return reading
    terms = (t._replace(expr=t.expr and bound(t.expr, {}, _SOME_SWEEP)) for t in reading.terms)
    return Reading(tuple(terms), reading.relations)


@dataclass
class Context:
    model: Model
    cues: Cues
    policies: Policies
    stages: int | None = None
    """With a horizon, V_t may count stages forwards: this is the t at which no step is left."""
    used_stages: bool = False
    valued: list[Basis] = field(default_factory=list)
    """The values that the writer has worked on, the latest last."""
    updates: dict[tuple[str, ...], int] = field(default_factory=dict)
    """How often each state has been updated with an arrow."""
    clock: int = 0
    """How many sampled updates the writer has made."""
    guessed: str | None = None

    def _worlds(self) -> list[str]:
        latest = self.policies.latest and self.policies.world(self.policies.latest)
        named = self.cues.policy and self.model.world(self.cues.policy)
        earlier = self.valued[-1][0] if latest and self.valued else None
        return list(dict.fromkeys(filter(None, (latest, earlier, named, self.model.default))))

    def _sampled(self, truth: SampledTruth, head: Ref | None, computes: bool) -> Iterator[Setting]:
        times = truth.times.get(head.names, []) if head else []
        later = list(islice((time for time in times if time > self.clock), _LATER_UPDATES))
        updates = [Setting(LEARNED, time, True) for time in later]
        count = len(truth.run.updates)
        ends = [i for i, u in enumerate(truth.run.updates, 1) if u.episode + 1 == self.cues.episode]
        still = [Setting(LEARNED, n) for n in dict.fromkeys([*ends[-1:], self.clock, count])]
        yield from updates[:1] + still + updates[1:] if computes else still + updates
        yield from (Setting(LEARNED, time, True) for time in times[::-1][:2] if time <= self.clock)

    def _plain(self, work: Work, reading: Reading, refs: list[Ref]) -> Iterator[Setting]:
        first = reading.terms[0].expr
        head = first if isinstance(first, Ref) and first.letter in ("V", "Q") else None
        arrow = reading.relations[0] == "←"
        if self.model.method and isinstance(work.truth, SampledTruth):
            last = reading.terms[1].expr
            yield from self._sampled(work.truth, head, arrow or last is None or not bare(last))
            return
        worlds, sweep = self._worlds(), self.cues.sweep
        loose = any(ref.letter in ("V", "Q", "A", "T") and ref.sweep is None for ref in refs)
        if (self.policies.latest or "")[1:].isdecimal():
            sweep = None  # An iteration is then a round of policy iteration.
        if sweep is not None and self.model.mdp.horizon is not None:
            self.used_stages = True
            sweep = sweep if self.stages is None else max(self.stages - sweep, 0)
        if arrow and head and sweep is None:
            sweep = self.updates.get(head.names, 0) + 1
        swept = (
            [Setting(world, sweep, True) for world in worlds] if loose and sweep is not None else []
        )
        if (
            swept
            and head
            and not arrow
            and (made := self.updates.get(head.names, 0)) >= (sweep or 0)
        ):
            # The state has had its turn in the sweep that was last announced.
            second = reading.terms[1].expr
            later = [Setting(world, made + 1, True) for world in worlds]
            if second is None or not bare(second):
                swept = swept + later if made == sweep != 0 else later + swept
        lasting = [Setting(world) for world in worlds]
        yield from lasting + swept if self.policies.latest and not arrow else swept + lasting
        if self.model.initial is not None and loose:
            yield Setting(worlds[0], 0)
        if self.policies.latest and any(ref.sweep is not None for ref in refs):
            yield Setting(worlds[0], numbered=True)

    def unnamed_policies(self, refs: list[Ref]) -> list[str]:
        """The policies that V^π could be about, if nothing says which."""
        if not any(ref.whose == "π" for ref in refs) or self.policies.world("π"):
            return []
        if self.cues.policy or self.guessed:
            return [self.model.world(self.cues.policy) if self.cues.policy else self.guessed or ""]
        names = [*self.model.mdp.policies, UNIFORM] if self.model.mdp.transitions else []
        return list(dict.fromkeys(map(self.model.world, names[:8])))

    def settings(self, work: Work, reading: Reading) -> Iterator[Setting]:
        """The likeliest first."""
        refs = refs_in(*(term.expr for term in reading.terms if term.expr))
        refs = [self.cues.aliases.get(ref.typed or "".join(ref.names), ref) for ref in refs]
        whole = any(not ref.names or ref.typed.isdecimal() for ref in refs if ref.letter != "G")
        shapes: list[tuple[str, ...] | None] = [None]
        if whole and _has_arrays(reading, refs):
            shapes = [(), (WITH_TERMINALS,)] if self.model.mdp.terminal else [()]
            if self.cues.words.drawn != list(self.model.mdp.states):
                shapes.insert(0 if self.cues.words.cells else 1, (AS_DRAWN,))
            shapes += [None] * any(ref.typed.isdecimal() for ref in refs)
        episodes = [0]
        if any(ref.letter == "G" for ref in refs):
            episodes = list(range(len(self.model.mdp.episodes)))[:_MOST_SETTINGS] or [0]
            if self.cues.episode is not None and 0 < self.cues.episode <= len(
                self.model.mdp.episodes
            ):
                episodes = [self.cues.episode - 1]
        policies: list[str | None] = [*self.unnamed_policies(refs)]
        ways = product(
            self._plain(work, reading, refs),
            policies or [None],
            episodes,
            shapes,
        )
        for setting, policy, episode, shape in islice(ways, _MOST_SETTINGS):
            if (
                setting.updating
                and setting.sweep
                and isinstance(work.truth, SampledTruth)
                and setting.world == LEARNED
            ):
                episode = work.truth.run.updates[setting.sweep - 1].episode
            yield setting._replace(policy=policy, episode=episode, vectors=shape)

    def _whole(self, ref: Ref, setting: Setting) -> Ref | Expr:
        acting = list(self.model.mdp.transitions)
        if setting.vectors is not None:
            return replace(ref, names=setting.vectors)
        if ref.letter == "V" and len(acting) == 1:
            return ref.at(acting[0])
        return own(f"{ref.letter}{'' if ref.sweep is None else f'_{ref.sweep}'}{ref.whose or ''}")

    def _aliased(
        self, work: Work, name: Expr, setting: Setting, head: Ref | None, leads: bool
    ) -> Expr:
        """`V1` is whatever the writer said that it stands for."""
        alias = isinstance(name, Ref) and self.cues.aliases.get(name.names[0])
        return self._resolved(work, alias, setting, head, leads) if alias else name

    def _resolved(
        self, work: Work, ref: Ref, setting: Setting, head: Ref | None, leads: bool
    ) -> Expr:
        if alias := self.cues.aliases.get(ref.names[0] if ref.letter == OWN else ref.typed):
            ref = alias if ref.letter == OWN else ref.at(*alias.names)
        truth, horizon = work.truth, self.model.mdp.horizon
        assert truth is not None
        if ref.letter == OWN:
            if ref == own("alpha") and isinstance(truth, SampledTruth) and truth.run.written_alpha:
                return truth.run.written_alpha
            return (
                Ref("I", setting.vectors)
                if ref == own("I") and setting.vectors is not None
                else ref
            )
        if ref.letter == "G":
            return (
                Ref("G", (str(setting.episode),), None, ref.sweep, ref.relative)
                if truth.mdp.episodes
                else own(f"G_{ref.sweep}")
                if not ref.relative
                else GENERAL
            )
        if ref.typed.isdecimal() and setting.vectors is not None and ref.sweep is None:
            ref = Ref("V", (), ref.whose, int(ref.typed))
        if not ref.names:
            if ref.relative or ref.letter == "pi":
                return GENERAL
            if not isinstance(whole := self._whole(ref, setting), Ref) or whole.letter == OWN:
                return self._aliased(work, whole, setting, head, leads)
            ref = whole
        whose, sweep = ref.whose, ref.sweep
        if setting.numbered and sweep is not None and whose is None:
            whose, sweep = f"π{sweep}", None
        if setting.world == LEARNED and isinstance(truth, SampledTruth):
            if ref.letter not in ("V", "Q"):
                return Ref(ref.letter, ref.names, LEARNED)
            return truth.estimate(
                ref.names, (setting.sweep or 0) - (setting.updating and not leads)
            )
        world = setting.world if whose is None else self.policies.world(whose)
        if (world := world or (setting.policy if whose == "π" else None)) is None:
            return (
                GENERAL
                if ref.is_general
                else own(f"{ref.letter}^{whose}_{sweep}({','.join(ref.names)})")
            )
        if ref.letter in ("V", "Q", "A", "T"):
            if sweep is not None and horizon is not None and not ref.relative:
                self.used_stages = True
                sweep = sweep if self.stages is None else self.stages - sweep
            elif sweep is None and setting.sweep is not None and (whose is None or leads or head):
                sweep = setting.sweep
                if ref.letter == "V" and not leads and head and sweep:
                    reader = Ref("V", head.names, world, sweep)
                    known = head.names[0] in truth.order and len(ref.names) == 1
                    sweep = truth.read(reader, ref.names[0]).sweep if known else sweep - 1
            elif sweep is None and horizon is not None:
                sweep = horizon
        return Ref(ref.letter, ref.names, world, sweep, ref.relative)

    def bind(self, work: Work, reading: Reading, setting: Setting) -> Reading:
        """The same chain, with each quantity saying in full whose it is and of which sweep."""
        reading = _at_some_sweep(reading)
        first = reading.terms[0].expr
        head = (
            first if isinstance(first, Ref) and first.letter in ("V", "Q") and first.names else None
        )
        matrices = setting.vectors is not None and any(
            ref.letter == "P" for term in reading.terms if term.expr for ref in refs_in(term.expr)
        )

        def rule(leads: bool, node: Expr) -> Expr | None:
            if matrices and isinstance(node, Name) and node.text in ("I", "r"):
                node = Ref("r") if node.text == "r" else own("I")
            return (
                self._resolved(work, node, setting, head, leads) if isinstance(node, Ref) else None
            )

        terms = [
            term._replace(expr=term.expr and rewrite(term.expr, partial(rule, not index)))
            for index, term in enumerate(reading.terms)
        ]
        return Reading(tuple(terms), reading.relations)

    def adopt(self, reading: Reading, setting: Setting, is_right: bool) -> None:
        """Note the setting in which a bound chain was finally read."""
        head = reading.terms[0].expr
        refs = refs_in(head) if head else []
        if is_right and setting.policy:
            self.guessed = setting.policy
        if setting.world == LEARNED:
            self.clock = max(self.clock, setting.sweep or 0) if setting.updating else self.clock
        elif (
            refs and refs[0].letter in ("V", "Q", "A") and refs[0].whose and not refs[0].is_general
        ):
            basis = (refs[0].whose, refs[0].sweep)
            self.valued = [*(each for each in self.valued[-50:] if each != basis), basis]
            if setting.updating and setting.sweep is not None:
                self.updates[refs[0].names] = setting.sweep
