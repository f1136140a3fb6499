"""Whether a short blob is an id or a digest. An encrypted email is as long as one, and looks as random."""

import re

from unlearn_audit.schema.stores import Cleared, Unreadable
from unlearn_audit.stores.labels import understand, words_of
from unlearn_audit.stores.places import Where

KIND = "binary id or digest"
UNEXPLAINED = "it has short binary values, which may be encrypted; if they are ids or digests, `accept` them"
LONGEST = 32

_LONGEST_NUMBER = 8
# Where the version and the variant stand: as the standard has it, in Microsoft's order, and in MySQL's swapped one.
_UUID = re.compile(rb"(?:.{6}[\x10-\x1f\x40-\x4f\x70-\x7f].|.{7}[\x40-\x4f]|[\x10-\x1f].{7})[\x80-\xbf].{7}", re.S)
_DIGEST = re.compile(r"(hash(es|ed)?|digest|\bsha|\bmd|mac|checksum|\bcrc|fingerprint|etag|\bsalt|nonce|\biv)\b")
_ID = re.compile(r"\b(ids?|uuids?|guid|ulid|oid|uid|pk|fk|key|ref|token|version|ip|ipv|inet|bounds?)\b|[a-z]{4}id\b")
_ISSUED = re.compile(r"national|\btax|passport|social|\bssn|licen[cs]e|card|government|personal|insurance")
"""Such an id is text, unless it was encrypted."""
_ENCRYPTED = re.compile(r"crypt|cipher|\b(enc|aes|sealed|secret)\b")


def shows_what_it_is(data: bytes) -> bool:
    """A number, which is searched as one; a UUID; or too empty to be a ciphertext."""
    return len(data) <= _LONGEST_NUMBER or bool(_UUID.fullmatch(data)) or data.count(0) >= len(data) / 2


def is_about_one(item: object) -> bool:
    """Whether it is what the reader of short blobs made of one."""
    return (
        item.kind == KIND if isinstance(item, Cleared) else isinstance(item, Unreadable) and item.reason == UNEXPLAINED
    )


def judged(data: bytes, label: str, where: Where) -> Cleared | Unreadable:
    """A field's label has the last word, since random bytes often pass for a UUID or a number."""
    words = words_of(label)
    personal = understand(label).role in ("given", "middle", "family", "name", "contact")
    if _DIGEST.search(words):
        harmless = True
    elif _ENCRYPTED.search(words):
        harmless = len(data) == 1  # A flag, such as `is_encrypted`.
    elif _ID.search(words) and not _ISSUED.search(words):
        harmless = True
    else:
        harmless = shows_what_it_is(data) and not (personal and len(data) > 4 and data.count(0) < 2)
    return Cleared(kind=KIND) if harmless else where.column(label).unreadable(UNEXPLAINED)
