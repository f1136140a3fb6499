"""Which columns hold a key, where the label alone does not say so.

In this order: a declared foreign key; the label; whether the rows of other people hold those people's ids there; and
how unlikely it is that the column's values would all be ids by chance.
"""

import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Literal, NamedTuple

from unlearn_audit.matching.entities import entity_of, entity_of_table, is_about, is_person, label_words, says_id
from unlearn_audit.schema.subjects import IN_A_LIST, KEYED_BY, KeyColumn
from unlearn_audit.stores.survey import ColumnSurvey, Survey, TableSurvey

_BY_CHANCE = 0.05
_CONTAINED = 0.8
"""Not all: the rows of people who were deleted before may be left too."""
_LEAST_GAP, _GAP_IN_VALUES = 0.05, 8
"""n random ids stop short of their table's ends by more than 8 / n of its range only one time in 300."""
_MEASURE = re.compile(
    r"\b(?:qty|quantity|amount|price|total|sum|count|cents?|cost|fee|tax|balance|score|points?|rank|rating|level|stock"
    r"|size|length|width|height|weight|grams?|bytes|ms|seconds?|minutes?|duration|age|year|month|day|hour|date|time"
    r"|version|position|index|line|page|port|zip|postcode|postal|pin|value|units?|views?|tokens?|status|menge|anzahl)\b"
)
_NOT_A_PERSON = re.compile(
    r"\b(?:product|sku|item|article|variant|category|store|shop|branch|warehouse|supplier|vendor|plan|campaign|country"
    r"|order|invoice|payment|ticket|shipment|house|street|doc|document|chunk|message|event|job|task|batch|build)$"
)
_A_PERSON = re.compile(
    r"\b(?:buyer|purchaser|payer|owner|holder|requester|requestor|author|sender|recipient|caller|reporter|reviewer|by"
    r"|party|subject|who|uid|cid|thread|namespace|prefix|memories|memory)$"
)
_AGENT_MEMORY = ("checkpoints", "checkpoint_blobs", "checkpoint_writes", "writes", "store")
"""LangGraph's tables, whose threads and namespaces are often named after the user."""

Role = Literal["own", "sure", "unsure", "unrelated"]


class Ids(NamedTuple):
    """A table's own ids."""

    table: str
    column: ColumnSurvey
    complete: bool


def columns_of(
    entity: str, home: tuple[str, str, str], known: Collection[str], surveys: Mapping[str, Survey], *, person: bool
) -> tuple[KeyColumn, ...]:
    """`home` is the store, table and label of the key's own column, as far as they are known. `known` are its ids."""
    tables = [(store, name, table) for store, survey in surveys.items() for name, table in survey.tables.items()]
    ids = _own_ids(entity, home, tables)
    found: dict[tuple[str, str], Role] = {(home[1], home[2]): "own"} if home[1] else {}
    joins = _Joins(entity, ids, known, tables, person=person)
    for store, name, table in tables:
        for label in dict.fromkeys([*table.references, *table.columns]):
            role = joins.role_of(surveys[store], name, table, label)
            if role:
                found.setdefault((name, label), role)
    if says_id(home[2]) and is_about(home[2], entity):
        found["", home[2]] = "sure"  # `KundenNr` is spelled like none of the usual labels for a "kunde".
    if person and not says_id(entity):
        found |= _other_words(entity, found, joins)
    return tuple(KeyColumn(table=table, label=label, role=role) for (table, label), role in found.items())


def _other_words(entity: str, found: Mapping[tuple[str, str], Role], joins: "_Joins") -> dict[tuple[str, str], Role]:
    """Logs and memories call a customer a user. That is sure once some table shows that they are the same."""
    shown = {entity_of(label).rpartition(" ")[2] for (_, label), role in found.items() if role == "sure"}
    usual = {"user", entity.rpartition(" ")[2] if is_person(entity) else "customer"}
    words = sorted(word for word in usual | shown if is_person(word) and word != entity)
    own = (word for word in words if is_about(entity, word) or not joins.has_a_table(word))
    return {("", word): "sure" if word in shown or is_about(entity, word) else "unsure" for word in own}


def is_referred_to(entity: str, table: str, surveys: Mapping[str, Survey]) -> bool:
    others = [other for survey in surveys.values() for name, other in survey.tables.items() if name != table]
    declared = any(table in map(str.lower, other.references.values()) for other in others)
    return declared or any(is_about(label, entity) for other in others for label in (*other.columns, *other.long_ids))


def number_alike(one: TableSurvey | None, other: TableSurvey | None) -> bool | None:
    """Whether two tables of people give the same people the same ids. None if they have nobody in common."""
    first, second = (table.columns.get(table.own_id) if table else None for table in (one, other))
    return _agreement(first, second) if first and second else None


def _own_ids(entity: str, home: tuple[str, str, str], tables: list[tuple[str, str, TableSurvey]]) -> Ids | None:
    at_home = [(name, table, home[2]) for store, name, table in tables if (store, name) == home[:2]]
    named = [(name, table, table.own_id) for _, name, table in tables if is_about(entity_of_table(name), entity)]
    held = (Ids(name, t.columns[label], not t.sampled) for name, t, label in at_home + named if label in t.columns)
    return next(held, None)


class _Joins:
    def __init__(
        self,
        entity: str,
        ids: Ids | None,
        known: Collection[str],
        tables: list[tuple[str, str, TableSurvey]],
        *,
        person: bool,
    ) -> None:
        self._entity, self._ids, self._known, self._person = entity, ids, set(known), person
        self._entities = {entity_of_table(name) for _, name, table in tables if table.own_id}
        own = [table for _, name, table in tables if ids and name == ids.table]
        homes = {store for store, name, _ in tables if ids and name == ids.table}
        self._beside_its_own = [(name, table) for store, name, table in tables if store in homes]
        self._second_ids = {
            label_words(label)
            for table in own
            for label, column in table.columns.items()
            if is_about(label, entity) and label != table.own_id and entity_of(label) == entity and len(column.ids) > 1
        }

    def has_a_table(self, entity: str) -> bool:
        return any(is_about(each, entity) for each in self._entities)

    def role_of(self, survey: Survey, name: str, table: TableSurvey, label: str) -> Role | None:
        entity, column = self._entity, table.columns.get(label)
        if label == table.own_id and entity_of_table(name) == entity:
            return "own"
        if label_words(label) in self._second_ids:
            return "unrelated"  # Also where it is declared: that names the table, and not which of its ids.
        if target := table.references.get(label, "").lower():
            is_ours = target == self._ids.table if self._ids else is_about(entity_of_table(target), entity)
            if is_ours or not is_about(label, entity):
                return "sure" if is_ours and not says_id(entity) else None
        agrees = _agreement(column, self._ids.column) if column and self._ids and self._person else None
        if is_about(label, entity):
            is_a_count = not (says_id(label) or label.endswith(IN_A_LIST)) and _is_plural(label)
            return None if is_a_count else self._despite_its_label(label, agrees)
        if agrees:
            return "sure"
        if not column or agrees is False or self._is_something_else(name, table, label):
            return None
        return self._by_its_values(survey, name, label, column)

    def _despite_its_label(self, label: str, agrees: bool | None) -> Role:
        if entity_of(label) != self._entity and entity_of(label) in self._entities:
            return "unrelated"
        return "unsure" if agrees is False else "sure"

    def _is_something_else(self, name: str, table: TableSurvey, label: str) -> bool:
        about = entity_of(label)
        if label == KEYED_BY:
            return bool(_NOT_A_PERSON.search(entity_of_table(name))) or not self._person
        if label == table.own_id and (not about or is_about(entity_of_table(name), about)):
            return True
        if not about or (_MEASURE.search(" ".join(label_words(label))) and not _A_PERSON.search(about)):
            return True
        if not self._person and is_about(self._entity, about):
            return False  # `ticket_id`, for the table `support_tickets`
        has_its_table = any(is_about(about, each) or is_about(each, about) for each in self._entities if each)
        # `cart:4711` may be a customer's cart though there is a table of carts.
        return bool(_NOT_A_PERSON.search(about)) or (has_its_table and not table.named_by_ids)

    def _by_its_values(self, survey: Survey, name: str, label: str, column: ColumnSurvey) -> Role | None:
        about = entity_of(label)
        is_a_person = is_person(about) or bool(_A_PERSON.search(about))
        fits_its_label = is_a_person if self._person else is_about(self._entity, about)
        in_a_name = survey.tables[name].named_by_ids or label == KEYED_BY
        names_threads = is_a_person and name in _AGENT_MEMORY
        if not self._ids:
            telling = names_threads or (is_a_person and not any(map(str.isdigit, self._known)))
            return ("sure" if telling else "unsure") if self._person and (is_a_person or in_a_name) else None
        chance = _chance(column, self._ids, self._known)
        could_be_an_id = fits_its_label or says_id(label) or in_a_name
        if chance is None or (is_a_person and not self._person) or (len(column.ids) < 3 and not could_be_an_id):
            return None
        rivals = [
            each
            for each in self._rivals(survey.tables.items(), name)
            if not fits_its_label or is_person(entity_of(each.table))
        ]
        rival = min(filter(None, (_chance(column, each, ()) for each in rivals)), default=1.0)
        if rival < chance / 3:
            return None
        if not (fits_its_label or names_threads) and self._spans_another_table(name, column, self._ids):
            return None
        spread, has_no_rival = _is_spread(column, self._ids), rival == 1.0 or chance < rival / 3
        if has_no_rival and (
            chance < _BY_CHANCE or names_threads or (fits_its_label and _reaches_half(column, self._ids))
        ):
            return "sure"
        if self._person:
            return "unsure" if spread or is_a_person or in_a_name else None
        return "unsure" if fits_its_label or (spread and chance < _BY_CHANCE) else None

    def _spans_another_table(self, name: str, column: ColumnSurvey, ids: Ids) -> bool:
        """Serial ids overlap. `cart:1001` to `cart:3000` are customers 1001 to 3000, and not orders 1 to 2700."""
        usual = max(_LEAST_GAP, _GAP_IN_VALUES / len(column.ids))
        spanned = (each for each in self._rivals(self._beside_its_own, name) if _gap(column, each) <= usual)
        return _gap(column, ids) > 2 * usual and any(_chance(column, each, ()) for each in spanned)

    def _rivals(self, tables: Iterable[tuple[str, TableSurvey]], name: str) -> Iterator[Ids]:
        for other, table in tables:
            is_another = other != name and not is_about(entity_of_table(other), self._entity)
            if is_another and table.own_id in table.columns and self._ids and other != self._ids.table:
                yield Ids(other, table.columns[table.own_id], not table.sampled)


def _agreement(one: ColumnSurvey, other: ColumnSurvey) -> bool | None:
    """Whether the people who are in both have the same value in both. None if too few are."""
    common = one.beside.keys() & other.beside.keys()
    same = [person for person in common if one.beside[person] == other.beside[person]]
    # Two short numbers agree by chance, and a long one does not.
    if len(same) >= 0.6 * len(common) and sum(len(one.beside[person]) for person in same) >= 4:
        return True
    return False if len(common) >= 2 and len(same) <= 0.2 * len(common) else None


def _chance(column: ColumnSurvey, ids: Ids, known: Collection[str]) -> float | None:
    """Roughly, that some other column of numbers would fit the ids so well. None if this one does not fit."""
    values, own = column.ids - {"0"}, ids.column
    if own.least is None or own.greatest is None or column.greatest is None:
        inside = sum(value in own.ids or value in known for value in values)
        return 1e-6 if values and inside >= (_CONTAINED * len(values) if ids.complete else 1) else None
    span = own.greatest - own.least + 1
    slack = 0 if ids.complete else span // 20
    in_range = (v for v in values if v.isdigit() and own.least - slack <= int(v) <= own.greatest + slack)
    inside = len((own.ids & values if ids.complete else set(in_range)) | (values & set(known)))
    if not values or inside < _CONTAINED * len(values):
        return None
    narrow = span / max(own.greatest, span)
    at_the_top = min(1.0, max(own.greatest - column.greatest, 0) / span + 1 / inside)
    sparse = (len(own.ids) / span) ** min(inside, 20) if ids.complete and len(own.ids) < _CONTAINED * span else 1.0
    return max(narrow * at_the_top * sparse, 1e-12)


def _gap(column: ColumnSurvey, ids: Ids) -> float:
    """Between the column's ends and those of the ids, as a share of their range. Not a number if either has none."""
    own = ids.column
    if column.least is None or column.greatest is None or own.least is None or own.greatest is None:
        return math.nan
    return (abs(column.least - own.least) + abs(column.greatest - own.greatest)) / (own.greatest - own.least + 1)


def _is_plural(label: str) -> bool:
    return label_words(label)[-1].endswith("s") and not entity_of(label).endswith("s")


def _reaches_half(column: ColumnSurvey, ids: Ids) -> bool:
    """A column of small numbers, such as the clerks' ids, is within any table's ids."""
    least, greatest = ids.column.least, ids.column.greatest
    return least is None or greatest is None or (column.greatest or 0) >= (least + greatest) / 2


def _is_spread(column: ColumnSurvey, ids: Ids) -> bool:
    least, greatest = ids.column.least, ids.column.greatest
    if least is None or greatest is None or least == greatest:
        return True
    reach = ((column.greatest or 0) - least) / (greatest - least)
    # The newest people may have no rows yet. Short of that, many values would have come nearer the top.
    return reach >= 0.85 or (reach >= 0.5 and reach ** len(column.ids) >= 0.01)
