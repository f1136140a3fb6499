"""Plain text, and the text inside bytes of any other format."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import count

from unlearn_audit.inputs.text import decode
from unlearn_audit.stores import token_ids
from unlearn_audit.stores.formats.chunks import Replies
from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.formats.heads import Head, Rank, is_text, is_western
from unlearn_audit.stores.formats.inline import FIELD_MARKS, with_joined_names
from unlearn_audit.stores.formats.ranges import Piece, split_lines
from unlearn_audit.stores.formats.strings import mixed, strings
from unlearn_audit.stores.picking import chunks
from unlearn_audit.stores.places import CannotRead, Items, Where
from unlearn_audit.stores.wrapping import ends_of_signs, from_base64, wrapped_files

BLOCK = 2**20
LONGEST_LINE = 32 * 2**20
STRETCH = 4000
"""The most characters in a document of running text."""
OVERLAP = 400
"""Each stretch repeats at least this much of the one before, so that a value on the edge is whole in one of them."""
RANK = Rank.LAST

_NOT_WIDE_TEXT = re.compile("[\1-\6\x10-\x19\ufffd]")
# As when one program adds to a log that another started. Some Chinese characters are two such bytes, but few in a row.
_NARROW_WORDS = re.compile(rb"[a-zA-Z\d .,:@=_-]{20}")
_UTF8_LETTER = re.compile(rb"[\xc3-\xd9][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}")


def to_text(data: bytes, encoding: str | None = None) -> str:
    """Never fails. Logs mix encodings and hold stray bytes, which must not garble the names around them."""
    if b"\0" in data:
        return strings(data)
    try:
        return data.decode().removeprefix("\ufeff")
    except UnicodeError:
        if not encoding and _UTF8_LETTER.search(data):
            return mixed(data)
    try:
        return decode(data, encoding)
    except UnicodeError:
        return mixed(data)


def checked_text(data: bytes, encoding: str | None) -> str:
    """Raises CannotRead for bytes that would only pass for text."""
    if not is_text(data):
        raise CannotRead("it has binary data of no known format among its text")
    with suppress(UnicodeError):
        return data.replace(b"\0", b"\n").decode().removeprefix("\ufeff")
    if not encoding and not is_western(data):
        raise CannotRead("it is not text in UTF-8, UTF-16 or Windows-1252; if it is text, name its `encoding`")
    return to_text(data.replace(b"\0", b"\n"), encoding)


def _wide_blocks(entry: Entry, encoding: str) -> Iterator[str]:
    """Nearly any bytes decode as UTF-16, so a mark at the start proves little of what follows."""
    for text in codecs.iterdecode(iter(partial(entry.stream.read, BLOCK), b""), encoding, "replace"):
        if len(_NOT_WIDE_TEXT.findall(text)) > 1 or _NARROW_WORDS.search(text.encode(encoding, "replace")):
            raise CannotRead("it has binary data or another encoding among its text")
        yield text


def text_blocks(entry: Entry) -> Iterator[str]:
    """Raises CannotRead where the text turns into binary data."""
    if wide := entry.head().wide_encoding:
        yield from _wide_blocks(entry, wide)
        return
    while block := entry.stream.read(BLOCK):
        # Ends on a line's end, or failing that on a character's.
        block += entry.stream.readline(BLOCK)
        for _ in range(64):
            if block[-1] < 0x80 or not (byte := entry.stream.read(1)):
                break
            block += byte
        yield checked_text(block, entry.encoding)


def text_lines(entry: Entry, longest: int) -> Iterator[str]:
    rest = ""
    for block in text_blocks(entry):
        lines = io.StringIO(rest + block, newline="").readlines()
        rest = lines.pop() if lines and not lines[-1].endswith("\n") else ""
        if len(rest) > longest:
            raise ValueError("a line is too long")
        yield from lines
    if rest:
        yield rest


def _break_before(text: str, start: int, end: int, marks: tuple[str, ...]) -> int:
    for mark in marks:
        if (found := text.rfind(mark, start, end)) >= 0:
            return found + len(mark)
    return end


def stretches(blocks: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Groups of paragraphs or lines, each with the number of its first line."""
    text, line = "", 1
    for block in blocks:
        text += block
        start = 0
        while len(text) - start > STRETCH:
            end = _break_before(text, start + STRETCH * 3 // 4, start + STRETCH, ("\n\n", "\n", " ", ","))
            yield line, text[start:end]
            following = _break_before(text, end - 2 * OVERLAP, end - OVERLAP, ("\n", " ", ","))
            line += text.count("\n", start, following)
            start = following
        text = text[start:]
    if text.strip():
        yield line, text


def read_prose(blocks: Iterable[str], where: Where) -> Items:
    """For text taken out of another format, whose line numbers would mean nothing."""
    for number, (_, text) in enumerate(stretches(blocks), 1):
        yield (where.at(f"part {number}") if number > 1 else where).document(with_joined_names(text))


def read_replies(replies: Replies, where: Where) -> Items:
    for reply in replies.take():
        yield from read_prose([reply], where.at("streamed reply"))


class _Wrapped:
    """Watches running text go by, and reads the files in base64 and the streamed replies that it holds."""

    def __init__(self, entry: Entry, where: Where) -> None:
        self._entry, self._where = entry, where
        self._files: list[str] = []
        self._replies = Replies()
        self._numbers = count(1)
        self._has_tokens = False

    def watch(self, blocks: Iterable[str]) -> Iterator[str]:
        unfinished = ""
        for block in blocks:
            data = b"\n" + block.encode(errors="replace")
            self._has_tokens = self._has_tokens or token_ids.in_running_text(data)
            if not unfinished and not ends_of_signs(data):
                yield block
                continue
            self._replies.add_lines(block)
            text, unfinished = unfinished + block, ""
            for found in wrapped_files(text):
                if found.end() == len(text) < LONGEST_LINE:
                    unfinished = f";base64,{found[0]}"
                else:
                    self._files.append(found[0])
            yield block
        self._files += [found[0] for found in wrapped_files(f"{unfinished} ")]

    def read(self, *, last: bool) -> Items:
        while self._files:
            where = self._where.at(f"embedded file {next(self._numbers)}")
            yield from self._entry.read_blob(from_base64(self._files.pop(0)), where)
        if last or self._replies.is_full:
            yield from read_replies(self._replies, self._where)
        if last and self._has_tokens:
            yield self._where.column("").unreadable(token_ids.TOKEN_IDS)


def read_running(blocks: Iterable[str], entry: Entry, where: Where) -> Items:
    """As `read_prose`, for text that may wrap files."""
    wrapped = _Wrapped(entry, where)
    for document in read_prose(wrapped.watch(blocks), where):
        yield document
        yield from wrapped.read(last=False)
    yield from wrapped.read(last=True)


def _read_stretches(chunk: list[tuple[int, str]], where: Where, indices: Iterable[int]) -> Items:
    for line, text in map(chunk.__getitem__, indices):
        yield where.at(f"from line {line}").document(with_joined_names(text))


def read_text(entry: Entry) -> Items:
    wrapped = _Wrapped(entry, entry.where)
    for chunk in chunks(stretches(wrapped.watch(text_blocks(entry))), lambda stretch: len(stretch[1])):
        read_some = partial(_read_stretches, chunk, entry.where)
        if entry.picker and entry.picker.pays(entry.where, 4 * len(chunk)):  # A stretch costs as much as four rows.
            yield from entry.picker.read_stretches([text for _, text in chunk], FIELD_MARKS, read_some)
        else:
            yield from read_some(range(len(chunk)))
        yield from wrapped.read(last=False)
    yield from wrapped.read(last=True)


def read_bytes(blocks: Iterable[bytes], where: Where) -> Items:
    tail, offset = b"", 0
    for block in blocks:
        for _, text in stretches([strings(tail + block)]):
            yield where.at(f"raw bytes from {offset // 1024} KiB").document(text)
        tail, offset = block[-4 * OVERLAP :], offset + len(block)


def read_raw(entry: Entry) -> Items:
    return read_bytes(iter(partial(entry.stream.read, BLOCK), b""), entry.where)


def recognises(name: str, head: Head) -> bool:
    return head.is_text


read = read_text


def split(entry: Entry) -> list[Piece]:
    return split_lines(entry, read, read_raw, records=False)
