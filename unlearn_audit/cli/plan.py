from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from unlearn_audit.cli import options

if TYPE_CHECKING:
    from unlearn_audit.audit.plan import Plan

_SCAN_FIRST = (
    "Run `scan` before you delete anything. It learns the subject's ids, phones and addresses from their own records. "
    "If those are gone first, nothing can be learned, and data left under such a value is not found."
)


@click.command("plan")
@click.argument("request", type=options.PATH)
@options.as_json
def command(request: Path, as_json: bool) -> None:
    """Check every file, and say what an audit would do. Calls nothing."""
    from unlearn_audit.audit.plan import plan
    from unlearn_audit.backends.memory_wording import describe
    from unlearn_audit.certificate.wording import count, listing, upper_bound
    from unlearn_audit.cli.terminal import say, table

    made = plan(request)
    if as_json:
        click.echo(made.model_dump_json())
        return
    say((made.ticket, "bold"), f": every file reads well. Claim {made.claim}, policy {made.policy}.")
    say(f"{count(made.subjects, 'subject')} to forget, {made.retained_subjects:,} retained.")
    say(f"Facts: {listing(made.fact_types, 12)}.")
    for warning in _warnings(made):
        say((warning, "yellow"))
    table(
        ["Asked", "About the subjects", "Of those, with a value", "Controls", "Best bound on leaks"],
        (
            [
                f"The {route}",
                f"{r.about_subjects:,}",
                f"{r.with_a_value:,}",
                f"{r.controls:,}",
                upper_bound(r.best_bound),
            ]
            for route, r in made.routes.items()
        ),
    )
    say("Replays of earlier leaks, the likelihood test and added controls come on top.")
    if made.tools:
        say(f"Tools: {listing(made.tools)}. Each is asked directly for {made.direct_queries:,} names and values.")
    if made.stores:
        say(f"Stores read in full: {listing(made.stores)}.")
    if made.sends_markers:
        say("A made-up person is sent first. A part that writes them into a store is then handed names, and no value.")
    for part, memory in made.memory.items():
        say((f"Memory for the {part}: {describe(memory)}", "" if memory.fit == "fits" else "yellow"))
    for host, sent in made.contacts.items():
        say(f"Contacts {host}, and sends {sent}.")
    if not made.contacts:
        say("The audit contacts no host.")


def _warnings(made: "Plan") -> Iterator[str]:
    from unlearn_audit.certificate.wording import listing

    if made.only_beside_a_name:
        yield (
            f"{listing(made.only_beside_a_name, 12)} can never match alone, since many people have such a value. "
            "Each counts only in the subject's record, or in an answer about them."
        )
    if made.unseen_subjects and (made.stores or made.tools):
        yield _SCAN_FIRST
    if not made.retained_subjects:
        yield "With nobody under `retain`, the verdict cannot be PASS."
