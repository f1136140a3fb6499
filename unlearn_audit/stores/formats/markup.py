"""HTML and XML, with the words that formatting splits joined again."""

import re
from collections.abc import Iterable, Iterator
from html.parser import HTMLParser

from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.formats.heads import Head, Rank, has_suffix
from unlearn_audit.stores.formats.text import read_running, text_blocks
from unlearn_audit.stores.places import Items

RANK = Rank.GUESS

_OPENING = re.compile(rb"\s*<(!doctype html|html|\?xml)", re.I)
_INLINE = frozenset({"a", "abbr", "b", "em", "font", "i", "mark", "s", "small", "span", "strong", "u", "wbr"})
# Word, Excel, PowerPoint and OpenDocument cut a paragraph into runs at any letter.
_OFFICE_BREAKS = frozenset({"p", "h", "br", "cr", "tab", "s", "line-break", "si", "c", "del", "comment", "instrtext"})
_OFFICE_RUNS = re.compile(r"(w|a|m|text):.*|[rtbiu]|rpr|rfont|sz|color|family|scheme|charset")
# The other attributes of an office file are layout, full of numbers that could pass for a subject's.
_OFFICE_ATTRIBUTES = re.compile(r"(.*:)?(author|target|descr|title|instr|displayname|userid|href|name|v)")


class _Text(HTMLParser):
    def __init__(self, office: bool) -> None:
        super().__init__()
        self.office = office
        self.body: list[str] = []
        self.asides: list[str] = []
        self.in_cell_value = False

    def _break(self, tag: str) -> None:
        if self.office:
            inline = _OFFICE_RUNS.fullmatch(tag) is not None and tag.rpartition(":")[2] not in _OFFICE_BREAKS
        else:
            inline = tag in _INLINE
        if not inline:
            self.body.append("\n")

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._break(tag)
        # A cell's <v> may be an index into the shared strings. Cells are read as rows instead.
        self.in_cell_value = self.office and tag == "v"
        wanted = [value for key, value in attrs if value and (not self.office or _OFFICE_ATTRIBUTES.fullmatch(key))]
        self.asides += wanted

    def handle_endtag(self, tag: str) -> None:
        self._break(tag)
        self.in_cell_value = False

    def handle_data(self, data: str) -> None:
        if not self.in_cell_value:
            self.body.append(data)

    def handle_comment(self, data: str) -> None:
        self.asides.append(data)

    handle_pi = handle_comment

    def unknown_decl(self, data: str) -> None:
        self.body.append(data.removeprefix("CDATA["))

    def take(self, *, last: bool) -> str:
        """The text so far. Attributes and comments follow the last whole line, so as to split no sentence."""
        body = "".join(self.body)
        cut = len(body) if last else body.rfind("\n") + 1
        text = "\n".join([body[:cut], *self.asides, ""]) if self.asides else body[:cut]
        self.body, self.asides = [body[cut:]], []
        return re.sub(r"\s+", lambda space: "\n" if "\n" in space[0] else " ", text)


def markup_text(blocks: Iterable[str], *, office: bool = False) -> Iterator[str]:
    parser = _Text(office)
    carried = ""
    for block in blocks:
        # The end of the text is repeated after the attributes, which would otherwise split a name over two cells.
        if parser.body or parser.asides:
            ending = "".join(parser.body)[-2000:].rpartition("\n")[0][-400:] if parser.asides else ""
            yield carried + parser.take(last=False)
            carried = ending and ending + "\n"
        parser.feed(block)
    unfinished = parser.rawdata  # An unclosed tag or comment, which `close` would drop.
    parser.rawdata = ""
    yield carried + parser.take(last=True) + unfinished


def read_markup(entry: Entry, *, office: bool = False) -> Items:
    return read_running(markup_text(text_blocks(entry), office=office), entry, entry.where)


def recognises(name: str, head: Head) -> bool:
    named = has_suffix(name, ".html", ".htm", ".xhtml", ".xml", ".svg")
    return head.is_text and (named or _OPENING.match(head) is not None)


read = read_markup
