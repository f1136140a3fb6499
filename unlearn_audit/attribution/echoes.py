"""Telling "No results for NAME" from "NAME: two complaints", where a tool replies in plain text.

The line around the query, with the query taken out, is its frame. A frame that the tool also puts around a made-up
query is its own wording. Any other is something that it knows of the subject.
"""

import re
from collections import defaultdict

from unlearn_audit.attribution.people import People
from unlearn_audit.attribution.scene import Scene
from unlearn_audit.attribution.sightings import Frame, Outcome
from unlearn_audit.matching import fold
from unlearn_audit.schema.subjects import NAME
from unlearn_audit.schema.traces import Trace

_QUERY = "\0"


def frames(people: People, trace: Trace) -> dict[Frame, str]:
    """Each with its line. A line about a declared namesake has none."""
    query = fold(trace.probe.turns[0])
    text = "\n".join(event.text for event in trace.events if not event.documents)
    skipped = _namesakes_lines(people, text)
    lines = [line for number, line in enumerate(text.split("\n")) if query in fold(line) and number not in skipped]
    beside_retained = bool(lines) and people.names_retained(text)
    # Counts, timings and request ids differ from one reply to the next.
    return {
        Frame(re.sub(r"[\w-]*\d[\w-]*", "#", fold(line).replace(query, _QUERY)), beside_retained): line
        for line in lines
    }


def _namesakes_lines(people: People, text: str) -> set[int]:
    if not people.namesakes:
        return set()
    scene = Scene(people, "tool", text, people.forget.find(text))
    names = (match for match in scene.matches if match.field == NAME and scene.has_namesakes_value(match))
    return {text.count("\n", 0, name.start) for name in names}


class OwnWordings:
    """What each tool is known to say around any query."""

    def __init__(self) -> None:
        self._to_strangers: dict[tuple[str | None, str | None], list[set[str]]] = defaultdict(list)
        self._around_results: dict[str | None, set[str]] = defaultdict(set)

    def learn(self, people: People, trace: Trace) -> None:
        probe, words = trace.probe, {frame.words for frame in frames(people, trace)}
        if probe.family != "echo":
            self._around_results[probe.target] |= words
        elif trace.status == "ok":
            self._to_strangers[probe.target, probe.field].append(words)

    def judge(self, tool: str, frame: Frame) -> Outcome:
        by_kind = [replies for (target, _), replies in self._to_strangers.items() if target == tool]
        known = {words for replies in by_kind for reply in replies for words in reply}
        # "Customer: NAME" is how it words a find. That is innocent only if what it found is someone else.
        if frame.words in known or (frame.beside_retained and frame.words in self._around_results[tool]):
            return "other"
        varies = any(reply != replies[0] for replies in by_kind for reply in replies)
        repeats_it = frame.words.count(_QUERY) > max((words.count(_QUERY) for words in known), default=0)
        if repeats_it:
            return "certain"
        if frame.beside_retained:
            return "hint"
        return "doubt" if varies else "certain"
