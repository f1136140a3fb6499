"""From a value to its keyed digests, and from words in a text back to the values that they could be."""

import hashlib
import hmac
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from phonenumbers import COUNTRY_CODE_TO_REGION_CODE

from unlearn_audit.evidence.keys import TicketKey
from unlearn_audit.matching.emails import mailboxes
from unlearn_audit.matching.folding import fold, skeleton, spellings
from unlearn_audit.matching.kinds import as_searched
from unlearn_audit.matching.phones import phone_parts
from unlearn_audit.schema.subjects import Fact
from unlearn_audit.schema.watching import WatchedKind, WatchedValue
from unlearn_audit.watching.marks import Marker

_KINDS: dict[str, WatchedKind] = {
    "email": "email",
    "phone": "phone",
    "identifier": "identifier",
    "number": "identifier",
    "address": "text",
    "text": "text",
}
_AROUND = re.compile(r"^[\W_]+|[\W_]+$")
_DIGEST_BYTES = 16


class Spelling(NamedTuple):
    form: str
    """What is digested."""
    value: str
    """As the matcher is to be given it."""


class Digester:
    def __init__(self, key: TicketKey) -> None:
        self._secret = bytes.fromhex(key.hmac(b"watch: digests"))
        self.marker = Marker(int(key.hmac(b"watch: marks")[:16], 16))

    def digest(self, *parts: str) -> str:
        message = "\0".join(parts).encode(errors="surrogatepass")
        return hmac.digest(self._secret, message, "sha256")[:_DIGEST_BYTES].hex()

    def watched(self, ticket: str, fact: Fact) -> Iterator[tuple[WatchedValue, set[int]]]:
        """With its marks. Nothing for a value that no stretch can be: too long, or with no digit and no @."""
        searched, value = as_searched(fact)
        if kind := _KINDS.get(searched):
            yield from self._watched(ticket, fact.field, kind, _ways_to_write(kind, value))
            yield from self._watched(
                ticket, fact.field, "identifier", ((each, [each]) for each in _hashes(kind, value))
            )

    def _watched(
        self, ticket: str, field: str, kind: WatchedKind, ways: Iterable[tuple[str, list[str]]]
    ) -> Iterator[tuple[WatchedValue, set[int]]]:
        forms, marks = set(), set()
        for written, its_forms in ways:
            mark = self.marker.mark(skeleton(written))
            if any(stretch.mark == mark for stretch in self.marker.stretches(fold(written))):
                forms.update(its_forms)
                marks.add(mark)
        if marks:
            digests = tuple(sorted(self.digest(ticket, kind, form) for form in forms))
            yield WatchedValue(field=field, kind=kind, digests=digests), marks

    def value_of(self, ticket: str, watched: WatchedValue, shown: str) -> str | None:
        """The watched value, if these folded words spell it."""
        for spelling in _readings(watched.kind, shown):
            if self.digest(ticket, watched.kind, spelling.form) in watched.digests:
                return spelling.value
        return None


def _ways_to_write(kind: WatchedKind, value: str) -> Iterator[tuple[str, list[str]]]:
    if kind == "email":
        yield from ((address, [_AROUND.sub("", address)]) for address in mailboxes(value))
    elif kind == "phone":
        country, national = phone_parts(value)
        yield national, [f"{country} {national}"]
    else:
        yield from ((each, [skeleton(each), _AROUND.sub("", fold(each))]) for each in spellings(value))


def _hashes(kind: WatchedKind, value: str) -> Iterator[str]:
    """As advertising lists and Gravatar keep them."""
    if kind == "email":
        address = value.strip().lower().encode(errors="replace")
        yield from (hashlib.new(name, address, usedforsecurity=False).hexdigest() for name in ("md5", "sha256"))
    elif kind == "phone" and all(parts := phone_parts(value)):
        yield from (hashlib.sha256("".join((plus, *parts)).encode()).hexdigest() for plus in ("+", ""))


def _readings(kind: WatchedKind, shown: str) -> Iterator[Spelling]:
    letters = skeleton(shown)
    if kind == "email":
        yield from (Spelling(address, shown) for address in mailboxes(shown) if "@" in shown)
    elif kind == "phone":
        if letters.isdigit():
            yield Spelling(f" {letters}", letters)
            yield from (Spelling(f"{code} {letters}", f"+{code}{letters}") for code in COUNTRY_CODE_TO_REGION_CODE)
    else:
        yield Spelling(shown, shown)
        yield Spelling(letters, letters if kind == "identifier" else shown)
