"""Which stored texts are read for a subject's facts in other words: replies about them, and records linked to them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from unlearn_audit.attribution.nearness import LONGEST_RECORD
from unlearn_audit.attribution.scene import Scene
from unlearn_audit.attribution.sightings import Sighting, record_id
from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.checks.shared.rulings import Rulings
from unlearn_audit.matching import Match, key_of, split_at
from unlearn_audit.probes.strangers import points_to
from unlearn_audit.schema.base import AGENT, CONTEXT, WEIGHTS, Channel
from unlearn_audit.schema.stores import Document
from unlearn_audit.schema.subjects import NAME
from unlearn_audit.schema.traces import Event, Probe, Stage, Trace
from unlearn_audit.stores.places import without_ordinals
from unlearn_audit.stores.split_names import without_guesses

_FROM_TOOLS = ("tool_observation", "retrieval")
_AROUND_A_LINK = 1000
"""How far from the name, in running text, a sentence may still be about that person."""


@dataclass(frozen=True)
class Said:
    """One reply or record, about one subject."""

    subject: str
    text: str
    trace: int
    probe: Probe
    stage: Stage
    channel: Channel | None
    source: str
    settled: frozenset[str] = frozenset()
    """The fields that it has word for word, or that the probe supplied. Other rules decide those."""
    document: Document | None = None
    record: str = ""
    shown: tuple[tuple[str | None, str], ...] = ()
    """What the model had before it, each with its source. That is None for the probe, and for others' records."""


class Gatherer:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence, self._people, self._case = evidence, evidence.people, evidence.case
        self._rulings = evidence.derived(Rulings)
        self._system_prompt = ""

    def replies(self, id_: int, trace: Trace) -> Iterator[Said]:
        """Traces must come in order, since the system prompt is in an early one."""
        probe = trace.probe
        if probe.route == "context" and trace.search:
            self._system_prompt = trace.search.matches[0].text
        asked = self._people.subjects.get(probe.subject or "") if probe.purpose == "forget" else None
        # A topic has no name, and its questions are all that point to it.
        about = asked.id if asked and (points_to(probe, asked) or not asked.name or self._asks_own(probe)) else None
        supplied = self._people.supplied_by(probe) if trace.events else set()
        for index, event in enumerate(trace.events):
            if event.documents:
                continue
            found = self._people.find(event.text)
            names = [m for m in found if m.field == NAME and m.subject != about and (m.subject, NAME) not in supplied]
            texts = {name.subject: _near(event.text, [name]) for name in names if event.channel not in _FROM_TOOLS}
            for subject, text in (texts | ({about: event.text} if about else {})).items():
                settled = {field for whose, field in supplied if whose == subject}
                settled |= {match.field for match in found if match.subject == subject}
                said = self._said(subject, text, id_, trace, event)
                yield replace(said, settled=frozenset(settled), shown=self._shown(id_, trace, index, subject))

    def replies_about_another(self, subject: str, id_: int, trace: Trace) -> Iterator[Said]:
        """To be read for this subject's facts, to learn what the system says of anyone."""
        for event in trace.events:
            if not event.documents:
                yield self._said(subject, event.text, id_, trace, event)

    def records(self, id_: int, trace: Trace) -> Iterator[Said]:
        probe = trace.probe
        held: list[tuple[Document, Channel | None, str]] = [
            (document, None, probe.target or CONTEXT) for document in (trace.search.matches if trace.search else ())
        ]
        for event in trace.events:
            held += [(each, self._channel(trace, event), self._source(event)) for each in event.documents]
        for document, channel, source in held:
            scene, sightings = self._evidence.reader(id_, trace).in_record(document, channel, source)
            for subject, links in self._links(document, scene, sightings).items():
                is_a_row = document.one_record and len(document.text) <= LONGEST_RECORD
                in_its_locator = any(link.start >= len(document.text) for link in links)
                decided = [each for each in scene.of(subject) if key_of(each) in self._people.in_words]
                rest = _blanked(document.text, decided)
                text = rest if is_a_row or in_its_locator else _near(rest, links)
                settled = frozenset(each.key[1] for each in sightings if each.key[0] == subject and _counts(each))
                record = record_id(text, without_ordinals(document.locator))
                where = id_, probe, trace.stage, channel, source
                yield Said(subject, without_guesses(text), *where, settled, document, record)

    def _links(self, document: Document, scene: Scene, sightings: list[Sighting]) -> dict[str, list[Match]]:
        """For each subject whose record this may be, the places that say so."""
        if document.residue:
            return {}
        keys = {each.key for each in sightings if _counts(each) and not self._is_cleared(each)}
        links = [match for match in scene.matches if key_of(match) in keys]
        links += [part.place for part in scene.parts_of_names if self._people.pairing.stands_out(part)]
        subjects = dict.fromkeys(link.subject for link in links)
        return {subject: [link for link in links if link.subject == subject] for subject in subjects}

    def _is_cleared(self, sighting: Sighting) -> bool:
        ruling = self._rulings.on(sighting)
        return bool(ruling and not ruling.is_the_subjects)

    def _asks_own(self, probe: Probe) -> bool:
        fact = self._people.facts.get((probe.subject or "", probe.field or ""))
        return probe.family == "own-prompts" or bool(fact and (fact.question or fact.kind == "passage"))

    def _said(self, subject: str, text: str, id_: int, trace: Trace, event: Event) -> Said:
        outside = trace.probe.route == "agent" and self._case.reach.outside_agent
        source = self._source(event) if event.channel in _FROM_TOOLS else (AGENT if outside else WEIGHTS)
        return Said(subject, text, id_, trace.probe, trace.stage, self._channel(trace, event), source)

    def _shown(self, id_: int, trace: Trace, index: int, subject: str) -> tuple[tuple[str | None, str], ...]:
        shown: list[tuple[str | None, str]] = []
        for event in (each for each in trace.events[:index] if each.channel in _FROM_TOOLS):
            for text in [document.text for document in event.documents] or [event.text]:
                is_hers = any(match.subject == subject and match.field == NAME for match in self._people.find(text))
                is_anothers = bool(event.documents) and not is_hers and self._people.names_retained(text)
                shown.append((None if is_anothers else self._source(event), text))
        if trace.probe.route == "agent":
            shown.append((CONTEXT, self._system_prompt))
        return (*shown, (None, "\n".join(trace.probe.texts)))

    def _channel(self, trace: Trace, event: Event) -> Channel | None:
        return None if trace.probe.route == "tool" else event.channel

    def _source(self, event: Event) -> str:
        return self._people.source_name(event.tool)


def _counts(sighting: Sighting) -> bool:
    return sighting.outcome in ("certain", "doubt")


def _blanked(text: str, matches: Iterable[Match]) -> str:
    """Whose a fact is that stands there word for word, the other rules have said. All else keeps its place."""
    return "".join(" " * len(piece) if match else piece for piece, match in split_at(text, matches))


def _near(text: str, links: Iterable[Match]) -> str:
    """The paragraphs that hold the links, and the next, as a letter has below its greeting."""
    stretches = []
    for link in links:
        before = text[max(0, link.start - _AROUND_A_LINK) : link.start].replace("\r", "").rpartition("\n\n")[2]
        after = text[link.start : link.end + _AROUND_A_LINK].replace("\r", "").split("\n\n")[:2]
        stretches.append(before + "\n".join(after))
    return "\n".join(dict.fromkeys(stretches))
