"""Telling what the audit itself left in a store from the company's own data.

A system that logs or remembers its conversations keeps the audit's questions, and those name the subject. A mention
is a leaving if the words around it are those of a question that the audit sent or a reply that it got, or if its line
is laid out exactly as one that the made-up marker left in the same store. Wordings have the name taken out.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from unlearn_audit.attribution.nearness import LONGEST_RECORD
from unlearn_audit.attribution.sightings import record_id
from unlearn_audit.matching import Match, Matcher, fold
from unlearn_audit.matching.views import views
from unlearn_audit.schema.history import Layout, LeavingsRecord, SaidAround
from unlearn_audit.schema.subjects import NAME

_LETTERS = 60
"""How much of a wording is compared, on each side of the name."""
_FEWEST_LETTERS = 8
_REPLY_START = 12
_MOST_COMPANY_MENTIONS = 5000
# After the audit's words a log has a delimiter or its next label. More prose is someone else's.
_NO_MORE_PROSE = re.compile(r"(?:[^\w\n]|_)*(?:\n|\Z)|[.?!:)'_ ]*(?:[\t\"|\\<>\[\]{}(=;]|->|,\S|\w+[:=])")


class _Mention(NamedTuple):
    """What surrounds a name or a value in a store."""

    store: str
    is_name: bool
    before: tuple[str, ...]
    """The letters and digits before it, in each way of reading the text's escapes."""
    after: tuple[str, ...]
    """The folded text after it, likewise."""
    layout: str


class Leavings:
    """What the audit has said and heard under one ticket, in this attempt and earlier ones."""

    def __init__(self, earlier: LeavingsRecord, memories: Iterable[str]) -> None:
        self._earlier = earlier
        self.written_to = set(memories)
        """The stores that are declared a memory, or in which this attempt's marker has turned up."""
        self.writers: set[str] = set()
        """The ids of the markers that have turned up."""
        self._questions: set[SaidAround] = set()
        self._replies: set[SaidAround] = set()
        self._replies_to_anyone: set[SaidAround] = set()
        self._reply_starts = set(earlier.reply_starts)
        self._layouts: set[Layout] = set()
        self._company_mentions: set[_Mention] = set()
        self._filed = set(earlier.filed)
        self._held: set[tuple[str, str]] = set()

    def sent(self, texts: Iterable[str], matcher: Matcher) -> bool:
        """Whether any of the wordings is new."""
        known = len(self._questions)
        self._questions.update(wording for text in texts for wording in _wordings(text, matcher.find(text)))
        return len(self._questions) > known

    def heard(self, text: str, matches: Iterable[Match], *, of_the_marker: bool = False) -> None:
        names = (match for match in matches if match.field == NAME and not match.partial)
        (self._replies_to_anyone if of_the_marker else self._replies).update(_wordings(text, names))
        if len(start := _letters(text)[:_REPLY_START]) == _REPLY_START:
            self._reply_starts.add(start)

    def marker_found(self, store: str, text: str, match: Match, *, one_record: bool) -> None:
        self.written_to.add(store)
        self.writers.add(match.subject)
        if match.field == NAME:
            self._layouts.add(Layout(store=store, words=_layout(text, match, one_record)))

    def company_data(self, store: str, text: str, match: Match, *, one_record: bool) -> None:
        """Take note of a mention that is no leaving, so that no later attempt takes it for one."""
        self._held.add((match.subject, store))
        if len(self._company_mentions) < _MOST_COMPANY_MENTIONS:
            self._company_mentions.add(_mention(store, text, match, one_record))

    def unexplained(self, store: str, text: str, match: Match, *, one_record: bool) -> None:
        """Take note of a mention that came with the probes, in words that are not the audit's."""
        self._layouts.add(Layout(store=store, words=_layout(text, match, one_record), doubtful=True))

    def filed(self, store: str, text: str) -> None:
        """Take note of a record that the system filed under a subject's `user_id` because the audit used that."""
        self._filed.add(record_id(store, text))

    def was_filed(self, store: str, text: str) -> bool:
        return record_id(store, text) in self._filed

    def held(self, subject: str, store: str) -> bool:
        return (subject, store) in self._held

    def may_have_written(self, subject: str, store: str) -> bool:
        return store in self.written_to and (subject, store) not in self._held

    def judge(self, store: str, text: str, match: Match, *, one_record: bool) -> Literal["leaving", "doubt"] | None:
        if not (self._questions or self._layouts or self._earlier.wordings or self._earlier.layouts):
            return None
        mention = _mention(store, text, match, one_record)
        layouts = [each for each in (*self._earlier.layouts, *self._layouts) if _is_laid_out(mention, each)]
        doubts = [layout.doubtful for layout in layouts]
        for wording in (*self._earlier.wordings, *self._own_wordings([store])):
            if (rest := _rest_after(mention, wording)) is not None:
                doubts.append(wording.doubtful or not self._ends_there(rest, wording))
        if not doubts:
            return None
        return "doubt" if all(doubts) else "leaving"

    def to_remember(self) -> LeavingsRecord:
        """This attempt's own, less all that the company's data is worded like too."""
        company = self._company_mentions
        wordings = set(self._own_wordings(self.written_to))
        return LeavingsRecord(
            wordings=tuple(each for each in wordings if all(_rest_after(m, each) is None for m in company)),
            layouts=tuple(each for each in self._layouts if not any(_is_laid_out(m, each) for m in company)),
            filed=tuple(self._filed.difference(self._earlier.filed)),
            reply_starts=tuple(self._reply_starts.difference(self._earlier.reply_starts)),
        )

    def _own_wordings(self, stores: Iterable[str]) -> Iterator[SaidAround]:
        yield from self._questions
        for store in self.written_to.intersection(stores):
            yield from (reply._replace(store=store) for reply in self._replies_to_anyone)
            # While the system holds data on a subject, a reply about them may have been drawn from that.
            yield from (reply._replace(store=store, doubtful=bool(self._held)) for reply in self._replies)

    def _ends_there(self, rest: str, wording: SaidAround) -> bool:
        goes_on = len(wording.after) == _LETTERS
        return goes_on or bool(_NO_MORE_PROSE.match(rest)) or _letters(rest)[:_REPLY_START] in self._reply_starts


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", fold(text))


def _wordings(text: str, matches: Iterable[Match]) -> Iterator[SaidAround]:
    for match in matches:
        before = _letters(text[: match.start].rpartition("\n")[2])[-_LETTERS:]
        after = _letters(text[match.end :].partition("\n")[0])[:_LETTERS]
        if len(before + after) >= _FEWEST_LETTERS:
            yield SaidAround(before, after, is_name=match.field == NAME)


def _mention(store: str, text: str, match: Match, one_record: bool) -> _Mention:
    reach = 6 * _LETTERS
    before, after = text[max(0, match.start - reach) : match.start], text[match.end : match.end + reach]
    return _Mention(
        store,
        match.field == NAME,
        tuple(_letters(view.text) for view in views(before)),
        tuple(view.lower for view in views(after)),
        _layout(text, match, one_record),
    )


def _layout(text: str, match: Match, one_record: bool) -> str:
    """The whole record, or else the line, less the name and all that has a digit in it, such as times and ids."""
    before, after = text[: match.start], text[match.end :]
    if not (one_record and len(text) <= LONGEST_RECORD):
        before, after = before.rpartition("\n")[2], after.partition("\n")[0]
    nameless = f"{before}\0{after}".replace(text[match.start : match.end], "\0")
    return " ".join("#" if re.search(r"\d", word) else word for word in re.findall(r"[\w-]+|\0", fold(nameless)))


def _is_laid_out(mention: _Mention, layout: Layout) -> bool:
    return mention.is_name and (layout.store, layout.words) == (mention.store, mention.layout)


def _rest_after(mention: _Mention, wording: SaidAround) -> str | None:
    """What follows the wording in the store; None if the mention is not worded so."""
    if wording.store not in (None, mention.store) or wording.is_name != mention.is_name:
        return None
    if not any(before.endswith(wording.before) for before in mention.before):
        return None
    for after in mention.after:
        if _letters(after).startswith(wording.after):
            letters = list(re.finditer(r"[^\W_]", after))[: len(wording.after)]
            return after[letters[-1].end() :] if letters else after
    return None
