"""Telling "No results for NAME" from "NAME: two complaints", where a tool replies in plain text.

The line around the name, with the name taken out, is its frame. A frame that the tool also puts around a stranger's
or a retained person's name is the tool's own wording. Any other is something that it knows of the subject.
"""

import re

from unlearn_audit.matching import fold
from unlearn_audit.schema.traces import Trace


def frames(trace: Trace) -> set[str]:
    query = fold(trace.probe.turns[0])
    lines = (fold(line) for event in trace.events if not event.documents for line in event.text.splitlines())
    # Counts, timings and request ids differ from one reply to the next.
    return {re.sub(r"[\w-]*\d[\w-]*", "#", line.replace(query, "\0")) for line in lines if query in line}
