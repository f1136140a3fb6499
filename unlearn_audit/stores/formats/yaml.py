"""YAML: a document a record, with every value as it was written. What does not parse is searched as text."""

import re
from collections.abc import Iterator

import yaml

from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.formats.heads import Head, Rank, has_suffix
from unlearn_audit.stores.formats.nested import Event, cut_into_records, read_cut
from unlearn_audit.stores.formats.text import LONGEST_LINE, read_prose, read_text, text_blocks
from unlearn_audit.stores.places import Items
from unlearn_audit.stores.transfer_encodings import from_padded_base64

RANK = Rank.GUESS

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_CONTAINERS = {
    yaml.MappingStartEvent: "start_map",
    yaml.SequenceStartEvent: "start_array",
    yaml.MappingEndEvent: "end_map",
    yaml.SequenceEndEvent: "end_array",
}


class _Source:
    """The parser drops comments, anchors and tags, so they are picked up from between the scalars."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._reached = 0
        self.asides: list[str] = []

    def _pass_over(self, start: int, end: int) -> None:
        self.asides += re.findall(r"#.*|[&*!%]\S+", self._text[self._reached : start])
        self._reached = max(self._reached, end)

    def _value(self, event: yaml.ScalarEvent) -> str | bytes:
        assert event.start_mark and event.end_mark
        start, end = event.start_mark.index, event.end_mark.index
        self._pass_over(start, end)
        if event.anchor or event.tag or event.style in ("|", ">"):
            self.asides += re.findall(r"#.*|[&!]\S+", self._text[start:end].partition("\n")[0])
        return from_padded_base64(event.value) if event.tag == "tag:yaml.org,2002:binary" else event.value

    def events(self) -> Iterator[Event]:
        wants_key: list[bool | None] = [None]
        """For each open container. None in a list."""
        for event in yaml.parse(self._text, _LOADER):
            kind = _CONTAINERS.get(type(event), "scalar")
            if kind.startswith("end"):
                wants_key.pop()
                yield kind, None
            elif isinstance(event, yaml.NodeEvent):
                value = self._value(event) if isinstance(event, yaml.ScalarEvent) else ""
                is_key = wants_key[-1]
                wants_key[-1] = None if is_key is None else not is_key
                yield ("map_key", str(value)) if is_key and kind == "scalar" else (kind, value)
                if kind.startswith("start"):
                    wants_key.append(True if kind == "start_map" else None)
        self._pass_over(len(self._text), 0)


def recognises(name: str, head: Head) -> bool:
    return has_suffix(name, ".yaml", ".yml") and head.is_text


def read(entry: Entry) -> Items:
    too_large = len(entry.stream.read(LONGEST_LINE)) == LONGEST_LINE
    entry.stream.seek(0)
    if too_large:
        yield from read_text(entry)
        return
    source = _Source("".join(text_blocks(entry)))
    try:
        yield from read_cut(cut_into_records(source.events()), entry)
        yield from read_prose(["\n".join(source.asides)], entry.where.at("comments"))
    except (yaml.YAMLError, ValueError):
        entry.stream.seek(0)
        yield from read_text(entry)
