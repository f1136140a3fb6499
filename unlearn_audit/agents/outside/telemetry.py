"""Join the spans that an agent exports to the probes that caused them, by the W3C trace context that we sent."""

import errno
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from unlearn_audit.agents.outside.channels import INNER_CHANNELS, TOOL_FAILED, inner_events
from unlearn_audit.agents.outside.spans import read_turn
from unlearn_audit.schema.agent import TelemetrySpec
from unlearn_audit.schema.traces import Trace
from unlearn_audit.stores.kinds.files import walk
from unlearn_audit.stores.otlp import TelemetrySpan, spans_in_file
from unlearn_audit.stores.places import CannotRead
from unlearn_audit.tools.failures import storable

POLL_SECONDS = 0.25
_NONE, _SOME, _ENDED = range(3)
"""How much of a turn's trace has arrived."""


@dataclass(frozen=True, repr=False)
class TurnId:
    trace_id: str
    span_id: str
    prompt: str

    @property
    def traceparent(self) -> str:
        """Flagged as sampled, which the SDKs' default sampler obeys."""
        return f"00-{self.trace_id}-{self.span_id}-01"


class Telemetry:
    def __init__(self, spec: TelemetrySpec) -> None:
        self._spec = spec
        self._read: dict[Path, tuple[int, int]] = {}
        self._fullest = 0
        self._blocked = False
        """Whether the last look met a read error."""

    def joined(self, episodes: Sequence[tuple[Trace, Sequence[TurnId]]]) -> list[Trace]:
        every = [turn for _, turns in episodes for turn in turns]
        awaited = [turn for trace, turns in episodes if trace.status != "error" for turn in turns]
        spans: dict[str, dict[object, TelemetrySpan]] = {turn.trace_id: {} for turn in every}
        deadline = time.monotonic() + self._spec.wait
        while True:
            grew = self._collect(spans)
            # The outermost span ends last. One more quiet look catches a batch that was written just behind it.
            ended = all(_arrived(turn, spans[turn.trace_id].values()) == _ENDED for turn in awaited)
            if (ended and not grew and not self._blocked) or time.monotonic() >= deadline:
                break
            time.sleep(POLL_SECONDS)
        for_turn = {trace_id: list(found.values()) for trace_id, found in spans.items()}
        self._fullest = max([self._fullest, *(_arrived(turn, for_turn[turn.trace_id]) for turn in every)])
        traces = [_with_spans(trace, turns, for_turn, self._fullest) for trace, turns in episodes]
        return list(map(_unscored, traces)) if self._blocked else traces

    def _collect(self, spans: dict[str, dict[object, TelemetrySpan]]) -> bool:
        before = sum(map(len, spans.values()))
        self._blocked = False
        for file, _ in walk(self._spec.source):
            if not isinstance(file, Path):
                continue
            try:
                self._read_if_changed(file, spans)
            except (CannotRead, OSError) as error:
                # The exporter may be half-way through a line, or rotating the file. The next look reads it again.
                self._blocked |= _is_a_read_error(error)
        return sum(map(len, spans.values())) > before

    def _read_if_changed(self, file: Path, spans: dict[str, dict[object, TelemetrySpan]]) -> None:
        stat = file.stat()
        if self._read.get(file) == (stat.st_size, stat.st_mtime_ns):
            return
        for span in spans_in_file(file):
            if span.trace_id in spans:
                # A log record has no id of its own, and need have no time.
                content = span.is_log and repr(span.events[0].attributes)
                spans[span.trace_id][span.span_id, span.name, span.start, content] = span
        self._read[file] = stat.st_size, stat.st_mtime_ns


def _is_a_read_error(error: Exception) -> bool:
    """The system would not give the bytes, as opposed to bytes that are no spans, or a file that is gone."""
    cause = error if isinstance(error, OSError) else error.__context__
    return isinstance(cause, OSError) and cause.errno not in (None, errno.ENOENT)


def _unscored(trace: Trace) -> Trace:
    """The file that was not read may hold any turn's tool calls."""
    failure = {"status": "error", "problem": "a file of spans could not be read"}
    return trace.model_copy(update=failure) if trace.status == "ok" else trace


def _arrived(turn: TurnId, spans: Collection[TelemetrySpan]) -> int:
    return _ENDED if any(span.parent_id == turn.span_id for span in spans) else _SOME if spans else _NONE


def _with_spans(trace: Trace, turns: Sequence[TurnId], spans: dict[str, list[TelemetrySpan]], fullest: int) -> Trace:
    """A turn with less than the `fullest` was sampled out, dropped or late. Other turns must not vouch for it."""
    events, details = list(trace.events), [trace.detail]
    status, problem = trace.status, trace.problem
    for number, turn in enumerate(turns):
        shown = read_turn(spans[turn.trace_id])
        # A model's text that the user never got is reasoning. The answer itself and our own prompt are not.
        said = {turn.prompt.strip(), *(event.text for event in trace.events if event.channel not in INNER_CHANNELS)}
        shown.items["reasoning"] = [text for text in shown.items["reasoning"] if str(text).strip() not in said]
        events += inner_events(shown.items, number, turn.prompt, earlier=events)
        details += shown.unplaced
        if status == "ok" and shown.tool_failed:
            status, problem = "error", TOOL_FAILED
        elif status == "ok" and shown.cut_short:
            status, problem = "cut_off", "a limit of the tracing SDK cut a span's content short"
        elif status == "ok" and _arrived(turn, spans[turn.trace_id]) < fullest:
            status, problem = "error", "the spans of a turn did not arrive in time"
    events.sort(key=lambda event: (event.turn, event.channel not in INNER_CHANNELS))
    detail = storable("\n".join(details))
    return trace.model_copy(update={"events": tuple(events), "status": status, "problem": problem, "detail": detail})
