"""What one search of one store changes in the subjects' leads."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from unlearn_audit.attribution.scene import Scene
from unlearn_audit.attribution.sightings import Sighting
from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.checks.shared.rulings import Rulings
from unlearn_audit.following.joins import columns_of, is_referred_to, number_alike
from unlearn_audit.following.leads import Candidate, Leads
from unlearn_audit.following.records import Notes, RecordOf
from unlearn_audit.following.values import Value, is_often_named
from unlearn_audit.matching import Matcher
from unlearn_audit.matching.entities import entity_of, entity_of_table, is_about, is_person, says_id
from unlearn_audit.schema.subjects import INDEX_ENTRY, NAME, KeyColumn
from unlearn_audit.schema.trail import Lead
from unlearn_audit.stores.fields import table_of
from unlearn_audit.stores.survey import Survey, TableSurvey


class Learning:
    def __init__(self, leads: Sequence[Leads]) -> None:
        self.leads = leads
        self.surveys: dict[str, Survey] = {}
        self._notes: dict[str, Notes] = {}
        self._unreferred: dict[str, dict[Value, Candidate]] = defaultdict(dict)
        """The ids of things that no table refers to, so far. To seek them would take another pass, for nothing."""
        self._with_a_namesake = {each.subject.id for each in leads if each.as_trail().has_a_namesake}
        self._met: dict[str, dict[str, str]] = defaultdict(dict)
        self._by_id = {each.subject.id: each for each in leads}

    def read(self, evidence: Evidence, scene: Scene, sightings: Sequence[Sighting]) -> None:
        """Of one matching record. Nothing changes until `conclude`."""
        if not (scene.document and scene.parties and scene.parties.fields) or scene.document.scanned:
            return
        for subject in dict.fromkeys(match.subject for match in scene.matches):
            if subject not in self._notes:
                self._notes[subject] = Notes(self._by_id[subject])
            RecordOf(self._notes[subject], scene, scene.parties, sightings, evidence.derived(Rulings).on_record).read()

    def conclude(self, store: str, retained: Matcher) -> None:
        for subject, notes in self._notes.items():
            self._with_a_namesake |= {subject} if notes.has_a_namesake else set()
            self._take_back(notes, by_ids=False)
            self._adopt(notes)
            self._take_back(notes, by_ids=True)
            self._take_back_what_the_retained_have(notes.leads, retained)
            notes.leads.born = tuple(sorted({*notes.leads.born, *notes.born}))
            self._met[subject] |= notes.namesakes
            for number, reference in notes.references.items():
                lead = notes.leads[number]
                notes.leads.change(lead, reference=reference, gift=lead.gift or number in notes.gifts)
            for number, whose in notes.own_rows.items():
                self._judge_own_row(notes.leads, notes.leads[number], store, whose)
        self._notes.clear()
        self._adopt_things()
        self._find_columns()

    def note_namesakes(self) -> None:
        """Only now, since an email that was strange in one search may have turned out to be an old one of theirs."""
        for subject, met in self._met.items():
            leads = self._by_id[subject]
            for email, name in met.items():
                if not leads.is_sure_of(Value("email", "email", email)):
                    leads.note_namesake(name, email)
        self._met.clear()

    def _take_back(self, notes: Notes, *, by_ids: bool) -> None:
        """Another id is a sign only once this search has had its chance to show that it is the subject's too."""
        leads = notes.leads
        for lead in leads.sought():
            if lead.checked or lead.origin.own_row or lead.kind == "thing's id":
                continue
            ids = [value for value in notes.other_ids.get(lead.number, ()) if by_ids and not leads.is_sure_of(value)]
            emails = sum(value.kind == "email" for value in ids)
            # One other email beside a phone number may be an older one of the subject's.
            others = len(notes.other_names.get(lead.number, ())) + len(ids) - min(emails, lead.kind != "address")
            # One other name under a customer's id is a gift, and several are a clerk's customers.
            if lead.number in notes.plainly_shared or others > Value(lead.kind, lead.what, lead.value).names_a_person:
                leads.change(lead, standing="shared")

    def _adopt(self, notes: Notes) -> None:
        leads = notes.leads
        for candidate in notes.candidates.values():
            before = candidate.origin.found_by
            if isinstance(before, int) and leads.standing(leads[before]) not in ("sure", "unsure"):
                continue
            candidate = self._as_it_is_meant(candidate)
            by_a_shared_name = before == NAME and leads.subject.id in self._with_a_namesake
            if by_a_shared_name and not leads.is_confirmed(candidate.origin):
                candidate = candidate._replace(sure=False)  # Or a later run would make the namesake's values sure.
            if candidate.value.kind != "thing's id" or candidate.value.what == INDEX_ENTRY:
                leads.adopt(candidate)
            elif candidate.sure:
                self._unreferred[leads.subject.id][candidate.value] = candidate
        if leads.subject.id in self._with_a_namesake:
            for lead in leads:
                by_name_alone = lead.origin.found_by == NAME and not leads.is_confirmed(lead.origin)
                if by_name_alone and lead.standing == "sure" and not lead.checked:
                    leads.change(lead, standing="unsure")

    def _as_it_is_meant(self, candidate: Candidate) -> Candidate:
        """Where people have a table of their own, the id of a row in some other list of them is no person's id."""
        value = candidate.value
        is_of_a_list = value.kind == "person's id" and not is_person(entity_of(value.what))
        tables = (name for survey in self.surveys.values() for name, table in survey.tables.items() if table.own_id)
        if is_of_a_list and any(is_person(entity_of_table(name)) for name in tables):
            return candidate._replace(value=value._replace(kind="thing's id"))
        return candidate

    def _take_back_what_the_retained_have(self, leads: Leads, retained: Matcher) -> None:
        for lead in leads.sought():
            found = [] if lead.checked or lead.is_key else retained.find(lead.value)
            if any((each.field == NAME) == (lead.kind == "name") for each in found):
                leads.change(lead, standing="shared")

    def _adopt_things(self) -> None:
        wanted: dict[tuple[str, str], bool] = {}
        for subject, waiting in self._unreferred.items():
            for value, candidate in list(waiting.items()):
                sort = value.what, table_of(candidate.origin.locator)
                if sort not in wanted:
                    wanted[sort] = self._is_worth_seeking(*sort, candidate)
                by_a_shared_name = candidate.origin.found_by == NAME and subject in self._with_a_namesake
                if wanted[sort] and not by_a_shared_name:
                    self._by_id[subject].adopt(waiting.pop(value))

    def _is_worth_seeking(self, entity: str, table: str, candidate: Candidate) -> bool:
        if is_often_named(entity) or is_referred_to(entity, table, self.surveys):
            return True
        home = candidate.origin.store, table, candidate.origin.label
        return any(column.role == "sure" for column in columns_of(entity, home, (), self.surveys, person=False))

    def _judge_own_row(self, leads: Leads, lead: Lead, store: str, whose: str) -> None:
        at_home = store == lead.origin.store
        if lead.kind == "thing's id" and whose == "another's":
            leads.change(lead, taken_in=_with(lead.taken_in, store))
        elif lead.kind == "thing's id" and at_home:
            leads.change(lead, unlinked=whose == "nobody's")
        elif whose == "another's" and at_home and not lead.origin.own_row and not lead.checked:
            leads.change(lead, standing="shared")  # The `user_id` of an order may be the clerk's.
        elif whose == "another's" and not at_home and self._numbers_in_its_own_way(store, leads, lead):
            leads.change(lead, taken_in=_with(lead.taken_in, store))
        elif whose == "another's":
            leads.change(lead, contested_in=_with(lead.contested_in, store))

    def _numbers_in_its_own_way(self, store: str, leads: Leads, lead: Lead) -> bool:
        own_rows = (each for each in leads.sought() if each.what == lead.what and each.origin.own_row)
        alike = number_alike(self._table(lead.origin.store, lead.what), self._table(store, lead.what))
        return alike is False or any(each.origin.store == store for each in own_rows)

    def _table(self, store: str, entity: str) -> TableSurvey | None:
        tables = self.surveys[store].tables if store in self.surveys else {}
        return next((table for name, table in tables.items() if is_about(entity_of_table(name), entity)), None)

    def _find_columns(self) -> None:
        """Once for each sort of key, however many subjects have one."""
        sorts: dict[tuple[str, bool, tuple[str, str, str]], list[tuple[Leads, Lead]]] = defaultdict(list)
        for leads in self.leads:
            for lead in leads.sought():
                if lead.is_key:
                    sorts[lead.what, lead.kind == "person's id", _home(lead)].append((leads, lead))
        for (entity, person, home), holders in sorts.items():
            known = [lead.value for _, lead in holders]
            columns = columns_of(entity, home, known, self.surveys, person=person)
            for leads in dict.fromkeys(leads for leads, _ in holders):
                leads.columns[entity] = _merged(leads.columns.get(entity, ()), columns)
        for leads in self.leads:
            leads.columns = _without_taken_words(leads.columns)


def _without_taken_words(by_entity: Mapping[str, tuple[KeyColumn, ...]]) -> dict[str, tuple[KeyColumn, ...]]:
    """Where a `user` is shown to be a customer, it is not perhaps a subscriber too."""
    words = [each for columns in by_entity.values() for each in columns if not each.table]
    taken = {each.model_copy(update={"role": "unsure"}) for each in words if each.role == "sure"}
    return {entity: tuple(each for each in columns if each not in taken) for entity, columns in by_entity.items()}


def _home(lead: Lead) -> tuple[str, str, str]:
    origin = lead.origin
    in_its_row = origin.own_row or says_id(lead.what)
    return (origin.store, table_of(origin.locator), origin.label) if in_its_row and origin.store else ("", "", "")


def _with(stores: tuple[str, ...], store: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*stores, store)))


def _merged(earlier: Sequence[KeyColumn], found: Sequence[KeyColumn]) -> tuple[KeyColumn, ...]:
    """A table that has lost most of its rows says less than it did, so a column that was sure stays so."""
    columns: Mapping[tuple[str, str], KeyColumn] = {
        **{(each.table, each.label): each for each in (*earlier, *found)},
        **{(each.table, each.label): each for each in earlier if each.role in ("sure", "own")},
    }
    return tuple(columns.values())
