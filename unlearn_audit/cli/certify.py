import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import click

from unlearn_audit.cli import options
from unlearn_audit.cli.exits import BY_VERDICT
from unlearn_audit.errors import InputError

if TYPE_CHECKING:
    from unlearn_audit.schema.result import Result


@click.command("certify")
@click.argument("requests", metavar="REQUEST...", type=options.PATH, nargs=-1, required=True)
@options.tickets
@click.option(
    "--out", type=options.PATH, help="Where to write. By default runs/TICKET; with several tickets, OUT/TICKET."
)
@click.option("--junit", type=options.FILE, help="Also write a JUnit XML report to this file.")
@click.option("--markdown", type=options.FILE, help="Also write a Markdown summary to this file.")
@options.as_json
def command(
    requests: tuple[Path, ...],
    tickets: Path | None,
    out: Path | None,
    junit: Path | None,
    markdown: Path | None,
    as_json: bool,
) -> None:
    """Run the audit, and sign its certificate.

    An interrupted run resumes when the same command is given again. With several requests, the worst verdict
    sets the exit code, and --json prints one result a line.

    With --tickets, REQUEST describes the system, and has no `ticket` or `forget`. OUT also gets overview.html.
    """
    from unlearn_audit.audit.certify import certify_all
    from unlearn_audit.audit.folder import RUNS
    from unlearn_audit.cli import terminal

    for stale in filter(None, (junit, markdown)):
        if stale.is_file():
            stale.write_bytes(b"")  # a run that breaks must not leave the last run's report to be read as its own
    if tickets:
        _certify_table(requests, tickets, out or RUNS, junit, markdown, as_json)
    with terminal.watching() as progress:
        outcomes = list(certify_all(requests, out, progress))
    for outcome in outcomes:
        if as_json:
            click.echo(outcome.result.model_dump_json())
            continue
        terminal.print_result(outcome.result)
        if any(finding.trace for finding in outcome.result.findings):
            terminal.say(f"To see a finding in clear: unlearn-audit show {outcome.shown_folder} f1")
        terminal.say(f"Certificate: {outcome.shown_folder}/certificate.pdf")
        terminal.say(f"Letter to the subject: {outcome.shown_folder}/letter.pdf")
    results = [outcome.result for outcome in outcomes]
    _write_summaries(results, junit, markdown)
    verdicts = {result.verdict for result in results}
    sys.exit(next(BY_VERDICT[verdict] for verdict in ("FAIL", "INCONCLUSIVE", "PASS") if verdict in verdicts))


def _certify_table(
    requests: tuple[Path, ...], table: Path, out: Path, junit: Path | None, markdown: Path | None, as_json: bool
) -> NoReturn:
    from unlearn_audit.audit.batch.certifying import certify_batch
    from unlearn_audit.cli import batches, terminal

    if len(requests) > 1:
        raise InputError("A table of tickets is for one system.", fix="Name one system file before --tickets.")
    with terminal.watching() as progress:
        results, summary = certify_batch(requests[0], table, out, progress)
    not_run = [(line.label, line.next_step) for line in summary.lines if line.outcome == "NOT RUN"]
    _write_summaries(results, junit, markdown, not_run)
    for result in results if as_json else ():
        click.echo(result.model_dump_json())
    batches.end_on_totals(summary, as_json=as_json)


def _write_summaries(
    results: "list[Result]", junit: Path | None, markdown: Path | None, not_run: Sequence[tuple[str, str]] = ()
) -> None:
    from unlearn_audit.certificate import junit_xml, markdown_summary

    for path, content in (
        (junit, junit_xml(results, not_run)),
        (markdown, markdown_summary(results, not_run).encode()),
    ):
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
