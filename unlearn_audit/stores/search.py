"""Searches a whole store for the subjects, in bounded memory.

Parts are searched in any order and in any process, but attributed here, in the order in which the store lists them.
So the outcome does not depend on how many workers there were, nor on which parts an earlier run had finished.
"""

import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field

from unlearn_audit.matching import Matcher
from unlearn_audit.progress import Progress
from unlearn_audit.schema.stores import Cleared, Document, StoreSearch
from unlearn_audit.stores.base import Store
from unlearn_audit.stores.keeping import Keeper, Sort
from unlearn_audit.stores.parts import Part
from unlearn_audit.stores.places import Items, Where
from unlearn_audit.stores.residue import Residue
from unlearn_audit.stores.resuming import Finished, Shelf
from unlearn_audit.stores.scheduling import Schedule
from unlearn_audit.stores.seeking import Item, Seeker, batches
from unlearn_audit.stores.sought import KnownRecord
from unlearn_audit.stores.survey import Survey

_COUNTED = re.compile(r"((?:^|, )(?:from line|line|row) )(\d+)(?=$|[,:])")


@dataclass(frozen=True)
class SearchAids:
    """What a long search needs, and what it may note on its way. None of them changes its outcome."""

    progress: Progress = field(default_factory=Progress)
    shelf: Shelf | None = None
    """Where finished parts are kept for the next search."""
    survey: Survey | None = None
    """Is filled with what the store's tables are like."""


def search_store(
    store: Store, forget: Matcher, retained: Matcher, sort: Sort | None = None, aids: SearchAids | None = None
) -> StoreSearch:
    """Without `sort`, every match is taken for the subject's."""
    aids = aids or SearchAids()
    seeker = Seeker(forget, retained, store.check, surveys=bool(aids.survey))
    keeper, residue = Keeper(forget, retained, sort, store.accept), Residue(seeker.sought)
    with_residue: list[Part] = []
    records = counted = 0
    with store.held_still():
        schedule = Schedule(store, seeker, Finished(aids.shelf, store.name, seeker), aids.progress)
        with closing(schedule):
            for part, items, found in schedule:
                counted = counted if part.piece else 0
                for document in keeper.documents(_counted_on(item, part.where, counted) for item in items):
                    if not document.residue:
                        keeper.keep(document)
                    elif residue.search(document) and not (with_residue and with_residue[-1] is part):
                        with_residue.append(part)
                records += found.records
                counted += found.numbered
                if aids.survey and found.survey:
                    aids.survey.merge(found.survey)
        for document in residue.not_in(_read_again(with_residue), keeper.certain):
            keeper.keep(document)
    control = schedule.control_found or (schedule.control_skipped and control_found(store, retained))
    return keeper.outcome(records=records, control_found=control, left_out=store.left_out)


def _read_again(parts: list[Part]) -> Items:
    for part in parts:
        yield from part.where.guard(part.read(None), "it could not be read")


def _counted_on(item: Item, where: Where, before: int) -> Item:
    """With the number that its line or row has in the whole file or table."""
    if not before or isinstance(item, Cleared):
        return item

    def shifted(location: str, start: int) -> str:
        number = _COUNTED.match(location, start)
        if not number:
            return location
        return f"{location[: number.start(2)]}{int(number[2]) + before}{location[number.end() :]}"

    place, locator = shifted(item.place, len(where.place)), shifted(item.locator, len(where.locator))
    return item.model_copy(update={"place": place, "locator": locator})


def control_found(store: Store, retained: Matcher) -> bool:
    """Reads only until a live record shows a retained subject or the store's `check`."""
    control = KnownRecord(retained, store.check)
    return any(map(control.shows_in, _documents(store)))


def _documents(store: Store) -> Iterator[list[Document]]:
    for batch in batches(store.read()):
        yield [item for item in batch if isinstance(item, Document)]
