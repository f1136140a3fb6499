"""Email addresses, and the other spellings that each provider delivers to the same mailbox.

A `+tag` in a text is dropped by one of the `syntaxes`, since no key could span it.
"""

import re
from itertools import product
from typing import NamedTuple

from unlearn_audit.matching.escapes import ESCAPE, unescape
from unlearn_audit.matching.folding import fold, spellings, squeeze
from unlearn_audit.matching.needles import Needle, Span, spelled_out
from unlearn_audit.matching.views import View

_DECORATION = re.compile(r"[\s\[\](){}<>*\\\0\"'`]")
_LOCAL_BEFORE = re.compile(r"[A-Za-z0-9]+[._+-]?\Z")
# A word glued to the front cannot be told from a longer address, except by its case or by being one of these.
_LABEL = re.compile(r"(?:e?mail|mailto|address|contact|user|username|login|from|reach|write)(?:is|at|to)?[_-]?")
_DOMAIN_GOES_ON = re.compile(r"\d|[a-z0-9-]*\.(?!(?:pdf|txt|eml|csv|json|html|zip|docx|xlsx|md)\b)[a-z]{2}")
# After one of these, it is the tag that says who is meant.
_SHARED_MAILBOX = re.compile(
    r"(?:no-?)?reply|bounces?|support|help(?:desk)?|info|contact|sales|orders?|tickets?|cases?|customers?|users?"
    r"|guests?|members?|team|admin|dev|qa|test(?:ing)?|demo|inbox|mail|notifications?|\d+"
)


class _Provider(NamedTuple):
    domains: tuple[str, ...]
    """A name is one mailbox under all of them."""
    signs: dict[int, str | None]
    """How it reads the punctuation in a name. Everywhere else, a dot makes another person."""


_PROVIDERS = [
    _Provider(("gmail.com", "googlemail.com"), {ord("."): None}),
    _Provider(("proton.me", "protonmail.com", "protonmail.ch", "pm.me"), dict.fromkeys(b".-_")),
    _Provider(("yandex.ru", "ya.ru", "yandex.com", "yandex.by", "yandex.kz", "yandex.ua"), {ord("-"): "."}),
    _Provider(("icloud.com", "me.com", "mac.com"), {}),
]


def _addresses(value: str) -> list[tuple[str, str]]:
    """The name and domain of each spelling of the value: as given, without its tag, and not in punycode."""
    readable = re.sub(r"xn--[a-z0-9-]+", lambda label: ESCAPE.sub(unescape, label[0]), value)
    addresses = []
    for spelling in dict.fromkeys([*spellings(value), *spellings(readable)]):
        local, _, domain = _DECORATION.sub("", fold(spelling)).removeprefix("mailto:").rpartition("@")
        addresses.append((local, domain))
        untagged = local.partition("+")[0]
        if untagged not in ("", local) and not _SHARED_MAILBOX.fullmatch(untagged):
            addresses.append((untagged, domain))
    return addresses


def hashed_emails(value: str) -> list[str]:
    """What programs hash: the address in small letters, in capitals, and less what its provider ignores."""
    address = value.strip().lower().removeprefix("mailto:")
    local, _, domain = address.rpartition("@")
    names = [local]
    if (untagged := local.partition("+")[0]) and not _SHARED_MAILBOX.fullmatch(untagged):
        names.append(untagged)
    if domain in _PROVIDERS[0].domains:  # Google Ads and UID2 drop Gmail's dots.
        names += [name.replace(".", "") for name in names]
    return [address, address.upper(), *(f"{name}@{domain}" for name in names)]


def mailboxes(value: str) -> set[str]:
    """Ways to write an address, of which any two addresses that reach one mailbox share at least one."""
    found = set()
    for local, domain in _addresses(value):
        found.add(f"{local}@{domain}")
        for provider in (provider for provider in _PROVIDERS if domain in provider.domains):
            found.update(f"{local.translate(provider.signs)}@{other}" for other in provider.domains)
    return found


class Email(Needle):
    def __init__(self, value: str) -> None:
        self._written: set[str] = set()
        self._signs: dict[int, str | None] = {}
        for local, domain in _addresses(value):
            for at, local_dot, dot in product(("@", "at"), (".", "dot"), (".", "dot")):
                self._written.add(local.replace(".", local_dot) + at + domain.replace(".", dot))
            for provider in _PROVIDERS:
                if domain in provider.domains:
                    self._signs = provider.signs
                    self._written.update(f"{local.translate(provider.signs)}@{other}" for other in provider.domains)
        self.keys = {squeeze(written) for written in self._written} - {""}
        self._lettered = not any(map(str.isdigit, local))

    def _is_the_mailbox(self, shown: str) -> bool:
        bare = _DECORATION.sub("", shown)
        local, _, domain = bare.rpartition("@")
        return bare in self._written or f"{local.translate(self._signs)}@{domain}" in self._written

    def check(self, view: View, start: int, end: int) -> Span | None:
        start, end = view.span(start, end)
        shown, after = view.lower[start:end], view.text[end : end + 32]
        # A mailing list writes its reader into the sender, as in `bounce-ann=example.org@lists.example`.
        if after.startswith("@") and self._is_the_mailbox(shown.replace("=", "@")) and "=" in shown:
            return None if re.search(r"[A-Za-z0-9][._]?\Z", view.before(start, 2)) else Span(start, end)
        in_file_name = "@" not in shown and re.fullmatch(r"[\w.-]+", shown) and re.search("[_-]", shown)
        if not (self._is_the_mailbox(shown) or in_file_name or spelled_out(shown)):
            return None
        # "Write to Zofia at example.org" is prose. With "dot" or brackets it is an address.
        if self._lettered and re.fullmatch(r"[A-Z][a-z]+ at \S+", view.text[start:end]):
            return None
        if not in_file_name and _ends_a_longer_name(view, start):
            return None
        short_ending = re.search(r"(?:[\W_]|dot)\w{1,2}\Z", shown)
        if _DOMAIN_GOES_ON.match(after) or (short_ending and after[:1].islower()):
            return None
        return Span(start, end)


def _ends_a_longer_name(view: View, start: int) -> bool:
    before = _LOCAL_BEFORE.search(view.before(start, 32))
    if before is None:
        return False
    glued = before[0]
    new_word = glued[-1].islower() and view.text[start].isupper()
    new_sentence = glued.endswith(".") and glued[0].isupper() and view.text[start].islower()
    return not (new_word or new_sentence or _LABEL.fullmatch(glued.lower()))
