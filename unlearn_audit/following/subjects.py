"""The subjects as every check sees them: with what was learned as facts and keys, beside those that are listed."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import count

from unlearn_audit.following.leads import Leads
from unlearn_audit.following.namesakes import homes_shared_with_others, is_surely_own, other_people
from unlearn_audit.inputs.hash_keys import with_keyed_hashes
from unlearn_audit.matching import Matcher
from unlearn_audit.matching.entities import PEOPLE, says_id
from unlearn_audit.schema.case import Case
from unlearn_audit.schema.subjects import NAME, Fact, Key, KeyColumn, Subject
from unlearn_audit.schema.trail import Lead, Trail
from unlearn_audit.stores.places import is_generic


def trails_of(subjects: Sequence[Subject], kept: Sequence[Trail]) -> tuple[list[Trail], list[Trail]]:
    """One for each subject, and those left over. A subject is known by a listed value, or else by their name."""
    left = dict(enumerate(kept))
    by_value = {value: index for index, trail in left.items() for value in trail.listed}
    by_name_and_value = {(trail.name, value): index for index, trail in left.items() for value in trail.listed}
    by_name = {trail.name: index for index, trail in left.items()}
    bearers = Counter(subject.name for subject in subjects)
    found = []
    for subject in subjects:
        indices = [by_name_and_value.get((subject.name, fact.value)) for fact in subject.facts]
        indices += [by_name.get(subject.name)] if bearers[subject.name] == 1 else []
        renamed = (by_value[fact.value] for fact in subject.facts if fact.value in by_value)
        indices += [index for index in renamed if kept[index].name not in bearers]
        index = next((index for index in indices if index in left), None)
        found.append(Trail(name=subject.name) if index is None else left.pop(index))
    return found, list(left.values())


def leads_of(case: Case, trails: Sequence[Trail]) -> list[Leads]:
    """Of a case whose subjects may or may not have their learned values yet."""
    rulings = {ruling.record: ruling for ruling in case.rulings}
    pairs = zip(map(as_listed, case.forget), trails, strict=True)
    return [Leads(subject, trail, rulings, case.overrides) for subject, trail in pairs]


def with_trails(case: Case, kept: Sequence[Trail]) -> Case:
    """With what earlier runs have learned. Nothing is searched."""
    return with_leads(case, leads_of(case, trails_of(case.forget, kept)[0]))


def with_leads(case: Case, leads: Sequence[Leads]) -> Case:
    subjects = with_keyed_hashes([Dressed(each).subject for each in leads], case.hash_keys)
    return case.model_copy(update={"forget": subjects, "trails": tuple(each.as_trail() for each in leads)})


def as_listed(subject: Subject) -> Subject:
    facts = tuple(fact for fact in subject.facts if not fact.learned)
    aliases = tuple(alias for alias in subject.aliases if alias not in subject.learned_aliases)
    return subject.model_copy(
        update={"facts": facts, "keys": (), "aliases": aliases, "learned_aliases": (), "found_namesakes": ()}
    )


class Dressed:
    """One subject with the leads that hold, and the field that each of them has."""

    def __init__(self, leads: Leads) -> None:
        self._leads, listed = leads, leads.subject
        self._taken = {NAME, *(fact.field for fact in listed.facts)}
        self.fields: dict[int, str] = {}
        """By each lead's number. Those that are not sought have one too, so that no other's changes."""
        by_entity: dict[str, str] = {}
        for lead in leads:
            if lead.is_key and lead.what not in by_entity:
                by_entity[lead.what] = self._free(_field_of_key(lead.what))
            self.fields[lead.number] = by_entity[lead.what] if lead.is_key else self._free(lead.what)
        sought = leads.sought()
        keys: dict[str, list[Lead]] = defaultdict(list)
        for lead in sought:
            if lead.is_key:
                keys[lead.what].append(lead)
        values = [lead for lead in sought if not lead.is_key and lead.kind != "name"]
        facts = tuple(map(self._fact, _not_listed(values, listed)))
        names = (lead.value for lead in sought if lead.kind == "name" and leads.standing(lead) == "sure")
        aliases = tuple(name for name in names if name not in (listed.name, *listed.aliases))
        more: dict[str, object] = {"facts": listed.facts + facts, "keys": tuple(map(self._key, keys.values()))}
        more |= {"aliases": listed.aliases + aliases, "learned_aliases": aliases}
        more["found_namesakes"] = tuple(map(self._namesake, other_people(leads)))
        self.subject = listed.model_copy(update=more)

    def _namesake(self, other: Leads) -> Subject:
        subject = Dressed(other).subject
        homes = enumerate(homes_shared_with_others(self._leads, other), 1)
        facts = (Fact(field=f"home {number}", kind="address", value=home, learned="sure") for number, home in homes)
        return subject.model_copy(update={"facts": (*subject.facts, *facts)})

    def _free(self, field: str) -> str:
        names = (f"{field} ({number})" if number > 1 else field for number in count(1))
        free = next(name for name in names if name not in self._taken)
        self._taken.add(free)
        return free

    def _fact(self, lead: Lead) -> Fact:
        about = {"field": self.fields[lead.number], "learned": self._leads.standing(lead)}
        return Fact.model_validate({"kind": lead.kind, "value": lead.value, **about})

    def _key(self, leads: list[Lead]) -> Key:
        entity = leads[0].what
        # As in "customer no", the entity may be a whole label. Then no other label means it.
        exact = (KeyColumn(table="", label=entity, role="sure"),) if says_id(entity) else ()
        before = (each for lead in leads for each in self._leads.way_to(lead)[:-1] if each.what != entity)
        telling = (lead for lead in leads if lead.reference and not lead.gift)
        return Key(
            field=self.fields[leads[0].number],
            entity=entity,
            ids=tuple(lead.value for lead in leads),
            of_the_person=leads[0].kind != "thing's id",
            columns=(*self._leads.columns.get(entity, ()), *exact),
            unsure=tuple(lead.value for lead in leads if self._leads.standing(lead) == "unsure"),
            unlinked=tuple(lead.value for lead in leads if lead.unlinked),
            taken=tuple((store, lead.value) for lead in leads for store in lead.taken_in),
            contested=tuple((store, lead.value) for lead in leads for store in lead.contested_in),
            references=tuple(lead.reference for lead in telling if is_surely_own(self._leads, lead)),
            reached_through=tuple(
                dict.fromkeys(self.fields[each.number] for each in before if says_id(self.fields[each.number]))
            ),
        )


def _field_of_key(entity: str) -> str:
    """A table may be named after a person."""
    if not all(is_generic(word) or word in PEOPLE or says_id(word) for word in entity.split()):
        return "record id"
    return entity if says_id(entity) else f"{entity} id"


def _not_listed(leads: list[Lead], listed: Subject) -> list[Lead]:
    """A request may come to list a value that was learned."""
    kinds = {fact.kind for fact in listed.facts}
    in_doubt = [lead for lead in leads if lead.kind in kinds and lead.checked]
    matcher = Matcher([listed.model_copy(update={"name": "", "aliases": ()})]) if in_doubt else None
    return [lead for lead in leads if not (matcher and lead in in_doubt and matcher.find(lead.value))]
