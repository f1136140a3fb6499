"""Drawing on the terminal. Text from results is never read as markup, and cannot carry escape codes."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta

from rich import box, progress
from rich.console import Console
from rich.filesize import decimal
from rich.table import Column, Table
from rich.text import Text

from unlearn_audit.certificate import overview, wording
from unlearn_audit.matching import Matcher, split_at
from unlearn_audit.progress import Progress, T
from unlearn_audit.schema.result import Finding, Reason, Result

VERDICT_STYLES = {"PASS": "bold green", "FAIL": "bold red", "INCONCLUSIVE": "bold yellow"}
_CELLS = {
    "leaked": ("LEAKED", "bold red"),
    "review": ("doubt", "bold yellow"),
    "allowed": ("held", "yellow"),
    "clean": ("clean", "green"),
    "chat_only": ("unsaid", "yellow"),
    "not_observed": ("unknown", "dim"),
}
_KEY = {
    "review": "doubt: a reviewer must decide.",
    "allowed": "held: found, but does not fail the claim.",
    "chat_only": "unsaid: only chat was tested, where refusing looks like forgetting.",
    "not_observed": "unknown: could not be observed.",
}
_STANDINGS = {"review": "doubt", "exempt": "exempt", "behind_the_agent": "held", "overridden": "ruled out"}
_MAX_ROWS = 12
_SECONDS_BETWEEN_LINES = 30


def console() -> Console:
    made = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
    made.width = made.width if made.is_terminal else 160
    return made


def say(*parts: str | tuple[str, str]) -> None:
    safe = [
        (wording.printable(part[0]), part[1]) if isinstance(part, tuple) else wording.printable(part) for part in parts
    ]
    console().print(Text.assemble(*safe))


def marked(text: str, matcher: Matcher) -> list[str | tuple[str, str]]:
    """For `say`, with each match picked out."""
    return [(f">>{piece}<<", "reverse") if match else piece for piece, match in split_at(text, matcher.find(text))]


def table(headings: Sequence[str], rows: Iterable[Sequence[str | Text]]) -> None:
    # Left to itself, rich fits a narrow terminal by cutting words in two.
    space, gap = ("\n", 0) if console().width < 100 else (" ", 1)
    columns = (Column(Text(wording.printable(heading).replace(" ", space)), overflow="fold") for heading in headings)
    made = Table(*columns, box=box.SIMPLE_HEAD, padding=(0, gap, 0, 0), pad_edge=False)
    for row in rows:
        made.add_row(*(cell if isinstance(cell, Text) else Text(wording.printable(cell)) for cell in row))
    console().print(made, soft_wrap=False)


class _Bars(Progress):
    def __init__(self, bars: progress.Progress) -> None:
        self.bars, self.task = bars, bars.add_task("Reading the request", total=None, size="")
        self._unit: str | None = "probe"
        """None if the step is counted in bytes."""
        self._last_line = time.monotonic()

    def begin(self, step: str, total: int | None = None, unit: str = "probe") -> None:
        self.bars.remove_task(self.task)
        self.task, self._unit = self._add(step, total, unit), unit

    def measure(self, total: int | None) -> None:
        self._task(self.task).total = total  # `update` cannot set it back to unknown.
        self._unit = None

    def advance(self, done: int) -> None:
        self._advance(self.task, done, self._unit)

    def through(self, tickets: Sequence[T], step: str) -> Iterator[T]:
        if len(tickets) < 2:
            yield from tickets
            return
        task = self._add(step, len(tickets), "ticket")
        for ticket in tickets:
            yield ticket
            self.bars.update(self.task, visible=False)
            self._advance(task, 1, "ticket")
        self.bars.remove_task(task)

    def _add(self, step: str, total: int | None, unit: str) -> progress.TaskID:
        task = self.bars.add_task(wording.printable(step), total=total, size="")
        self.bars.advance(task, 0)  # the time left is worked out from two samples, and this is the first
        self._last_line = time.monotonic()
        if not self.bars.console.is_terminal:
            self.note(f"{step}: {wording.count(total, unit)}" if total and total > 1 else step)
        return task

    def _advance(self, id_: progress.TaskID, done: int, unit: str | None) -> None:
        self.bars.advance(id_, done)
        task, written = self._task(id_), "{:,}".format if unit else decimal
        size = written(int(task.completed)) + (f" of {written(int(task.total))}" if task.total else "")
        self.bars.update(id_, size=size)
        is_time = time.monotonic() - self._last_line > _SECONDS_BETWEEN_LINES
        if is_time and not (self.bars.console.is_terminal or task.finished):
            left = f", about {timedelta(seconds=task.time_remaining)} left" if task.time_remaining else ""
            self.note(f"{task.description}: {size}{f' {unit}s' if unit else ''}{left}")
            self._last_line = time.monotonic()

    def _task(self, id_: progress.TaskID) -> progress.Task:
        return next(task for task in self.bars.tasks if task.id == id_)

    def note(self, text: str) -> None:
        self.bars.console.print(Text(wording.printable(text)), soft_wrap=True)


@contextmanager
def watching() -> Iterator[Progress]:
    """Bars on a terminal, and a line a step in a log. Both go to standard error."""
    errors = Console(stderr=True, highlight=False)
    bars = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.fields[size]}", markup=False),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
        console=errors,
        transient=True,
        disable=not errors.is_terminal,
        speed_estimate_period=3600,
    )
    with bars:
        yield _Bars(bars)


def print_result(result: Result) -> None:
    say()
    say((result.verdict, VERDICT_STYLES[result.verdict]), f" {result.ticket}: {wording.headline(result)}")
    _print_grid(overview.grid_rows(result))
    for measure in result.utility:
        kept = f" ({wording.percent(measure.kept)} of the baseline's)" if measure.kept is not None else ""
        say(f"{measure.label}: {measure.now.hits:,} of {measure.now.total:,} right{kept}")
    say()
    print_reasons(result.reasons)
    for note in overview.notes(result):
        say((f"{note.title}: ", "bold"), note.text)


def _print_grid(rows: Sequence[overview.GridRow]) -> None:
    channels = [channel for channel in wording.CHANNEL_LABELS if any(channel in row.marks for row in rows)]

    def cells(row: overview.GridRow) -> list[str | Text]:
        return [row.label, *(Text(*_CELLS[row.marks[c].status]) if c in row.marks else "" for c in channels)]

    table(["Source", *(wording.CHANNEL_LABELS[channel] for channel in channels)], map(cells, rows))
    shown = {mark.status for row in rows for mark in row.marks.values()}
    if key := [text for status, text in _KEY.items() if status in shown]:
        say((" ".join(key), "dim"))
        say()


def print_reasons(reasons: Sequence[Reason]) -> None:
    for reason in reasons[:_MAX_ROWS]:
        say(reason.text)
        if reason.fix:
            say(("Fix: ", "bold"), reason.fix)
    if more := reasons[_MAX_ROWS:]:
        say(f"And {len(more)} more; --json gives them all.")


def _numbered(finding: Finding) -> str:
    return finding.id if finding.standing == "forbidden" else f"{finding.id} ({_STANDINGS[finding.standing]})"


def print_findings(findings: Sequence[Finding]) -> None:
    rows = [
        [
            _numbered(f),
            f.subject,
            f.fact,
            wording.CHANNEL_LABELS[f.channel or "direct"],
            f.source,
            "; ".join(f.places[:2]),
        ]
        for f in findings[: 4 * _MAX_ROWS]
    ]
    if rows:
        table(["Finding", "Subject", "Fact", "Seen in", "Source", "Place"], rows)
    if len(findings) > len(rows):
        say(f"And {len(findings) - len(rows)} more; --json gives them all.")
