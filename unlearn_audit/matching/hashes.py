"""An email or a phone number as a hash, which is how advertising lists, Gravatar and pseudonymised tables keep it.

A hash is one more spelling of the value. Whoever knows the value can work it out, so it still singles the person out.

    sha256("zm1984@example.org")   in hex, in base64, or cut to 16 hex digits or more
    md5("+4915129384756")          also laid out as a UUID
"""

import base64
import binascii
import hashlib
import hmac
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from unlearn_audit.matching.emails import hashed_emails
from unlearn_audit.matching.folding import squeeze
from unlearn_audit.matching.kinds import as_searched
from unlearn_audit.matching.needles import Needle, Span, inside_word
from unlearn_audit.matching.phones import hashed_phones, in_any_country
from unlearn_audit.matching.views import View
from unlearn_audit.schema.subjects import Fact, KeyedHash

_ALGORITHMS = {"MD5": "md5", "SHA-1": "sha1", "SHA-256": "sha256"}
_KEY_LENGTH = 12
_SHORTEST_CUT = 16
"""Hex digits. Among a billion other ids and a thousand subjects, 64 bits still do not meet by chance."""
_ENDING = " hash"


def is_hash(form: str) -> bool:
    """Of a match's or a finding's form, such as `SHA-256 hash` or `salted MD5 hash`."""
    return form.endswith(_ENDING)


def may_be_hashed(fact: Fact) -> bool:
    return as_searched(fact)[0] in ("email", "phone")


def _normalised(fact: Fact) -> Iterator[tuple[str, bytes]]:
    """Each algorithm's name, with each text that a program would give it."""
    kind, value = as_searched(fact)
    given = [fact.value.strip(), *(hashed_emails(value) if kind == "email" else hashed_phones(value))]
    # Those who add a missing country are the advertising platforms, and they take only SHA-256.
    guessed = in_any_country(value) if kind == "phone" else []
    for name in _ALGORITHMS:
        texts = given + guessed if name == "SHA-256" else given
        yield from ((name, text.encode(errors="replace")) for text in dict.fromkeys(texts))


def _digest(name: str, data: bytes) -> bytes:
    return hashlib.new(_ALGORITHMS[name], data, usedforsecurity=False).digest()


def _readings(secret: bytes) -> list[bytes]:
    """A key is often kept in hex or base64, and decoded before it is used."""
    readings = [secret]
    if re.fullmatch(rb"(?:[0-9a-fA-F]{2}){8,}", secret):
        readings.append(binascii.a2b_hex(secret))
    elif re.fullmatch(rb"[\w+/-]{22,}={0,2}", secret):
        with suppress(binascii.Error):
            readings.append(base64.urlsafe_b64decode(secret + b"=="))
    return readings


def keyed_hashes(fact: Fact, variable: str, secret: bytes) -> Iterator[KeyedHash]:
    """Worked out once, so that the company's key need not be stored with the evidence."""
    keys = _readings(secret)
    for name, value in _normalised(fact):
        for key in keys:
            yield KeyedHash(variable, f"HMAC-{name}{_ENDING}", hmac.digest(key, value, _ALGORITHMS[name]).hex())
        for salted in (secret + value, value + secret, secret + b":" + value, value + b":" + secret):
            yield KeyedHash(variable, f"salted {name}{_ENDING}", _digest(name, salted).hex())


def _skeletons(digest: bytes) -> tuple[str, str]:
    """Both of base64's alphabets have one skeleton."""
    return digest.hex(), squeeze(base64.b64encode(digest).decode())


class Hashes(Needle):
    """All the hashes of one value. They are worked out when first needed, which most matchers never do."""

    def __init__(self, fact: Fact, *, only_under: str | None = None) -> None:
        """`only_under` names the variable of one key, and leaves out every other hash."""
        self._fact, self._only_under = fact, only_under

    @cached_property
    def keys(self) -> dict[str, tuple[str, str]]:  # type: ignore[override]
        """By its first characters, each hash's whole skeleton and its form."""
        keyed = (each for each in self._fact.keyed if self._only_under in (None, each.variable))
        hashes = [(each.form, bytes.fromhex(each.digest)) for each in keyed]
        if not self._only_under:
            hashes += [(name + _ENDING, _digest(name, value)) for name, value in _normalised(self._fact)]
        return {whole[:_KEY_LENGTH]: (whole, form) for form, digest in hashes for whole in _skeletons(digest)}

    def check(self, view: View, start: int, end: int) -> Span | None:
        whole, form = self.keys[view.skeleton[start:end]]
        if view.skeleton.startswith(whole, start):
            return Span(*view.span(start, start + len(whole)), form=form)
        first = view.span(start, end)[0]
        cut = re.match(r"[0-9a-f]*", view.lower[first : first + len(whole)])
        shown = cut[0] if cut else ""
        if len(shown) < _SHORTEST_CUT or not whole.startswith(shown) or inside_word(view.text, first + len(shown)):
            return None
        return Span(first, first + len(shown), form=form)
