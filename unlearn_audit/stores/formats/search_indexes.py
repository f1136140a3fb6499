"""The index files of Lucene, Tantivy and Whoosh. They keep deleted text, packed as only their engines know."""

import re

from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.formats.heads import Head, Rank
from unlearn_audit.stores.places import CannotRead, Items

RANK = Rank.FIRST

_LUCENE = b"\x3f\xd7\x6c\x17"
_TANTIVY_OR_WHOOSH = re.compile(r"(^|/)([0-9a-f]{32}\.(term|idx|pos|store|fast)|\w+_[0-9a-z]{16}\.(seg|trm|pst))$")


def recognises(name: str, head: Head) -> bool:
    return head.startswith(_LUCENE) or _TANTIVY_OR_WHOOSH.search(name) is not None


def read(entry: Entry) -> Items:
    raise CannotRead(
        "it is a search engine's index, which keeps deleted text; build it anew from a store that is listed, "
        "then `accept` it"
    )
