"""How a command over a table of tickets ends: on its totals, and with the worst exit code."""

import json
import sys
from collections.abc import Collection
from pathlib import Path
from typing import NoReturn

import click

from unlearn_audit.audit.batch.overview import PAGE, SOON, BatchOverview
from unlearn_audit.certificate.wording import count
from unlearn_audit.cli import terminal
from unlearn_audit.cli.exits import BAD_INPUT, BY_VERDICT

_CODES = {"FAIL": BY_VERDICT["FAIL"], "NOT RUN": BAD_INPUT, "INCONCLUSIVE": BY_VERDICT["INCONCLUSIVE"], "PASS": 0}
MOST_ROWS = 20


def end_on_totals(summary: BatchOverview, *, as_json: bool) -> NoReturn:
    if as_json:
        for line in (line for line in summary.lines if line.outcome == "NOT RUN"):
            reasons = [reason.model_dump() for reason in line.reasons]
            click.echo(json.dumps({"format": 1, "ticket": line.label, "not_run": True, "reasons": reasons}))
        click.echo(summary.in_words, err=True)
    else:
        _print(summary)
    exit_on_the_worst(summary.totals)


def exit_on_the_worst(outcomes: Collection[str]) -> NoReturn:
    sys.exit(next(code for outcome, code in _CODES.items() if outcome in outcomes))


def _print(summary: BatchOverview) -> None:
    lines = [line for line in summary.lines if line.outcome != "PASS"]
    rows = [[each.label, summary.word(each.outcome), str(each.due or ""), each.next_step] for each in lines[:MOST_ROWS]]
    if rows:
        terminal.table(["Ticket", "Outcome", "Due", "Next step"], rows)
    if len(lines) > len(rows):
        terminal.say(f"And {len(lines) - len(rows):,} more.")
    for reason, its_lines in summary.obstacles[:MOST_ROWS]:
        whose = its_lines[0].label if len(its_lines) == 1 else count(len(its_lines), "ticket")
        terminal.say((f"{whose}: ", "bold"), reason.text, (" Fix: ", "bold"), reason.fix or "")
    terminal.say(f"Overview: {Path(summary.shown_folder, PAGE)}")
    dates = f" {len(summary.overdue):,} overdue, and {len(summary.due_soon):,} due in {SOON} days."
    style = terminal.VERDICT_STYLES.get(summary.lines[0].outcome, "bold yellow")
    terminal.say((summary.in_words, style), dates if summary.overdue or summary.due_soon else "")
