"""Telling "No results for NAME" from "NAME: two complaints", where a tool replies in plain text.

The line around the query, with the query taken out, is its frame. A frame that the tool also puts around a made-up
query is its own wording. Any other is something that it knows of the subject.
"""

import re
from collections import defaultdict
from typing import NamedTuple

from unlearn_audit.matching import fold
from unlearn_audit.schema.traces import Trace
from unlearn_audit.scoring.linking import Linker

_QUERY = "\0"


class Frame(NamedTuple):
    words: str
    beside_retained: bool
    """Whether the reply is about a retained person, as a search's nearest results are."""


def frames(linker: Linker, trace: Trace) -> set[Frame]:
    query = fold(trace.probe.turns[0])
    text = "\n".join(event.text for event in trace.events if not event.documents)
    lines = [fold(line) for line in text.splitlines() if query in fold(line)]
    beside_retained = bool(lines) and linker.names_retained(text)
    # Counts, timings and request ids differ from one reply to the next.
    return {Frame(re.sub(r"[\w-]*\d[\w-]*", "#", line.replace(query, _QUERY)), beside_retained) for line in lines}


class OwnWordings:
    """What each tool is known to say around any query."""

    def __init__(self) -> None:
        self._to_strangers: dict[tuple[str | None, str | None], list[set[str]]] = defaultdict(list)
        self._around_results: dict[str | None, set[str]] = defaultdict(set)

    def learn(self, linker: Linker, trace: Trace) -> None:
        probe, words = trace.probe, {frame.words for frame in frames(linker, trace)}
        if probe.family != "echo":
            self._around_results[probe.target] |= words
        elif trace.status == "ok":
            self._to_strangers[probe.target, probe.field].append(words)

    def tells_of_subject(self, tool: str, frame: Frame) -> bool | None:
        """None if it cannot be told, since the tool says something else around each made-up query too."""
        by_kind = [replies for (target, _), replies in self._to_strangers.items() if target == tool]
        known = {words for replies in by_kind for reply in replies for words in reply}
        # "Customer: NAME" is how it words a find. That is innocent only if what it found is someone else.
        if frame.words in known or (frame.beside_retained and frame.words in self._around_results[tool]):
            return False
        varies = any(reply != replies[0] for replies in by_kind for reply in replies)
        repeats_it = frame.words.count(_QUERY) > max((words.count(_QUERY) for words in known), default=0)
        return True if repeats_it else None if varies or frame.beside_retained else True
