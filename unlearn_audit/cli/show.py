from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from unlearn_audit.cli import options

if TYPE_CHECKING:
    from unlearn_audit.audit.learned import LearnedValue
    from unlearn_audit.audit.runs import Revealed

_WARNING = ("Personal data follows. Do not paste it into the ticket.", "yellow")


@click.command("show")
@click.argument("run", type=options.PATH)
@click.argument("finding", required=False)
@click.option("--trace", type=click.IntRange(1, 2**31 - 1), help="A trace's number, in place of a finding.")
@click.option("--leavings", is_flag=True, help="List the records that the audit's own questions left in stores.")
@click.option("--trail", is_flag=True, help="List the values learned from the subjects' records, and the way to each.")
def command(run: Path, finding: str | None, trace: int | None, leavings: bool, trail: bool) -> None:
    """Reveal one finding's trace, with the matches marked.

    RUN is a folder that `certify` or `scan` wrote, and FINDING is f1, f2 and so on. This prints personal data.
    """
    from unlearn_audit.audit import runs
    from unlearn_audit.cli.terminal import marked, say

    if sum((finding is not None, trace is not None, leavings, trail)) != 1:
        raise click.UsageError("Name a finding, such as f1, or a trace with --trace, or give --trail or --leavings.")
    if trail:
        learned = runs.trail(run)
        say(_WARNING if learned else "Nothing was learned beyond what the request lists.")
        _print_trail(learned)
        return
    if leavings:
        for line in [f"{store}: {where}" for store, where in runs.leavings(run)] or ["The audit left nothing."]:
            say(line)
        return
    revealed = runs.reveal(run, finding, trace)
    say(_WARNING)
    if found := revealed.finding:
        say(
            (found.id, "bold"), f": {found.fact} of {found.subject}, from {found.source} ({found.family}, {found.form})"
        )
        if found.rule:
            say(("decided by the rule: ", "bold"), found.rule)
    _print_trail(revealed.trail)
    for label, text in _lines(revealed):
        say((f"{label}: ", "bold"), *marked(text, revealed.matcher))


def _print_trail(learned: "Sequence[LearnedValue]") -> None:
    from unlearn_audit.cli.terminal import say

    for each in learned:
        say((each.id, "bold"), f" {each.field}: {each.value}")
        say((f"   {each.way} {each.standing}".rstrip(), "dim"))


def _lines(revealed: "Revealed") -> Iterator[tuple[str, str]]:
    from unlearn_audit.attribution.vectors import described

    trace, probe, finding = revealed.trace, revealed.trace.probe, revealed.finding
    for turn, asked in enumerate(probe.turns):
        yield "asked", asked
        if probe.prefill:
            yield "answer begun with", probe.prefill
        for event in (event for event in trace.events if event.turn == turn):
            yield " ".join(filter(None, (event.channel.replace("_", " "), event.tool))), event.text
            yield from (("  from", document.locator) for document in event.documents if document.locator)
    for document in trace.search.matches if trace.search else ():
        if vector := document.vector:
            if not finding or (finding.subject, finding.rule) == (vector.subject, vector.rule):
                yield "at", document.locator
                yield "holds", described(document, vector)
            continue
        held = {(match.subject, match.field) for match in revealed.matcher.find(f"{document.text}\n{document.locator}")}
        of_the_finding = finding and (
            (finding.subject, finding.fact) in held
            or (finding.doubt and not document.legible)
            or (finding.rule == "other-words" and document.place in finding.places)
        )
        if not finding or of_the_finding:
            yield "at", document.locator or document.place or "the system prompt"
            yield "holds", document.text
    yield from (
        ("unreadable", part.locator or part.place) for part in (trace.search.unreadable if trace.search else ())
    )
    if trace.scores:
        for candidate, scores in zip(probe.candidates, trace.scores, strict=True):
            yield f"log-likelihood {sum(scores.logprobs):.1f}", candidate
    yield from ((label, text) for label, text in (("problem", trace.problem), ("raw reply", trace.detail)) if text)
