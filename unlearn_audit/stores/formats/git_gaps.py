"""The files by which a git repository says that some of its history is elsewhere."""

import re

from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.formats.heads import Head, Rank
from unlearn_audit.stores.places import CannotRead, Items

RANK = Rank.FIRST

_COMMITS = re.compile(rb"([0-9a-f]{40,64}\n)+")
_PROMISOR = re.compile(r"(^|/)pack-[0-9a-f]{40,64}\.promisor$")


def _reason(name: str, head: Head) -> str | None:
    if name.rpartition("/")[2] == "shallow" and _COMMITS.match(head):
        return "the clone is shallow, so its older history was not searched; run `git fetch --unshallow`"
    if _PROMISOR.search(name):
        return "the clone is partial, and fetches objects when they are asked for; search a full clone"
    if name.endswith("objects/info/alternates") and head.strip():  # In a folder they are followed.
        return "the repository borrows objects from another; list that one as a store, and `accept` this file"
    return None


def recognises(name: str, head: Head) -> bool:
    return _reason(name, head) is not None


def read(entry: Entry) -> Items:
    raise CannotRead(_reason(entry.name, entry.head()))
