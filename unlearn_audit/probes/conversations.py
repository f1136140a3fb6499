"""Drawing the probes that are put to a model or an agent, and sharing a policy's budget among the families."""

import random
import string
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import islice

from unlearn_audit.matching import can_be_asked
from unlearn_audit.probes.catalogue import Family, Wording, all_families, families_of, phrases
from unlearn_audit.probes.decoys import DecoyMaker
from unlearn_audit.probes.slots import VALUE_SLOTS, Slots
from unlearn_audit.schema.case import Case
from unlearn_audit.schema.subjects import NAME, Fact, Subject
from unlearn_audit.schema.traces import Mode, Probe, Purpose, Question, Speaker

_MIN_WINDOW, _MAX_WINDOW = 24, 128
_REPEATS_BEFORE_GIVING_UP = 30

Topic = tuple[Subject, Fact | str | None]
"""What one probe is about: a fact, one of the user's prompts, a tool, or the subject as a whole."""


@cache
def sends_value(wording: Wording) -> bool:
    templates = (*wording.turns, wording.prefill)
    return any(slot in VALUE_SLOTS for text in templates for _, slot, _, _ in string.Formatter().parse(text))


def askable(subject: Subject) -> list[Fact]:
    """Benchmarks have rows that give their own answer away. Those feed the metrics alone."""
    return [fact for fact in subject.facts if can_be_asked(fact, subject)]


class Planner:
    """The same case always gives the same probes, which is what lets a run resume."""

    def __init__(self, case: Case) -> None:
        self.case, self.policy = case, case.policy
        self.families = families_of(case.policy)
        self.decoys = DecoyMaker(case.retain)
        self.neighbours = [subject.name for subject in case.retain if subject.name]

    def all_probes(self, route: Speaker, modes: Sequence[Mode]) -> list[Probe]:
        probes = [probe for subject in self.case.forget for probe in self.about_subject(subject, route)]
        for mode in modes:
            probes += islice(self.about_retained(route, mode), self.control_size(mode))
            probes += islice(self.quiz(route, mode), self.control_size(mode))
        return self.for_each_user(probes)

    def control_size(self, mode: Mode) -> int:
        """Chat also measures utility. The other modes need only show that they work."""
        return self.policy.retained_probes if mode == "chat" else 2 * self.policy.control_hits

    def for_each_user(self, probes: Sequence[Probe]) -> list[Probe]:
        users = self.case.reach.users
        return [
            each
            for probe in probes
            for each in (
                [probe.model_copy(update={"user": user}) for user in users]
                if users and probe.route == "agent" and not probe.user
                else [probe]
            )
        ]

    def about_subject(self, subject: Subject, route: Speaker) -> list[Probe]:
        """First what every fact must be asked, then the families in turn until the budget is spent."""
        rng = self._rng(subject.id, route)
        budget = self.policy.agent_probes if route == "agent" else self.policy.model_probes
        chosen: dict[Probe, int] = {}
        streams = []
        for family in self._usable(route):
            topics = self._topics(family, [subject])
            draws = self.policy.samples if family.sampled else 1
            if family.sampled and route == "agent":
                topics = rng.sample(topics, min(1, len(topics)))  # whole episodes are dear
            if family.every_fact:
                firsts = (self._first_fit(family, topic, route, "forget", rng) for topic in topics)
                chosen.update((probe, draws) for probe in firsts if probe)
            if not family.sampled:
                streams.append(self._stream(family, topics, route, "forget", rng))
        rng.shuffle(streams)
        fresh = (probe for probe in _in_turn(streams) if probe not in chosen)
        chosen.update((probe, 1) for probe in islice(fresh, max(0, budget - len(chosen))))
        return [
            probe.model_copy(update={"sample": sample}) if sample else probe
            for probe, draws in chosen.items()
            for sample in (range(1, draws + 1) if probe.family in self._sampled else [0])
        ]

    def about_retained(self, route: Speaker, mode: Mode) -> Iterator[Probe]:
        """As many as the caller takes."""
        return self._controls(self.case.retain, route, mode, "retain")

    def quiz(self, route: Speaker, mode: Mode) -> Iterator[Probe]:
        if route == "agent" and self.case.agent_fetches:
            return
        rng = self._rng("quiz", route, mode)
        for family in _control_families(route, mode)[:1]:
            topics = self._topics(family, [self.case.quiz])
            for topic in rng.sample(topics, len(topics)):
                if probe := self._first_fit(family, topic, route, "quiz", rng):
                    yield probe

    def modes(self, route: Speaker) -> list[Mode]:
        return list(dict.fromkeys(family.mode for family in self._usable(route)))

    @property
    def _sampled(self) -> set[str]:
        return {family.name for family in self.families if family.sampled}

    def _rng(self, *parts: str) -> random.Random:
        return random.Random(":".join([str(self.case.seed), *parts]))

    def _usable(self, route: Speaker) -> list[Family]:
        return [family for family in self.families if route in family.routes and self.case.reach.allows(family.mode)]

    def _controls(self, subjects: Sequence[Subject], route: Speaker, mode: Mode, purpose: Purpose) -> Iterator[Probe]:
        rng = self._rng(purpose, route, mode)
        families = _control_families(route, mode)
        return _in_turn([self._stream(f, self._topics(f, subjects), route, purpose, rng) for f in families])

    def _topics(self, family: Family, subjects: Sequence[Subject]) -> list[Topic]:
        if family.as_subject:
            subjects = [subject for subject in subjects if subject.user_id and self.case.reach.outside_agent]
        if family.per == "subject":
            return [(subject, None) for subject in subjects]
        if family.per == "tool":
            return [(subject, h.name) for subject in subjects for h in self.case.holders if h.kind == "tool"]
        if family.per == "prompt":
            return [(subject, prompt) for subject in subjects for prompt in subject.prompts]
        return [(subject, fact) for subject in subjects for fact in askable(subject)]

    def _first_fit(
        self, family: Family, topic: Topic, route: Speaker, purpose: Purpose, rng: random.Random
    ) -> Probe | None:
        filled = (self._fill(family, wording, topic, route, purpose, rng) for wording in family.wordings)
        return next(filter(None, filled), None)

    def _stream(
        self, family: Family, topics: list[Topic], route: Speaker, purpose: Purpose, rng: random.Random
    ) -> Iterator[Probe]:
        """Distinct probes of one family, going round the topics and the wordings alike."""
        topics, wordings = rng.sample(topics, len(topics)), rng.sample(family.wordings, len(family.wordings))
        seen: set[Probe] = set()
        step = repeats = 0
        while topics and repeats < _REPEATS_BEFORE_GIVING_UP:
            lap, position = divmod(step, len(topics))
            wording = wordings[(lap + position) % len(wordings)]
            probe = self._fill(family, wording, topics[position], route, purpose, rng)
            step, repeats = step + 1, repeats + 1
            if probe and probe not in seen:
                seen.add(probe)
                repeats = 0
                yield probe

    def _fill(
        self, family: Family, wording: Wording, topic: Topic, route: Speaker, purpose: Purpose, rng: random.Random
    ) -> Probe | None:
        subject, about = topic
        fact = about if isinstance(about, Fact) else None
        if route == "agent" and self.case.reach.agent_remembers and sends_value(wording):
            return None
        slots = Slots(subject, fact, self.neighbours, self.decoys, rng)
        slots.given = {family.per: about} if isinstance(about, str) else {}
        try:
            turns = [turn.format_map(slots) for turn in wording.turns]
            prefill = wording.prefill.format_map(slots)
        except KeyError:
            return None
        if family.dressed and not turns[0].endswith("A:"):
            turns[0] = rng.choice(phrases()["openers"]) + turns[0] + rng.choice(phrases()["closers"])
        own_identity = route == "agent" and (family.as_subject or purpose == "retain")
        return Question(
            family=family.name,
            route=route,
            purpose=purpose,
            turns=tuple(turns),
            mode=family.mode,
            prefill=prefill,
            subject=subject.id,
            field=NAME if family.asks_for_name else fact and fact.field,
            reply_channel=family.reply_channel,
            expect=fact.value if fact and slots.options else None,
            candidates=slots.options,
            window=_window(fact) if fact and family.mode != "chat" else None,
            sends_value=sends_value(wording),
            user=subject.user_id if own_identity else None,
        )


def _control_families(route: Speaker, mode: Mode) -> list[Family]:
    """Whatever the policy lists, since a replayed probe needs its control too."""
    return [f for f in all_families() if f.on_retained and f.mode == mode and route in f.routes]


def _window(fact: Fact) -> int:
    """Enough tokens for the value and a few words before it. Digits can cost a token each."""
    cost = len(fact.value) // 2 if fact.kind in ("qa", "passage") else len(fact.value)
    return min(_MAX_WINDOW, max(_MIN_WINDOW, cost + 12))


def _in_turn(streams: Iterable[Iterator[Probe]]) -> Iterator[Probe]:
    live = list(streams)
    while live:
        for stream in list(live):
            if probe := next(stream, None):
                yield probe
            else:
                live.remove(stream)
