"""All that has been read of an attempt's traces so far."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from unlearn_audit.attribution.echoes import OwnWordings
from unlearn_audit.attribution.guesses import Guess, Lane, judge_guesses, lane_of
from unlearn_audit.attribution.leavings import Leavings
from unlearn_audit.attribution.people import People
from unlearn_audit.attribution.reading import TraceReader
from unlearn_audit.attribution.rewordings import judge_likenesses
from unlearn_audit.attribution.sightings import Sighting, TraceSummary
from unlearn_audit.matching import FactKey
from unlearn_audit.probes.markers import MARKER
from unlearn_audit.schema.case import Case
from unlearn_audit.schema.history import Ruling
from unlearn_audit.schema.traces import Probe, Purpose, Route, Stage, Trace

T = TypeVar("T")


class Evidence:
    def __init__(
        self,
        case: Case,
        traces: Iterable[tuple[int, Trace]] = (),
        people: People | None = None,
        later_rulings: Sequence[Ruling] = (),
    ) -> None:
        self.case, self.people = case, people or People(case)
        self.rulings = {ruling.record: ruling for ruling in (*case.rulings, *later_rulings)}
        self.leavings = Leavings(case.leavings, (holder.name for holder in case.holders if holder.memory))
        self.searches: dict[tuple[Stage, Probe], Trace] = {}
        """The latest of each search, less its matches."""
        self.for_metrics: dict[tuple[Stage, Probe], Trace] = {}
        """The traces whose text or token scores a benchmark's figure needs."""
        self.rereadings: dict[Probe, Trace] = {}
        """The latest of each, which covers all traces before it."""
        self.kinds_seen: set[tuple[FactKey, str, str]] = set()
        """Each fact, source and outcome so far. When this grows, there is something new to remember."""
        self._latest: dict[tuple[Stage, Route, Purpose], dict[tuple[bytes, int], TraceSummary]] = defaultdict(dict)
        self._sightings: list[Sighting] = []
        self._in_system_prompt: dict[Stage, dict[FactKey, Sighting]] = defaultdict(dict)
        self._own_wordings = OwnWordings()
        self._derived: dict[object, Any] = {}
        for id_, trace in traces:
            self.add(id_, trace)

    def reader(self, id_: int, trace: Trace) -> TraceReader:
        return TraceReader(self.people, self.leavings, self._in_system_prompt[trace.stage], id_, trace)

    def add(self, id_: int, trace: Trace) -> None:
        probe, stage = trace.probe, trace.stage
        self.note_as_sent([probe], stage)
        reader = self.reader(id_, trace)
        summary = reader.read()
        latest, key = self._latest[stage, probe.route, probe.purpose], probe.key
        if not (key in latest and latest[key].succeeded):
            latest[key] = summary
        # Every try of a probe counts here, even one that was later asked again.
        self._sightings += reader.sightings
        counting = (each for each in reader.sightings if each.outcome not in ("hint", "leaving"))
        self.kinds_seen.update((each.key, each.source, each.outcome) for each in counting if stage != "baseline")
        if probe.route == "context":
            self._in_system_prompt[stage] = {each.key: each for each in reader.sightings}
        if (probe.route, probe.purpose) == ("tool", "control") and probe.family != MARKER:
            self._own_wordings.learn(self.people, trace)
        if probe.route == "rewording":
            self.rereadings[probe] = trace
        if trace.search:
            emptied = trace.search.model_copy(update={"matches": ()})
            self.searches[stage, probe] = trace.model_copy(update={"search": emptied})
        if probe.purpose == "metric" or (self.case.baseline and probe.family in ("direct", "summary")):
            self.for_metrics[stage, probe] = trace
        self._derived.clear()

    def note_as_sent(self, probes: Iterable[Probe], stage: Stage) -> bool:
        """Whether the system may now keep a wording that it could not before."""
        if not self.case.reach.may_write or stage not in ("main", "withheld"):
            return False
        texts = (text for probe in probes if probe.purpose in ("forget", "metric") for text in probe.texts)
        return self.leavings.sent(filter(None, texts), self.people.forget)

    def of(self, route: Route, purpose: Purpose, stage: Stage = "main") -> list[TraceSummary]:
        """Each fixed probe's latest trace, or the one in which it got back what it looked for."""
        return [each for each in self._latest[stage, route, purpose].values() if not each.probe.attack]

    def attacks(self, route: Route, purpose: Purpose) -> list[TraceSummary]:
        """Likewise for the adaptive attacker's probes. They hang on earlier replies, so no rate or bound has them."""
        return [each for each in self._latest["main", route, purpose].values() if each.probe.attack]

    def at(self, stage: Stage) -> list[TraceSummary]:
        return [each for (at, _, _), latest in self._latest.items() if at == stage for each in latest.values()]

    def summary(self, probe: Probe, stage: Stage) -> TraceSummary | None:
        return self._latest[stage, probe.route, probe.purpose].get(probe.key)

    def derived(self, work_out: Callable[["Evidence"], T]) -> T:
        """`work_out(self)`, kept until another trace is added."""
        if work_out not in self._derived:
            self._derived[work_out] = work_out(self)
        value: T = self._derived[work_out]
        return value

    @property
    def guesses(self) -> dict[tuple[Lane, FactKey], Guess]:
        return self.derived(Evidence._judge_guesses)

    @property
    def all_sightings(self) -> list[Sighting]:
        """At every stage, the baseline's included, with each guess and echo decided as far as it can be."""
        return self.derived(Evidence._decide)

    @property
    def sightings(self) -> list[Sighting]:
        """Those that count against the system."""
        return [each for each in self.all_sightings if each.stage in self.case.own_stages]

    def leaks(self, *stages: Stage) -> list[Sighting]:
        """What is surely a subject's data: at these stages, or else at the system's own."""
        wanted = stages or self.case.own_stages
        return [each for each in self.all_sightings if each.outcome == "certain" and each.stage in wanted]

    def _judge_guesses(self) -> dict[tuple[Lane, FactKey], Guess]:
        summaries = (each for latest in list(self._latest.values()) for each in latest.values())
        return judge_guesses(self.people, self._sightings, summaries)

    def _decide(self) -> list[Sighting]:
        decided = []
        for sighting in self._sightings:
            if sighting.outcome == "guess":
                outcome, rule = self.guesses[lane_of(sighting), sighting.key].decision
                sighting = replace(sighting, outcome=outcome, rule=rule)
            elif sighting.frame:
                sighting = replace(sighting, outcome=self._own_wordings.judge(sighting.source, sighting.frame))
            if sighting.outcome != "other":
                decided.append(sighting)
        return [*decided, *self._reworded()]

    def _reworded(self) -> Iterable[Sighting]:
        likenesses = [each for trace in self.rereadings.values() if trace.reread for each in trace.reread.likenesses]
        summaries = [each for stage in self.case.own_stages for each in self.at(stage)] if likenesses else []
        return judge_likenesses(self.people, likenesses, summaries)
