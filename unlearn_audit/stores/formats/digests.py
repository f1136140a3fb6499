"""A blob the size of a number, an id or a digest. It is written out in hex, as a request would list it."""

from unlearn_audit.schema.stores import Cleared
from unlearn_audit.stores import short_blobs
from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.formats.heads import Head, Rank
from unlearn_audit.stores.formats.text import strings
from unlearn_audit.stores.places import Items

RANK = Rank.LAST

# Integers and flags; an ObjectId; a UUID or MD5; SHA-1; SHA-256.
_SIZES = frozenset({*range(1, 9), 12, 16, 20, 32})
_LONG_NUMBERS = range(10**6, 10**16)


def recognises(name: str, head: Head) -> bool:
    if name or len(head) not in _SIZES:
        return False
    is_word = head.decode(errors="surrogateescape").isprintable()  # Some writers store every string as a blob.
    return not is_word and not (head.isascii() and head.is_text)


def read(entry: Entry) -> Items:
    data = entry.whole()
    numbers = sorted({int.from_bytes(data, "big"), int.from_bytes(data, "little")})
    lines = [data.hex(), *(f"value: {number}" for number in numbers if number in _LONG_NUMBERS), strings(data)]
    yield entry.where.document("\n".join(lines).strip())
    plain = short_blobs.shows_what_it_is(data)
    yield Cleared(kind=short_blobs.KIND) if plain else entry.where.unreadable(short_blobs.UNEXPLAINED)
