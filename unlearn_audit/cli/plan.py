import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from unlearn_audit.cli import options
from unlearn_audit.cli.exits import BY_VERDICT

if TYPE_CHECKING:
    from unlearn_audit.audit.plan import Plan

_STYLES = {"ok": "bold green", "check": "bold yellow", "broken": "bold red"}
_SCAN_FIRST = (
    "Run `scan` before you delete anything. It learns the subject's ids, phones and addresses from their own records. "
    "If those are gone first, nothing can be learned, and data left under such a value is not found."
)


@click.command("plan")
@click.argument("request", type=options.PATH)
@click.option("--try", "try_it", is_flag=True, help="Put one harmless question to each model, agent, tool and store.")
@options.as_json
def command(request: Path, try_it: bool, as_json: bool) -> None:
    """Check every file, and say what an audit would do.

    It calls nothing, unless --try is given. That asks only about retained people, and exits 3 if a part is broken.
    """
    from unlearn_audit.audit.plan import plan

    made = plan(request)
    if try_it:
        made = _with_parts_tried(made, request)
    if as_json:
        click.echo(made.model_dump_json())
    else:
        _print_plan(made)
        _print_tried(made)
    if any(part.outcome == "broken" for part in made.tried):
        sys.exit(BY_VERDICT["INCONCLUSIVE"])


def _with_parts_tried(made: "Plan", request: Path) -> "Plan":
    from unlearn_audit.audit.wiring import try_wiring
    from unlearn_audit.cli.terminal import watching
    from unlearn_audit.inputs import load_job

    with watching() as progress:
        return made.model_copy(update={"tried": tuple(try_wiring(load_job(request), progress))})


def _print_tried(made: "Plan") -> None:
    from unlearn_audit.cli.terminal import say

    for part in made.tried:
        say()
        say((f"{part.outcome}:", _STYLES[part.outcome]), " ", (part.part, "bold"))
        for line in part.seen:
            say(f"- {line}")
        if part.fix:
            say(("Fix:", "bold"), f" {part.fix}")
    if made.tried:
        say()
        say("Nothing was stored or signed, and nothing about the subjects was sent.")


def _print_plan(made: "Plan") -> None:
    from unlearn_audit.backends.memory_wording import describe
    from unlearn_audit.certificate.wording import count, listing, upper_bound
    from unlearn_audit.cli.terminal import say, table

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
    if made.adaptive_probes:
        most = count(made.adaptive_probes, "conversation")
        say(f"So does the adaptive attacker, with up to {most} for each subject.")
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
    yield from made.obstacles
