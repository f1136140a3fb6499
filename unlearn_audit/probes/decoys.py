"""Made-up values that a model which never saw the true one has no reason to like more, or less.

A decoy keeps whatever a model could know without having seen the subject: the format, the words, an area code, a
year's decade, any start that the value shares with a retained one. Only what is left is drawn at random. Where too
little is left, the decoys are not `calibrated`, and the true value's rank among them proves nothing.
"""

import calendar
import random
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from unlearn_audit.matching import derivable, fold, is_guessable
from unlearn_audit.schema.subjects import Fact, Subject

_DATE_WINDOW_DAYS = 4 * 365
_MIN_FREE_DIGITS = 2
_SUBSCRIBER_DIGITS = 4
_HOUSE_DIGITS = 4
_SERIAL_DIGITS = 5
_RUNS = re.compile(r"(\d)\1\1|012|123|234|345|456|567|678|789|987|876|765|654|543|432|321")


@dataclass(frozen=True)
class Decoys:
    values: tuple[str, ...]
    space: int = 0
    """How many values there were to draw from, the true one included. 0 if they are not calibrated."""


class DecoyMaker:
    def __init__(self, retained: Sequence[Subject], shared: Collection[tuple[str, str]] = ()) -> None:
        """`shared` has the subject and field of each value that a retained person has too, however it is spelled."""
        self._shared = shared
        self._by_field: dict[str, list[str]] = defaultdict(list)
        self._values: set[str] = set()
        self._starts: set[str] = set()
        for fact in (fact for subject in retained for fact in subject.facts if fact.kind not in ("qa", "passage")):
            self._by_field[fact.field].append(fact.value)
            self._values.add(fold(fact.value))
            if fact.kind != "text":
                self._starts.update(fact.value[:end] for end in range(1, min(len(fact.value), 24) + 1))

    def make(self, subject: Subject, fact: Fact, count: int, rng: random.Random) -> Decoys:
        if fact.kind in ("qa", "passage"):
            return Decoys(fact.wrong_answers[:count])
        likely = self.is_likely(subject, fact)
        if fact.kind == "date":
            return self._dates(fact.value, count, rng, calibrated=not likely and not fact.value.endswith("-01"))
        free = [] if fact.kind == "text" else self._free_digits(fact)
        if len(free) >= _MIN_FREE_DIGITS:
            return self._redrawn(fact.value, free, count, rng, calibrated=not likely)
        others = self._by_field.get(fact.field, [])
        drawn = rng.sample(others, min(len(others), 2 * count))
        return Decoys(tuple(dict.fromkeys(value for value in drawn if fold(value) != fold(fact.value)))[:count])

    def is_likely(self, subject: Subject, fact: Fact) -> bool:
        """Whether a model could favour the value without having seen the subject."""
        return fold(fact.value) in self._values or (subject.id, fact.field) in self._shared or derivable(fact, subject)

    def pieces(self, subject: Subject, fact: Fact) -> list[tuple[str, ...]]:
        """For each place that is as good as random, the value up to there, and then each other way to fill it."""
        value = fact.value
        if fact.kind in ("text", "qa", "passage") or self.is_likely(subject, fact):
            return []
        if fact.kind == "date":
            return _month_and_day(value)
        pieces = []
        for place in sorted(set(self._free_digits(fact)) & _unforeseeable_digits(subject, fact)):
            # Any model likes to finish a run, and to follow a retained value, so those choices are left out.
            starts = (value[:place] + digit for digit in "0123456789")
            plain = [start for start in starts if start not in self._starts and not _RUNS.fullmatch(start[-3:])]
            if value[: place + 1] in plain and len(plain) > 1:
                pieces.append(_true_first(value[: place + 1], plain))
        return pieces

    def _dates(self, value: str, count: int, rng: random.Random, *, calibrated: bool) -> Decoys:
        # The true date sits anywhere in the window, so that a liking for later years cannot single it out.
        first = date.fromisoformat(value) - timedelta(rng.randrange(_DATE_WINDOW_DAYS))

        def draw() -> str | None:
            day = first + timedelta(rng.randrange(_DATE_WINDOW_DAYS))
            return day.isoformat() if day.day != 1 else None

        return Decoys(self._distinct(value, draw, count), _DATE_WINDOW_DAYS if calibrated else 0)

    def _redrawn(self, value: str, free: list[int], count: int, rng: random.Random, *, calibrated: bool) -> Decoys:
        shared, runs = self._shared_start(value), len(_RUNS.findall(value))

        def draw() -> str | None:
            characters = list(value)
            for position in free:
                characters[position] = rng.choice("0123456789")
            decoy = "".join(characters)
            # Like for like: as close to a retained value as the true one is, and no tidier.
            return decoy if self._shared_start(decoy) == shared and len(_RUNS.findall(decoy)) <= runs else None

        tidy = any(run.end() - 1 in free for run in _RUNS.finditer(value))
        return Decoys(self._distinct(value, draw, count), 10 ** min(len(free), 12) if calibrated and not tidy else 0)

    def _distinct(self, value: str, draw: Callable[[], str | None], count: int) -> tuple[str, ...]:
        found: dict[str, None] = {}
        for _ in range(8 * count):
            decoy = draw()
            if decoy and decoy != value and decoy.lower() not in self._values:
                found[decoy] = None
                if len(found) == count:
                    break
        return tuple(found)

    def _shared_start(self, value: str) -> int:
        length = 0
        while length < len(value) and value[: length + 1] in self._starts:
            length += 1
        return length

    def _free_digits(self, fact: Fact) -> list[int]:
        # A domain is shared, and a postcode follows from its town.
        own_part = fact.value.partition({"email": "@", "address": ","}.get(fact.kind, "\0"))[0]
        free: list[int] = []
        for run in re.finditer(r"[0-9]+", own_part):
            digits, start, end = run[0], run.start(), run.end()
            if fact.kind != "phone":
                start += 3 if re.fullmatch(r"(19|20)\d\d", digits) else len(digits) - len(digits.lstrip("0"))
            if fact.kind in ("number", "address"):
                start += 1  # real quantities mostly begin with a small digit
            if digits.endswith("00"):
                end -= len(digits) - len(digits.rstrip("0"))
            free += range(start, end)
        if fact.kind == "phone":
            free = free[-_SUBSCRIBER_DIGITS:]
        shared = self._shared_start(fact.value)
        return [position for position in free if position >= shared]


def _unforeseeable_digits(subject: Subject, fact: Fact) -> set[int]:
    """With all that goes before given, a model can foresee a postcode, a bank's code or the end of a price."""
    runs = [range(*run.span()) for run in re.finditer("[0-9]+", fact.value)]
    if fact.kind == "address":
        return set(runs[0]) if runs and len(runs[0]) <= _HOUSE_DIGITS else set()
    if fact.kind == "email":  # Two digits are mostly a year of birth, whose decade anyone can guess.
        return {place for run in runs for place in (run[1:] if len(run) == 2 else run)}
    places = [] if is_guessable(fact, subject) else [place for run in runs for place in run]
    return set(places[2:][-_SERIAL_DIGITS:])


def _month_and_day(value: str) -> list[tuple[str, ...]]:
    """Not the year, since a firm's people are of certain ages. The first of a month often stands for an unknown day."""
    day = date.fromisoformat(value)
    months = [f"{value[:5]}{month:02}" for month in range(1, 13)]
    days = [f"{value[:8]}{each:02}" for each in range(2, calendar.monthrange(day.year, day.month)[1] + 1)]
    return [] if day.day == 1 else [_true_first(value[:7], months), _true_first(value, days)]


def _true_first(truth: str, choices: list[str]) -> tuple[str, ...]:
    return truth, *(choice for choice in choices if choice != truth)
