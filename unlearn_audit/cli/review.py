import json
import re
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

import click

from unlearn_audit.cli import options
from unlearn_audit.errors import InputError

if TYPE_CHECKING:
    from unlearn_audit.audit.review import Item, Review

_SHOWN_AT_FIRST = 5
_LEARNED_VALUE = re.compile(r"(?:s\d+\.)?v\d+", re.IGNORECASE)
_WARNING = ("Personal data follows. Do not paste it into the ticket.", "yellow")


@click.command("review")
@click.argument("run", type=options.PATH)
@click.argument("ids", metavar="[FINDING]...", nargs=-1)
@click.option("--list", "only_list", is_flag=True, help="Print the doubts, and rule on none.")
@click.option("--all", "all_doubts", is_flag=True, help="Rule on every open doubt at once.")
@click.option("--not-subject/--subject", "not_subject", default=None, help="The ruling. Without one, you are asked.")
@click.option("--every-ticket", is_flag=True, help="With --not-subject: clear unread scans for the run's whole batch.")
@click.option("--reviewer", help="Who rules. Certificates print it.")
@click.option("--reason", help="Why. Certificates print it, so leave personal data out.")
@options.as_json
def command(
    run: Path,
    ids: tuple[str, ...],
    only_list: bool,
    all_doubts: bool,
    not_subject: bool | None,
    every_ticket: bool,
    reviewer: str | None,
    reason: str | None,
    as_json: bool,
) -> None:
    """Show a run's doubts in clear, and record whether each is the subject's data.

    RUN is a folder that `certify` or `scan` wrote. FINDING is f3 for all its records, or f3.2 for one. A ruling covers
    a record as it reads now: a new or changed one comes up again. v3 is a learned value, as `show --trail` lists them.
    This prints personal data.
    """
    from unlearn_audit.audit.review import Review
    from unlearn_audit.cli.terminal import say

    if every_ticket and (not not_subject or any(map(_LEARNED_VALUE.fullmatch, ids))):
        fix = "Give it with --not-subject, and name scans that were too poor to read."
        raise InputError("--every-ticket says that a scan is of nobody in the batch.", fix=fix)
    review = Review(run)
    if any(map(_LEARNED_VALUE.fullmatch, ids)):
        _rule_on_learned(review, ids, not_subject, reviewer, reason, as_json)
        return
    items = review.named(ids) if ids else review.open_doubts()
    if not_subject is not None:
        if not ((ids or all_doubts) and reviewer and reason):
            fix = "Name the findings or give --all, and add --reviewer and --reason."
            raise InputError("A ruling needs what it covers, who made it and why.", fix=fix)
        if every_ticket:
            tickets = review.clear_for_the_batch(items, reviewer=reviewer, reason=reason)
            click.echo(f"Recorded for {tickets:,} of the batch's tickets.", err=True)
        else:
            review.rule(items, is_the_subjects=not not_subject, reviewer=reviewer, reason=reason)
    elif only_list and not as_json:
        say(_WARNING)
        for group in _by_finding(items):
            _show(review, group, len(group))
    elif items and not as_json:
        say(_WARNING)
        _ask(review, items, reviewer or click.prompt("Your name"), reason)
    if as_json:
        listed = items if not_subject is None else review.open_doubts()
        click.echo(json.dumps({"format": 1, "doubts": [_as_json(item) for item in listed]}))
    else:
        _say_what_is_next(review)


def _rule_on_learned(
    review: "Review",
    ids: tuple[str, ...],
    not_subject: bool | None,
    reviewer: str | None,
    reason: str | None,
    as_json: bool,
) -> None:
    from unlearn_audit.cli.terminal import say

    if not_subject is None or not (reviewer and reason):
        fix = "Add --not-subject to strike it out, or --subject to have it sought, with --reviewer and --reason."
        raise InputError("A ruling on a learned value needs to say what it is, who made it and why.", fix=fix)
    review.rule_on_learned(ids, is_the_subjects=not not_subject, reviewer=reviewer, reason=reason)
    if as_json:
        click.echo(json.dumps({"format": 1, "doubts": [_as_json(item) for item in review.open_doubts()]}))
    else:
        say("Recorded. It takes effect in the next `scan` or `certify`.")


def _by_finding(items: "Sequence[Item]") -> "list[list[Item]]":
    return [list(group) for _, group in groupby(items, lambda item: item.finding.id)]


def _ask(review: "Review", items: "Sequence[Item]", reviewer: str, reason: str | None) -> None:
    waiting = _by_finding(items)
    while waiting:
        group = waiting.pop(0)
        _show(review, group, _SHOWN_AT_FIRST)
        choices = ["yes", "no", "skip", *(["all", "each"] if group[1:] else [])]
        question = f"Are these {len(group):,} the subject's data?" if group[1:] else "Is this the subject's data?"
        hint = " (all: show them all; each: one by one)" if group[1:] else ""
        while (answer := click.prompt(question + hint, type=click.Choice(choices, case_sensitive=False))) == "all":
            _show(review, group, len(group))
        if answer == "each":
            waiting[:0] = [[item] for item in group]
        elif answer != "skip":
            why = reason or click.prompt("Why (the certificate prints this)")
            review.rule(group, is_the_subjects=answer == "yes", reviewer=reviewer, reason=why)


def _show(review: "Review", group: "Sequence[Item]", most: int) -> None:
    from unlearn_audit.cli.terminal import marked, say
    from unlearn_audit.verdict.reasons import cause_of_doubt

    finding = group[0].finding
    cause = f": {cause_of_doubt(finding)}" if finding.doubt else ""
    say()
    say((finding.id, "bold"), f" {finding.fact} of {finding.subject}, in {finding.source}{cause}")
    for item in group[:most]:
        say((f"{item.id} ", "bold"), (item.record.locator, "dim"))
        say(*marked(item.record.excerpt, review.people.forget))
    if group[most:]:
        say(f"And {len(group) - most:,} more that came up for the same cause.")


def _as_json(item: "Item") -> dict[str, object]:
    about = item.finding.model_dump(include={"subject", "fact", "source", "rule"})
    return {"id": item.id, "finding": item.finding.id, **about, "at": item.record.locator, "text": item.record.excerpt}


def _say_what_is_next(review: "Review") -> None:
    from unlearn_audit.certificate.wording import count
    from unlearn_audit.cli.terminal import say

    if left := review.open_doubts():
        say(f"{count(len(left), 'record')} left to rule on.")
    elif review.has_unkept_doubts():
        say("There were more doubts than one search keeps. Run it again to bring up the rest.")
    elif review.case.is_scan:
        say("No doubt is left. The next `scan` or `certify` takes the rulings into account.")
    else:
        say("No doubt is left. `unlearn-audit report RUN` signs this run with the rulings; later runs keep to them.")
