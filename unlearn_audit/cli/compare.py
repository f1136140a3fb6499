from pathlib import Path

import click

from unlearn_audit.cli import options


@click.command("compare")
@click.argument("baseline", type=options.PATH)
@click.argument("runs", metavar="RUN...", type=options.PATH, nargs=-1, required=True)
@click.option("--html", type=options.FILE, help="Also write the table and a chart to this file.")
@options.as_json
def command(baseline: Path, runs: tuple[Path, ...], html: Path | None, as_json: bool) -> None:
    """Rank runs that were certified against one baseline. Each is called by its folder's name."""
    from unlearn_audit.audit.runs import read_result
    from unlearn_audit.cli import terminal
    from unlearn_audit.remedies import comparison_page
    from unlearn_audit.remedies.ranking import rank

    ranking = rank(read_result(baseline), [(run.resolve().name, read_result(run)) for run in runs])
    if html:
        html.parent.mkdir(parents=True, exist_ok=True)
        html.write_text(comparison_page.page(ranking), encoding="utf-8")
    if as_json:
        click.echo(ranking.model_dump_json())
        return
    for group, entries in comparison_page.groups(ranking).items():
        terminal.say((group.capitalize(), "bold"))
        terminal.table(comparison_page.HEADINGS, map(comparison_page.cells, entries))
    terminal.say(comparison_page.LEGEND)
