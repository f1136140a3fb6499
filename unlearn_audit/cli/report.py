from pathlib import Path

import click

from unlearn_audit.cli import options


@click.command("report")
@click.argument("run", type=options.PATH)
@click.option("--out", type=options.PATH, help="Where to write. By default RUN/report.")
@click.option("--letter", type=options.PATH, help="Take the letter's settings from this request or letter file.")
def command(run: Path, out: Path | None, letter: Path | None) -> None:
    """Render and sign a run again, with a letter for the subject.

    The verdict is worked out afresh from the stored traces. No model is loaded, and the run's own files stay.
    """
    from unlearn_audit.audit.runs import report
    from unlearn_audit.cli import terminal

    out = out or run / "report"
    result = report(run, out, letter)
    terminal.print_result(result)
    terminal.say("Wrote certificate.pdf and its companions, and letter.pdf to send to the subject.")
