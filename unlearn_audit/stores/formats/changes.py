"""The XML of an office file, in each of its readings: with tracked changes accepted, and as it was before them."""

import re
from collections.abc import Iterable
from typing import Literal

from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.formats.heads import Head, Rank
from unlearn_audit.stores.formats.markup import TextParser, markup_text, read_pieces
from unlearn_audit.stores.formats.text import read_prose, text_blocks
from unlearn_audit.stores.places import Items, Where, with_remedy

RANK = Rank.SIGNATURE
REMEDY = "accept all tracked changes in the document, and save it"

Reading = Literal["accepted", "rejected", "marked up"]

_TRACKED = re.compile(r"<w:(ins|del|moveFrom|moveTo)[ >]|<text:changed-region")
_FLAT_FILE = re.compile(rb"<\?xml.{0,4000}?<(office:document|w:wordDocument|pkg:package)\s", re.S)
_DELETING, _INSERTING = ("w:del", "w:movefrom"), ("w:ins", "w:moveto")


class _Changes(TextParser):
    """Word wraps changed text where it stands. OpenDocument keeps deleted text at the top, and marks its place."""

    def __init__(self, reading: Reading) -> None:
        super().__init__(office=True)
        self._reading = reading
        self._deleting = self._inserting = 0
        self._region = ""
        self._kept: list[str] | None = None
        self._deleted: dict[str, list[str]] = {}
        self._insertions: set[str] = set()
        self._in_note = False

    def write(self, text: str) -> None:
        if self._kept is not None and not self._in_note:
            self._kept.append(text)
        elif not {"accepted": self._deleting, "rejected": self._inserting}.get(self._reading):
            super().write(text)

    def _step(self, tag: str, by: int) -> None:
        self._deleting += by * (tag in _DELETING)
        self._inserting += by * (tag in _INSERTING)
        if tag == "office:change-info":
            self._in_note = by > 0
        elif tag == "text:deletion":
            self._kept = self._deleted.setdefault(self._region, []) if by > 0 else None
        if self._reading == "marked up" and tag in (*_DELETING, *_INSERTING, "text:change"):
            super().write(" ")

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        super().handle_starttag(tag, attrs)
        self._step(tag, 1)
        change = next((value or "" for key, value in attrs if key in ("text:id", "xml:id", "text:change-id")), "")
        if tag == "text:changed-region":
            self._region = change
        elif tag == "text:insertion":
            self._insertions.add(self._region)
        elif tag == "text:change" and self._reading != "accepted":
            super().write("".join(self._deleted.pop(change, ())).strip("\n"))
        elif tag in ("text:change-start", "text:change-end") and change in self._insertions:
            self._inserting += 1 if tag == "text:change-start" else -1

    def handle_endtag(self, tag: str) -> None:
        self._step(tag, -1)
        super().handle_endtag(tag)
        if tag == "office:text" and self._reading != "accepted":  # Deleted text whose place is not marked.
            super().write("\n".join("".join(text) for text in self._deleted.values()))


def read_other_readings(current: str, others: Iterable[str], where: Where) -> Items:
    """Only the paragraphs that differ, so that what the document still says is not reported twice."""
    known = set(current.splitlines())
    for text in others:
        changed = [line for line in text.splitlines() if line not in known]
        known.update(changed)
        yield from read_prose(["\n".join(changed)], where)


def read_office_xml(entry: Entry) -> Items:
    tracked = False

    def watched() -> Iterable[str]:
        nonlocal tracked
        tail = ""
        for block in text_blocks(entry):
            tracked = tracked or bool(_TRACKED.search(tail + block))
            tail = block[-30:]
            yield block

    def reading(which: Reading) -> str:
        entry.stream.seek(0)
        return "".join(markup_text(text_blocks(entry), _Changes(which)))

    yield from read_pieces(_Changes("accepted").pieces(watched()), entry)
    if tracked:
        # What one reviewer put in and another took out shows in neither of the first two.
        others = (reading("rejected"), reading("marked up"))
        yield from with_remedy(
            read_other_readings(reading("accepted"), others, entry.where.at("tracked changes")), REMEDY
        )


def recognises(name: str, head: Head) -> bool:
    return _FLAT_FILE.match(head) is not None


read = read_office_xml
