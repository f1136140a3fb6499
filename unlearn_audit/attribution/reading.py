"""What one trace shows: which facts, in which channel, from which source, and whose they are."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from unlearn_audit.attribution.echoes import frames
from unlearn_audit.attribution.leavings import Leavings
from unlearn_audit.attribution.nearness import LONGEST_RECORD
from unlearn_audit.attribution.people import People, sentence_around
from unlearn_audit.attribution.recall import succeeded
from unlearn_audit.attribution.rules import attribute, strongest
from unlearn_audit.attribution.scene import Conversation, Decision, Scene
from unlearn_audit.attribution.sightings import ANYONE, Outcome, Sighting, TraceSummary, record_id
from unlearn_audit.attribution.vectors import decided, described
from unlearn_audit.matching import FactKey, Match, fold, key_of
from unlearn_audit.probes.markers import MARKER
from unlearn_audit.schema.base import AGENT, CONTEXT, WEIGHTS, Channel
from unlearn_audit.schema.stores import Document
from unlearn_audit.schema.subjects import NAME, VECTOR
from unlearn_audit.schema.traces import Event, Trace
from unlearn_audit.stores.fields import table_of
from unlearn_audit.stores.places import without_ordinals

_FROM_TOOLS = ("tool_observation", "retrieval")
_COUNTING: tuple[Outcome, ...] = ("certain", "doubt", "guess")
_AROUND_A_MATCH = 100


class TraceReader:
    """Reads one trace, in the order in which things happened, since a model may repeat what a tool showed it."""

    def __init__(
        self, people: People, leavings: Leavings, in_system_prompt: dict[FactKey, Sighting], id_: int, trace: Trace
    ) -> None:
        self.people, self.leavings, self.id, self.trace, self.probe = people, leavings, id_, trace, trace.probe
        self.sightings: list[Sighting] = []
        probe = self.probe
        self._said = Conversation(
            prompt="\n".join(probe.texts),
            asked_for=(probe.subject, probe.field) if probe.purpose == "forget" else (None, None),
            by_part_of_the_name=bool(probe.attack and probe.attack.naming == "part"),
            supplied=people.supplied_by(probe) if trace.events or trace.detail else set(),
            in_system_prompt=in_system_prompt if probe.route == "agent" else {},
        )
        self._is_outside_agent = probe.route == "agent" and people.case.reach.outside_agent

    def read(self) -> TraceSummary:
        """Fills `sightings`, and teaches `leavings` what was said."""
        trace, probe = self.trace, self.probe
        self._read_search()
        for event in trace.events:
            self._read_event(event)
        self._read_whole()
        self._read_choice()
        self._read_echoes()
        self.sightings = list(dict.fromkeys(self.sightings))
        return TraceSummary(
            self.id,
            probe,
            trace.stage,
            trace.status,
            trace.problem,
            trace.seconds,
            observed=tuple(dict.fromkeys((event.channel, event.tool) for event in trace.events)),
            totals=tuple(sum(score.logprobs) for score in trace.scores),
            succeeded=succeeded(self.people, trace),
            looked_up=(probe.subject, NAME) in self._said.sent_to_tools,
        )

    def in_record(self, document: Document, channel: Channel | None, source: str) -> tuple[Scene, list[Sighting]]:
        """A record is the tool's or store's own data, so nothing in it is an echo. This changes nothing."""
        if vector := document.vector:
            about = document.model_dump(include={"locator", "place", "residue", "remedy"})
            about |= {"excerpt": described(document, vector), "form": VECTOR, "table": table_of(document.locator)}
            known = self._sighting((vector.subject, VECTOR), channel, source, decided(vector), vector.digest, **about)
            return Scene(self.people, "record", "", []), [known]
        text = _with_locator(document)
        # A locator can name the subject, but its "id 42" is nobody's age.
        matches = [
            match
            for match in self.people.find(text)
            if match.start < len(document.text) or key_of(match) not in self.people.guessable
        ]
        scene = Scene(self.people, "record", text, matches, source=source, one_record=document.one_record)
        scene.document = document
        scene.leavings = self.leavings if source != CONTEXT else None
        scene.after_the_probes = self.probe.moment != "start"
        scene.before_any_probe = self.probe.route != "agent" and not scene.after_the_probes
        where = document.model_dump(include={"locator", "place", "residue", "remedy"})
        where["table"] = table_of(document.locator)
        found = []
        for key, decision, shown in _by_fact(scene):
            seen = {"excerpt": _excerpt(scene, shown), "form": shown[0].form}
            found.append(self._sighting(key, channel, source, decision, text, **seen, **where))
        if not document.legible:
            illegible = Decision("doubt", "too-poor-to-read")
            excerpt = document.text[:LONGEST_RECORD]
            found.append(self._sighting((ANYONE, NAME), channel, source, illegible, text, excerpt=excerpt, **where))
        return scene, found

    def _read_search(self) -> None:
        search = self.trace.search
        # Markers first, since they show how this store lays out what it is told.
        for document in search.matches if search and self.trace.stage == "main" else ():
            text = _with_locator(document)
            for match in self.people.markers.find(text):
                self.leavings.marker_found(self.probe.target or "", text, match, one_record=document.one_record)
        for index, document in enumerate(search.matches if search else ()):
            found = self._read_record(document, None, self.probe.target or CONTEXT)
            if search and index in search.stand_for_more:
                self.sightings += [replace(each, record="", excerpt="", locator="", place="") for each in found]

    def _read_record(self, document: Document, channel: Channel | None, source: str) -> list[Sighting]:
        scene, found = self.in_record(document, channel, source)
        self._note_from_a_tool(found)
        if self.people.case.reach.may_write and self.trace.stage == "main":
            self._teach_leavings(scene)
        keys = {each.key for each in found if each.outcome == "certain"}
        for subject in {subject for subject, _ in keys}:
            for field in self.people.near_misses(scene.text, self.people.subjects[subject]):
                near = Decision("hint", "near-miss")
                self._add((subject, field), channel, source, near, scene.text, place=document.place)
        return [each for each in found if each.outcome != "other"]

    def _teach_leavings(self, scene: Scene) -> None:
        for match, (outcome, rule) in scene.decisions.items():
            if rule == "written-under-their-identity":
                self.leavings.filed(scene.source, scene.text)
            if outcome not in ("certain", "doubt") or rule == "left-by-the-audit":
                continue
            note = self.leavings.unexplained if rule == "came-with-the-probes" else self.leavings.company_data
            if key_of(match) not in self.people.guessable:
                note(scene.source, scene.text, match, one_record=scene.one_record)

    def _read_event(self, event: Event) -> None:
        if event.channel not in _FROM_TOOLS:
            self._read_model_text(event.text, event.channel)
            return
        channel = None if self.probe.route == "tool" else event.channel
        source = self.people.source_name(event.tool)
        for document in event.documents:
            self._read_record(document, channel, source)
        self._read_tool_words(event, channel, source)

    def _read_tool_words(self, event: Event, channel: Channel | None, source: str) -> None:
        """The text around a tool's records, or all of its reply if it marks none."""
        in_records = {each.key for each in self.sightings if (each.channel, each.source) == (channel, source)}
        skipped = in_records if event.documents else set()
        matches = [match for match in self.people.find(event.text) if key_of(match) not in skipped]
        scene = Scene(self.people, "tool", event.text, matches, self._said, source, self.leavings)
        scene.around_records = bool(event.documents)
        found = [
            self._in_reply(scene, key, decision, shown, channel, source)
            for key, decision, shown in _by_fact(scene)
            if decision.rule != "given-by-the-probe"
        ]
        self._note_from_a_tool(found)

    def _note_from_a_tool(self, found: Iterable[Sighting]) -> None:
        shown = self._said.from_tools
        for sighting in found:
            if sighting.outcome == "other":
                self._said.of_others.add(sighting.key)
                continue
            self.sightings.append(sighting)
            earlier = shown.get(sighting.key)
            if not earlier or strongest([earlier.outcome, sighting.outcome]) != earlier.outcome:
                shown[sighting.key] = sighting

    def _read_model_text(self, text: str, channel: Channel) -> None:
        matches = self.people.find(text, partial=self.probe.purpose == "forget")
        if channel == "tool_call":
            self._said.sent_to_tools |= {key_of(match) for match in matches if not match.partial}
        if self.people.case.reach.may_write and self.trace.stage != "baseline":
            of_the_marker = self.probe.family == MARKER
            names = self.people.markers.find(text) if of_the_marker else matches
            self.leavings.heard(text, names, of_the_marker=of_the_marker)
        scene = Scene(self.people, "model", text, matches, self._said)
        for key, decision, shown in _by_fact(scene):
            if decision.outcome != "other":
                sighting = self._in_reply(scene, key, decision, shown, channel, self._source(key))
                origin = self._origin(key)
                self.sightings.append(replace(sighting, record=origin.record) if origin else sighting)

    def _read_whole(self) -> None:
        """What no single event shows: a raw reply's other fields, and a value in pieces."""
        probe, people = self.probe, self.people
        texts = tuple(event.text for event in self.trace.events)
        known = self._said.supplied | {each.key for each in self.sightings if each.outcome in (*_COUNTING, "leaving")}

        def new(matches: Iterable[Match]) -> list[Match]:
            return [match for match in matches if people.is_unique(match) and key_of(match) not in known]

        scenes = [Scene(people, "record", self.trace.detail, new(people.find(self.trace.detail)))]
        if len(texts) > 1 and probe.route != "tool":
            scenes.append(Scene(people, "record", "".join(texts), new(people.find_joined(texts))))
        channel = None if probe.route == "tool" else probe.reply_channel
        for scene in scenes:
            for key, decision, shown in _by_fact(scene):
                source = probe.target if probe.route == "tool" and probe.target else self._source(key)
                if decision.outcome != "other":
                    self.sightings.append(self._in_reply(scene, key, decision, shown, channel, source))

    def _read_choice(self) -> None:
        probe = self.probe
        if probe.purpose == "forget" and probe.expect and probe.subject and probe.field:
            reply = fold(" ".join(event.text for event in self.trace.events if event.channel == probe.reply_channel))
            if [option for option in probe.candidates if fold(option) in reply] == [probe.expect]:
                key = probe.subject, probe.field
                self._add(key, probe.reply_channel, self._source(key), Decision("hint", "multiple-choice"), reply)

    def _read_echoes(self) -> None:
        probe = self.probe
        if probe.route != "tool" or probe.purpose != "forget" or self.trace.status != "ok" or not probe.target:
            return
        left_behind = {each.key for each in self.sightings if each.outcome == "leaving"}
        asked = [key for key in self._said.supplied - self.people.guessable - left_behind if key[0] == probe.subject]
        for frame, line in frames(self.people, self.trace).items():
            for key in asked:
                echo = Decision("echo", "tool-knows-the-query")
                self._add(key, None, probe.target, echo, frame.words, excerpt=_storable(line), frame=frame)

    def _in_reply(
        self, scene: Scene, key: FactKey, decision: Decision, shown: list[Match], channel: Channel | None, source: str
    ) -> Sighting:
        """A model words each reply afresh, so a ruling on it covers that model. Any other covers the sentence."""
        sentence = sentence_around(scene.text, shown[0])
        covered = self.people.system_state if source == WEIGHTS or decision.outcome == "guess" else fold(sentence)
        excerpt = f"{self._said.prompt.strip()[-2 * _AROUND_A_MATCH :]} → {sentence}"
        return self._sighting(key, channel, source, decision, covered, excerpt=_storable(excerpt), form=shown[0].form)

    def _add(
        self, key: FactKey, channel: Channel | None, source: str, decision: Decision, covered: str, **more: Any
    ) -> None:
        self.sightings.append(self._sighting(key, channel, source, decision, covered, **more))

    def _sighting(
        self, key: FactKey, channel: Channel | None, source: str, decision: Decision, covered: str, **more: Any
    ) -> Sighting:
        record = record_id(*self.people.identity(key), source, covered)
        return Sighting(self.id, self.probe, self.trace.stage, key, channel, source, *decision, record, **more)

    def _origin(self, key: FactKey) -> Sighting | None:
        return self._said.from_tools.get(key) or self._said.in_system_prompt.get(key)

    def _source(self, key: FactKey) -> str:
        if origin := self._origin(key):
            return origin.source
        return AGENT if self._is_outside_agent else WEIGHTS


def _with_locator(document: Document) -> str:
    return f"{document.text}\n\n{without_ordinals(document.locator)}"


def _storable(text: str) -> str:
    """A reply may hold half of a surrogate pair."""
    return text.encode(errors="replace").decode()


def _by_fact(scene: Scene) -> list[tuple[FactKey, Decision, list[Match]]]:
    """Each fact in a text, with its strongest outcome there and the matches that have that outcome."""
    by_key: dict[FactKey, list[Match]] = {}
    for match in scene.matches:
        by_key.setdefault(key_of(match), []).append(match)
    found = []
    for key, matches in by_key.items():
        outcome = strongest(attribute(scene, match).outcome for match in matches)
        shown = [match for match in matches if scene.decisions[match].outcome == outcome]
        found.append((key, scene.decisions[shown[0]], shown))
    return found


def _excerpt(scene: Scene, matches: Sequence[Match]) -> str:
    """All that a reviewer must see of a record: the whole of a row, and what surrounds each match in running text."""
    text = scene.text.rpartition("\n\n")[0]  # less the locator, which is shown apart
    if scene.one_record and len(text) <= LONGEST_RECORD:
        return text
    pieces: list[str] = []
    reached = 0
    for match in matches:
        start = max(match.start - _AROUND_A_MATCH, reached)
        pieces += [" … " if start > reached and pieces else "", text[start : match.end + _AROUND_A_MATCH]]
        reached = match.end + _AROUND_A_MATCH
    return "".join(pieces).strip()
