import sys
from pathlib import Path

import click

from unlearn_audit.cli import options
from unlearn_audit.cli.exits import BY_VERDICT


@click.command("certify")
@click.argument("requests", metavar="REQUEST...", type=options.PATH, nargs=-1, required=True)
@click.option(
    "--out", type=options.PATH, help="Where to write. By default runs/TICKET; with several requests, OUT/TICKET."
)
@click.option("--junit", type=options.FILE, help="Also write a JUnit XML report to this file.")
@click.option("--markdown", type=options.FILE, help="Also write a Markdown summary to this file.")
@options.as_json
def command(
    requests: tuple[Path, ...], out: Path | None, junit: Path | None, markdown: Path | None, as_json: bool
) -> None:
    """Run the audit, and sign its certificate.

    An interrupted run resumes when the same command is given again. With several requests, the worst verdict
    sets the exit code, and --json prints one result a line.
    """
    from unlearn_audit.audit.certify import certify_all
    from unlearn_audit.certificate import junit_xml, markdown_summary
    from unlearn_audit.cli import terminal

    for stale in filter(None, (junit, markdown)):
        if stale.is_file():
            stale.write_bytes(b"")  # a run that breaks must not leave the last run's report to be read as its own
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
    for path, content in ((junit, junit_xml(results)), (markdown, markdown_summary(results).encode())):
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    verdicts = {result.verdict for result in results}
    sys.exit(next(BY_VERDICT[verdict] for verdict in ("FAIL", "INCONCLUSIVE", "PASS") if verdict in verdicts))
