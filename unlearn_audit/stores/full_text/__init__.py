"""SQLite's full-text indexes, which keep a row's words after the row is deleted, or in place of it.

Each row's text is put together again from its terms and their positions, so that a first name in one row never meets
a last name in another. A text that the table's live row accounts for is left out.
"""

import re
import sqlite3
from array import array
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from functools import cached_property
from itertools import groupby

from unlearn_audit.matching import fold
from unlearn_audit.stores.formats.text import read_prose
from unlearn_audit.stores.full_text.segments import COLUMN_STEP, Posting, fts3_postings, fts5_postings
from unlearn_audit.stores.places import Items, Where, with_remedy

BYTES_A_PASS = 32 * 2**20
"""A larger index is read several times, each time for a share of its rows."""

_MODULE = re.compile(r"\busing\s+[\"'`\[]?fts([345])\b(.*)", re.I | re.S)
_OPTION = re.compile(r"""(\w+)\s*=\s*('(?:[^']|'')*'|"(?:[^"]|"")*"|[^,)]*)""")
_SHADOWS = ("data", "idx", "segments", "segdir", "docsize", "stat")
_KEEP_WORDS_WHOLE = ("", "simple", "unicode61", "ascii", "trigram")
_SEGMENT_BITS, _PAGE_BITS, _MOST_SEGMENTS = 37, 31, 2**16
_LEVELS = 1024
_VACUUM = "then run `VACUUM` and `PRAGMA wal_checkpoint(TRUNCATE)`"
_REBUILD = f"run `INSERT INTO t(t) VALUES('rebuild')` on the full-text table, {_VACUUM}"
_OPTIMIZE = f"delete the row from the full-text table, run `INSERT INTO t(t) VALUES('optimize')` on it, {_VACUUM}"

Words = dict[int, str]
"""By their places."""


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


class FullTextIndex:
    def __init__(self, connection: sqlite3.Connection, name: str, version: str, arguments: str) -> None:
        self._connection, self.name, self._fts5 = connection, name, version == "5"
        self._options = {key.lower(): value.strip(" '\"`[]") for key, value in _OPTION.findall(arguments)}
        # FTS3 also takes `tokenize porter`, with no equals sign.
        tokenizer = re.search(r"\btokenize\b\W+(\w+)", arguments, re.I)
        self._tokenizer = tokenizer[1].lower() if tokenizer else ""
        self._detail = self._options.get("detail", "full").lower()
        self._content = self._options.get("content", f"{name}_content")
        self.shadows = {f"{name}_{suffix}" for suffix in _SHADOWS}

    def _table(self, suffix: str) -> str:
        return _quoted(f"{self.name}_{suffix}")

    def _segments5(self) -> Iterator[Iterator[Posting]]:
        query = f"""SELECT id >> {_SEGMENT_BITS}, block FROM {self._table("data")}
                    WHERE id >> {_SEGMENT_BITS} BETWEEN 1 AND {_MOST_SEGMENTS - 1}
                    AND id % {2**_SEGMENT_BITS} < {2**_PAGE_BITS} ORDER BY id"""
        for _, pages in groupby(self._connection.execute(query), key=lambda page: page[0]):
            yield fts5_postings((block for _, block in pages), self._detail)

    def _segments3(self) -> Iterator[Iterator[Posting]]:
        indexes = 1 + len(re.findall(r"\d+", self._options.get("prefix", "")))
        query = f"SELECT level, start_block, leaves_end_block, CAST(root AS BLOB) FROM {self._table('segdir')}"
        leaves = f"SELECT block FROM {self._table('segments')} WHERE blockid BETWEEN ? AND ? ORDER BY blockid"
        for level, first, last, root in self._connection.execute(query).fetchall():
            if level // _LEVELS % indexes == 0:  # The others index prefixes.
                nodes = (block for (block,) in self._connection.execute(leaves, [first, last])) if first else [root]
                yield fts3_postings(nodes, self._options.get("order", "").lower() == "desc")

    def _rows(self, share: int, shares: int) -> Iterator[tuple[int, list[Words]]]:
        """What each segment has of each row. A row that was changed is in several."""
        terms: dict[bytes, int] = {}
        packed: dict[int, array[int]] = defaultdict(lambda: array("q"))
        for segment, postings in enumerate(self._segments5() if self._fts5 else self._segments3()):
            for term, row, places in postings:
                if places and row % shares == share:
                    key = segment << 32 | terms.setdefault(term, len(terms))
                    for place in places:
                        packed[row].extend((key, place))
        spelled = [term.decode(errors="replace") for term in terms]
        for row, numbers in packed.items():
            readings: dict[int, Words] = defaultdict(dict)
            for key, place in zip(numbers[::2], numbers[1::2], strict=True):
                words = readings[key >> 32]
                words[place if self._detail == "full" else len(words) * COLUMN_STEP] = spelled[key % 2**32]
            yield row, _whole(list(readings.values()))

    @cached_property
    def _has_content(self) -> bool:
        """A view does not count, since nothing in the database is run."""
        query = "SELECT 1 FROM sqlite_master WHERE type = 'table' AND rootpage AND name = ? COLLATE NOCASE"
        return self._connection.execute(query, [self._content]).fetchone() is not None

    def _is_live(self, row: int, words: Words) -> bool:
        if not self._has_content:
            return False
        key = _quoted(self._options.get("content_rowid", "rowid"))
        values = self._connection.execute(f"SELECT * FROM {_quoted(self._content)} WHERE {key} = ?", [row]).fetchone()
        text = " ".join(map(str, values or ())).lower()
        missing = {word for word in words.values() if word not in text}
        if missing and values:
            folded = fold(text)
            missing = {word for word in missing if fold(word) not in folded}
        if missing and values and self._tokenizer == "porter":
            missing -= _stems(text, self._fts5)
        return not missing

    def _text(self, words: Words) -> str:
        pieces, last = [], None
        for place in sorted(words):
            if last is None or place != last + 1:
                pieces.append(f"\nindexed: {words[place]}")
            else:
                pieces.append(words[place][-1:] if self._tokenizer == "trigram" else f" {words[place]}")
            last = place
        text = "".join(pieces).lstrip()
        if self._tokenizer == "trigram":
            return text
        # The index has dropped the signs of an email address, which then matches only as it would in a file's name.
        return text + "\n" + text.replace(" ", "_")

    def read(self, where: Where) -> Items:
        remedy = _REBUILD if self._content else _OPTIMIZE
        query = f"SELECT total(length(block)) FROM {self._table('data' if self._fts5 else 'segments')}"
        shares = 1 + int(self._connection.execute(query).fetchone()[0]) // BYTES_A_PASS
        only_here = False
        for share in range(shares):
            for row, readings in self._rows(share, shares):
                for words in (words for words in readings if not self._is_live(row, words)):
                    only_here = True
                    yield from with_remedy(read_prose([self._text(words)], where.at(f"row {row}")), remedy)
        if only_here and (self._detail != "full" or self._tokenizer not in _KEEP_WORDS_WHOLE):
            fix = _REBUILD if self._has_content else "build it anew from a store that is listed, then `accept` it"
            yield where.unreadable(f"it keeps stems or unordered words of text that no table has; {fix}")


def _whole(readings: list[Words]) -> list[Words]:
    """A merge that is under way has moved some of a row's terms to another segment, and not yet the rest."""
    together = {place: word for words in readings for place, word in words.items()}
    return [together] if len(together) == sum(map(len, readings)) else readings


def _stems(text: str, fts5: bool) -> set[str]:
    with closing(sqlite3.connect(":memory:")) as scratch:
        vocabulary = "fts5vocab(t, row)" if fts5 else "fts4aux(t)"
        scratch.execute(f"CREATE VIRTUAL TABLE t USING {'fts5' if fts5 else 'fts4'}(x, tokenize=porter)")
        scratch.execute(f"CREATE VIRTUAL TABLE terms USING {vocabulary}")
        scratch.execute("INSERT INTO t VALUES (?)", [text])
        scratch.commit()
        return {term for (term,) in scratch.execute("SELECT term FROM terms")}


def full_text_indexes(connection: sqlite3.Connection) -> list[FullTextIndex]:
    tables = connection.execute("SELECT name, sql FROM sqlite_master WHERE type = 'table' AND NOT rootpage")
    return [
        FullTextIndex(connection, name, *module.groups()) for name, sql in tables if (module := _MODULE.search(sql))
    ]


def read_full_text(connection: sqlite3.Connection, where: Where) -> Items:
    for number, index in enumerate(full_text_indexes(connection), 1):
        place = where.named("full-text index", number, index.name)
        yield from place.guard(index.read(place), "it is damaged")
