"""XML that holds data: a document for each outermost element that repeats. What does not parse is read as markup."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from defusedxml.ElementTree import XMLParser

from unlearn_audit.stores.formats import markup
from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.formats.heads import Head, Rank, has_suffix
from unlearn_audit.stores.formats.nested import MOST_FIELDS, Cut, read_cut
from unlearn_audit.stores.formats.text import text_blocks
from unlearn_audit.stores.labels import understand
from unlearn_audit.stores.places import Items
from unlearn_audit.stores.records import Pairs

RANK = Rank.SIGNATURE

# Pages and drawings are running text. A DOCTYPE can hold values that the parser does not hand on.
_NOT_DATA = re.compile(rb"<(html|svg|!DOCTYPE)[\s>]", re.I)


def _name(tag: Any) -> str:
    """Less its namespace. A comment has none."""
    return tag.rpartition("}")[2] if isinstance(tag, str) else ""


def _as_value(element: Element) -> Any:
    fields = Pairs((_name(key), value) for key, value in element.attrib.items())
    if any(text and text.strip() for text in (element.text, *(child.tail for child in element))):
        text = "".join(element.itertext())
        if not fields and not len(element):
            return text
        fields.append(("", text))
    fields += [(_name(child.tag), _as_value(child)) for child in element]
    return fields or ""


def _has_parts(element: Element) -> bool:
    return len(element) > 0 or len(element.attrib) > 1


def _is_personal(element: Element) -> bool:
    keys = [*element.attrib, *(child.tag for child in element if not len(child) and not child.attrib)]
    return any(understand(_name(key)).role in ("given", "family", "contact") for key in keys)


class _Tree(TreeBuilder):
    """Hands over the records that are complete, and forgets them."""

    def __init__(self) -> None:
        super().__init__(insert_comments=True, insert_pis=True)
        self.root = self.start("", {})  # Holds the comments outside the document's own root.
        self.record_tags: set[str] = set()

    def start_ns(self, prefix: str, uri: str) -> None:
        self.comment(uri)

    def take(self, element: Element, *, is_open: bool) -> Iterator[Cut]:
        counts = Counter(child.tag for child in element if _has_parts(child) or len(element) > MOST_FIELDS)
        kept = []
        for number, child in enumerate(element, 1):
            still_open = is_open and number == len(element)
            repeats = counts[child.tag] > 1 or child.tag in self.record_tags
            too_large = sum(1 for _ in child.iter()) > MOST_FIELDS
            if repeats and not still_open and not too_large:
                self.record_tags.add(child.tag)
                yield Pairs([(_name(child.tag), _as_value(child)), ("", child.tail or "")]), _has_parts(child)
                continue
            if too_large or not (still_open or _is_personal(child)):
                yield from self.take(child, is_open=still_open)
            kept.append(child)
        element[:] = kept


def _records(entry: Entry) -> Iterator[Cut]:
    tree = _Tree()
    parser = XMLParser(target=tree)
    for block in text_blocks(entry):
        yield from tree.take(tree.root, is_open=True)
        parser.feed(block)
    parser.close()
    yield from tree.take(tree.root, is_open=False)
    yield _as_value(tree.root), not tree.record_tags


def recognises(name: str, head: Head) -> bool:
    is_xml = has_suffix(name, ".xml") or head.startswith(b"<?xml")
    return is_xml and head.is_text and not _NOT_DATA.search(head)


def read(entry: Entry) -> Items:
    try:
        yield from read_cut(_records(entry), entry)
    except (ParseError, ValueError, RecursionError):
        entry.stream.seek(0)
        yield from markup.read(entry)
