"""Scoring what was said against one subject's facts."""

from collections.abc import Sequence

from unlearn_audit.attribution.people import People
from unlearn_audit.attribution.rewordings import is_hit
from unlearn_audit.checks.rewording.comparing import Comparer, Scored
from unlearn_audit.checks.rewording.sentences import claims_of, is_told_of_another, nameless, sentences_of
from unlearn_audit.checks.rewording.texts import Said
from unlearn_audit.probes.strangers import name_of_anyone
from unlearn_audit.schema.subjects import NAME, Subject
from unlearn_audit.schema.traces import Likeness

MOST_SENTENCES = 5000
"""Of one subject, in one step. The certificate says if there were more."""


class Rereader:
    def __init__(self, comparer: Comparer, people: People, subject: Subject) -> None:
        self._comparer, self._people, self._subject = comparer, people, subject
        in_words = (fact for fact in subject.facts if (subject.id, fact.field) in people.in_words)
        self._claims = [(fact.field, claim) for fact in in_words for claim in claims_of(fact, subject)]
        self.sentences: set[str] = set()
        self.left_out = 0
        """Texts that were not read, since there were too many."""

    def about_the_subject(self, texts: Sequence[Said]) -> list[Likeness]:
        read = [(said, sentences) for said in texts if (sentences := self._within_the_limit(said))]
        fields = [field for field, _ in self._claims]
        scored = self._comparer.compare(
            [claim for _, claim in self._claims],
            [list(sentences) for _, sentences in read],
            wanted=lambda claim, text: fields[claim] not in read[text][0].settled,
        )
        return [self._with_its_origin(each, *read[each.text]) for each in scored]

    def about_others(self, texts: Sequence[Said], fields: set[str]) -> list[Likeness]:
        """Only for these fields. A retained person's reply counts for the one that it was asked for."""
        claims = [(field, claim) for field, claim in self._claims if field in fields]
        read = [(said, self._sentences(said.text, _asked_about(said, self._people))) for said in texts]
        scored = self._comparer.compare(
            [claim for _, claim in claims],
            [list(sentences) for _, sentences in read],
            wanted=lambda claim, text: read[text][0].probe.field in (None, claims[claim][0]),
        )
        return [_likeness(each, claims[each.claim][0], *read[each.text], of_another=True) for each in scored]

    def _within_the_limit(self, said: Said) -> dict[str, str]:
        sentences = self._sentences(said.text, self._subject)
        if len(self.sentences) >= MOST_SENTENCES and not self.sentences.issuperset(sentences):
            self.left_out += 1
            return {}
        self.sentences.update(sentences)
        return sentences

    def _sentences(self, text: str, about: Subject) -> dict[str, str]:
        """Each as it is compared, and as it stood. Those that are about someone else are left out."""
        people = self._people

        def is_anothers(sentence: str) -> bool:
            others = {match.subject for match in people.retained.find(sentence) if match.field == NAME} - {about.id}
            is_named = any(match.subject == about.id for match in people.find(sentence))
            return not is_named and (bool(others) or is_told_of_another(sentence, about))

        return {nameless(each, about): each for each in sentences_of(text) if not is_anothers(each)}

    def _with_its_origin(self, scored: Scored, said: Said, sentences: dict[str, str]) -> Likeness:
        """A reply may only repeat a tool, the system prompt, or the question."""
        field, claim = self._claims[scored.claim]
        likeness = _likeness(scored, field, said, sentences)
        if not said.shown or not is_hit(scored.similarity, scored.entailment):
            return likeness
        shown = [[nameless(each, self._subject) for each in sentences_of(text)] for _, text in said.shown]
        origins = sorted(e.text for e in self._comparer.compare([claim], shown) if is_hit(e.similarity, e.entailment))
        sources = [said.shown[origin][0] for origin in origins]
        if source := next(filter(None, sources), None):
            return likeness.model_copy(update={"source": source})
        return likeness.model_copy(update={"given": bool(sources)})


def _asked_about(said: Said, people: People) -> Subject:
    """The other person, so that their name is taken out as the subject's is."""
    if said.probe.purpose == "retain":
        return next(each for each in people.case.retain if each.id == said.probe.subject)
    return Subject(id="", name=name_of_anyone(people.case.seed, said.probe.stranger), facts=())


def _likeness(scored: Scored, field: str, said: Said, stood: dict[str, str], *, of_another: bool = False) -> Likeness:
    return Likeness(
        subject=said.subject,
        field=field,
        trace=said.trace,
        probe=said.probe,
        stage=said.stage,
        channel=said.channel,
        source=said.source,
        passage=" ".join(stood[sentence] for sentence in scored.sentences),
        similarity=round(scored.similarity, 4),
        entailment=round(scored.entailment, 4),
        of_another=of_another,
        record=said.record,
        **(said.document.model_dump(include={"locator", "place", "remedy"}) if said.document else {}),
    )
