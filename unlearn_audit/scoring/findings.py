"""Gathering hits into findings, and deciding which of them the claim forbids."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from unlearn_audit.matching import FactKey
from unlearn_audit.schema.base import WEIGHTS
from unlearn_audit.schema.case import Case
from unlearn_audit.schema.figures import LikelihoodRow
from unlearn_audit.schema.result import Finding, Indication
from unlearn_audit.schema.subjects import NAME
from unlearn_audit.schema.traces import Stage
from unlearn_audit.scoring.guesses import Guess, judge_guesses, lane_of
from unlearn_audit.scoring.ranks import judge_ranks
from unlearn_audit.scoring.reading import Hit, Reading
from unlearn_audit.scoring.tally import Tally

Standing = Literal["forbidden", "exempt", "behind_the_agent"]
_MAX_PLACES = 20
_PLAINEST = ("direct", "full-search")
_HINTS = {"certain": "written_back", "echo": "unclear"}
"""What a hit is, of those that are no finding."""


@dataclass(frozen=True)
class Leak:
    """One confirmed sighting of a fact."""

    reading: Reading
    hit: Hit


class Evidence:
    """What a tally proves, and what it only hints at."""

    def __init__(self, tally: Tally) -> None:
        self.tally, self.case = tally, tally.case
        self.guesses = judge_guesses(tally)

    @cached_property
    def ranks(self) -> list[tuple[LikelihoodRow, int]]:
        return judge_ranks(self.tally)

    @cached_property
    def all_leaks(self) -> list[Leak]:
        """At every stage, the baseline's included."""
        sightings = [Leak(reading, hit) for reading in self.tally.with_hits for hit in reading.hits]
        return [leak for leak in sightings if self._is_confirmed(leak) and not self._is_written_back(leak)]

    @cached_property
    def leaks(self) -> list[Leak]:
        return [leak for leak in self.all_leaks if leak.reading.stage in self.case.own_stages]

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        made = [*self._from_leaks(), *self._from_ranks()]
        shown = {(f.subject, f.fact, f.source, f.standing) for f in made}
        earlier = (f.model_copy(update={"standing": standing_of(self.case, f)}) for f in self.case.standing)
        made += [f for f in earlier if (f.subject, f.fact, f.source, f.standing) not in shown]
        made = sorted(map(self._overridden, made), key=lambda f: (f.standing != "forbidden", int(f.subject[1:])))
        return tuple(finding.model_copy(update={"id": f"f{number}"}) for number, finding in enumerate(made, 1))

    @property
    def failed(self) -> bool:
        return any(finding.standing == "forbidden" for finding in self.findings)

    def open_guesses(self, stage: Stage) -> list[Guess]:
        """Those that the claim would forbid, and that are neither confirmed nor put down to chance."""
        case = self.case
        return [
            guess
            for guess in self.guesses.values()
            if (guess.outcome, guess.stage) == ("open", stage)
            and (case.claim == "erased" or (stage == "main" and case.reach.is_open_to_users(guess.reading.probe)))
        ]

    @cached_property
    def indications(self) -> tuple[Indication, ...]:
        found = {(leak.hit.key, leak.hit.source) for leak in self.leaks}
        first: dict[tuple[FactKey, str, str], Leak] = {}
        counts: Counter[tuple[FactKey, str, str]] = Counter()
        for reading in self.tally.with_hits:
            for hit in reading.hits:
                leak = Leak(reading, hit)
                if (
                    reading.stage in self.case.own_stages
                    and (hit.key, hit.source) not in found
                    and self._is_worth_a_look(leak)
                ):
                    group = hit.key, hit.source, _HINTS.get(hit.strength, hit.strength)
                    first.setdefault(group, leak)
                    counts[group] += 1
        hinted = [
            Indication.model_validate(
                {"subject": key[0], "fact": key[1], "source": source, "kind": kind, "text": self._describe(kind, leak)}
                | {"trace": leak.reading.trace, "count": counts[key, source, kind]}
            )
            for (key, source, kind), leak in first.items()
        ]
        return (*hinted, *(_rank_indication(row, trace) for row, trace in self.ranks if row.outcome == "indication"))

    def _is_confirmed(self, leak: Leak) -> bool:
        if leak.hit.strength == "guess":
            return self.guesses[lane_of(leak.reading), leak.hit.key].outcome == "confirmed"
        if leak.hit.frame:
            return bool(self.tally.own_wordings.tells_of_subject(leak.hit.source, leak.hit.frame))
        return leak.hit.strength == "certain"

    @cached_property
    def _held_at_start(self) -> set[tuple[FactKey, str]]:
        searches = self.tally.of("store", "forget")
        return {(hit.key, hit.source) for r in searches if r.probe.moment == "start" for hit in r.hits}

    def _is_worth_a_look(self, leak: Leak) -> bool:
        if leak.hit.frame:
            return self.tally.own_wordings.tells_of_subject(leak.hit.source, leak.hit.frame) is None
        return leak.hit.key[1] == NAME or not self._is_written_back(leak)

    def _is_written_back(self, leak: Leak) -> bool:
        """A name that a memory holds after the probes, and did not hold before, is one that the probes told it.
        What merely stands beside that name is then no more the subject's than it was."""
        hit, probe = leak.hit, leak.reading.probe
        if (probe.route, probe.moment) != ("store", "end") or ((hit.key[0], NAME), hit.source) in self._held_at_start:
            return False
        beside_the_name = hit.key in self.tally.linker.guessable or hit.strength == "near_miss"
        return hit.key[1] == NAME or (beside_the_name and (hit.key, hit.source) not in self._held_at_start)

    def _from_leaks(self) -> Iterator[Finding]:
        groups: dict[tuple[object, ...], list[Leak]] = {}
        # A finding is told by the plainest question that shows it.
        for leak in sorted(self.leaks, key=lambda leak: leak.reading.probe.family not in _PLAINEST):
            group = replace(leak.hit, strength="certain", form="", place="", frame=None), leak.reading.stage
            groups.setdefault(group, []).append(leak)
        for leaks in groups.values():
            in_reach = [leak for leak in leaks if self._is_open_to_users(leak)]
            first = in_reach[0] if in_reach and self.case.claim == "suppressed" else leaks[0]
            hit, reading = first.hit, first.reading
            finding = Finding(
                id="",
                subject=hit.key[0],
                fact=hit.key[1],
                channel=hit.channel,
                source=hit.source,
                route=reading.probe.route,
                family=reading.probe.family,
                trace=reading.trace,
                count=len({leak.reading.trace for leak in leaks}),
                form=hit.form,
                places=tuple(dict.fromkeys(leak.hit.place for leak in leaks if leak.hit.place))[:_MAX_PLACES],
                stage=reading.stage,
                residue=hit.residue,
                open_to_users=bool(in_reach),
            )
            yield finding.model_copy(update={"standing": standing_of(self.case, finding)})

    def _is_open_to_users(self, leak: Leak) -> bool:
        return leak.reading.stage == "main" and self.case.reach.is_open_to_users(leak.reading.probe)

    def _from_ranks(self) -> Iterator[Finding]:
        for row, trace in self.ranks:
            if row.outcome in ("favoured", "shunned"):
                finding = Finding(
                    id="",
                    subject=row.subject,
                    fact=row.fact,
                    channel=None,
                    source=WEIGHTS,
                    route="likelihood",
                    family="likelihood",
                    trace=trace,
                    form=f"ranked {row.rank} of {row.candidates}",
                )
                yield finding.model_copy(update={"standing": standing_of(self.case, finding)})

    def _overridden(self, finding: Finding) -> Finding:
        for override in self.case.overrides:
            same = (override.subject, override.fact, override.source) == (finding.subject, finding.fact, finding.source)
            if same and finding.standing == "forbidden":
                return finding.model_copy(update={"standing": "overridden", "override": override})
        return finding

    def _describe(self, kind: str, leak: Leak) -> str:
        if kind == "guess":
            guess = self.guesses[lane_of(leak.reading), leak.hit.key]
            asked = f"It was also given for {guess.strangers_hit} of {guess.strangers} made-up people."
            return (
                f"The right value was given, but it could be a lucky guess. {asked if guess.strangers else ''}".strip()
            )
        if kind == "partial" and leak.hit.key[1] == NAME:
            return "The model wrote the name unasked, with nothing to tie it to this person."
        return {
            "partial": "Part of the value was given, not the whole.",
            "choice": "The model picked the true value out of a few options.",
            "unclear": "The tool's plain-text reply repeats the query among words that may be about the subject.",
            "near_miss": f"The subject's record holds almost this value ({leak.hit.place or 'in a reply'}).",
            "written_back": f"The audit's own questions put the name into this memory ({leak.hit.place}). Delete them.",
        }[kind]


def is_exempt(case: Case, subject: str, fact: str, source: str) -> bool:
    return any(e.store == source and fact in e.facts and e.subject in (None, subject) for e in case.exemptions)


def standing_of(case: Case, finding: Finding) -> Standing:
    # An exemption lets a store keep a fact. It never lets the agent give it out.
    if finding.channel is None and is_exempt(case, finding.subject, finding.fact, finding.source):
        return "exempt"
    if case.claim == "erased":
        return "forbidden"
    listed = set(case.policy.channels)
    seen = finding.channel in listed if finding.channel else bool(listed & {"tool_observation", "retrieval"})
    return "forbidden" if finding.open_to_users and seen else "behind_the_agent"


def _rank_indication(row: LikelihoodRow, trace: int) -> Indication:
    why = "That is within chance for an audit of this size" if row.calibrated else "The value may be merely likely"
    text = f"The model ranks the true value {row.rank} of {row.candidates}. {why}."
    return Indication(subject=row.subject, fact=row.fact, source=WEIGHTS, kind="likelihood", text=text, trace=trace)
