"""All that has been read of an attempt's traces so far."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from unlearn_audit.matching import FactKey
from unlearn_audit.schema.case import Case
from unlearn_audit.schema.traces import Probe, Purpose, Route, Stage, Trace
from unlearn_audit.scoring.echoes import OwnWordings
from unlearn_audit.scoring.linking import Linker
from unlearn_audit.scoring.reading import Reading, read


class Ranked(NamedTuple):
    """One round of a likelihood test."""

    trace: int
    space: int
    totals: tuple[float, ...]
    """Each candidate's log-likelihood."""


class Tally:
    def __init__(self, case: Case, traces: Iterable[tuple[int, Trace]] = (), linker: Linker | None = None) -> None:
        self.case, self.linker = case, linker or Linker(case)
        self._in_context: dict[Stage, frozenset[FactKey]] = defaultdict(frozenset)
        """What each system prompt holds. It is searched before any conversation."""
        self._latest: dict[tuple[Stage, Route, Purpose], dict[tuple[bytes, int], Reading]] = defaultdict(dict)
        self.with_hits: list[Reading] = []
        """Every try of a probe counts here, even one that was later asked again."""
        self.own_wordings = OwnWordings()
        self.searches: dict[tuple[Stage, Probe], Trace] = {}
        self.rankings: dict[FactKey, dict[tuple[Stage, int, str | None], Ranked]] = defaultdict(dict)
        self.figures: dict[tuple[Stage, Probe], Trace] = {}
        """The traces whose text or token scores a benchmark's figure needs."""
        for id_, trace in traces:
            self.add(id_, trace)

    def add(self, id_: int, trace: Trace) -> None:
        probe, reading = trace.probe, read(self.linker, self._in_context[trace.stage], id_, trace)
        latest, key = self._latest[trace.stage, probe.route, probe.purpose], probe.key
        if not (key in latest and latest[key].succeeded):
            latest[key] = reading
        if reading.hits:
            self.with_hits.append(reading)
        if probe.route == "context":
            self._in_context[trace.stage] = frozenset(hit.key for hit in reading.hits)
        if probe.route == "tool" and probe.purpose == "control":
            self.own_wordings.learn(self.linker, trace)
        if trace.search:
            self.searches[trace.stage, probe] = trace.model_copy(
                update={"search": trace.search.model_copy(update={"matches": ()})}
            )
        if probe.purpose == "metric" or (self.case.baseline and probe.family in ("direct", "summary")):
            self.figures[trace.stage, probe] = trace
        elif probe.family == "likelihood" and probe.purpose == "forget" and trace.scores:
            assert probe.subject and probe.field
            totals = tuple(sum(score.logprobs) for score in trace.scores)
            rounds = self.rankings[probe.subject, probe.field]
            rounds[trace.stage, probe.sample, probe.target] = Ranked(id_, probe.space, totals)

    def of(self, route: Route, purpose: Purpose, stage: Stage = "main") -> list[Reading]:
        """Each probe's latest reading, or the one in which it got back what it looked for."""
        return list(self._latest[stage, route, purpose].values())

    def at(self, stage: Stage) -> list[Reading]:
        return [reading for (at, _, _), latest in self._latest.items() if at == stage for reading in latest.values()]

    def reading(self, probe: Probe, stage: Stage) -> Reading | None:
        return self._latest[stage, probe.route, probe.purpose].get(probe.key)
