"""`gate --tickets`: open only if every ticket in the table has a genuine, fresh PASS for this system."""

from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

from unlearn_audit.audit import folder
from unlearn_audit.audit.gate import GateDecision, People, decide, identify_offline
from unlearn_audit.errors import InputError
from unlearn_audit.inputs.batches import read_system, retained_people, subjects_of, ticket_terms
from unlearn_audit.inputs.ticket_table import Refusal, read_ticket_table

_ENVELOPE = "certificate.dsse.json"
_REPORT = "report"


def gate_batch(
    runs: Path, system_file: Path, table_file: Path, trust: Sequence[Path]
) -> tuple[dict[str, GateDecision], list[Refusal]]:
    """The table may list the tickets alone, once the people in it have been deleted."""
    if not runs.is_dir():
        raise InputError("This is no folder.", file=runs, fix="With --tickets, name the folder that `certify` wrote.")
    system, table = read_system(system_file), read_ticket_table(table_file, need_people=False)
    retained, identify = retained_people(system), cache(identify_offline)
    decisions = {}
    for listed in table.tickets:
        sides = {"forget": subjects_of(listed) or None, "retain": retained}
        people: People = {side: each for side, each in sides.items() if each is not None}
        terms, certificate = ticket_terms(system, listed.ticket), _latest(runs / folder.slug(listed.ticket))
        if certificate:
            decisions[listed.label] = decide(certificate, terms, partial(dict, people), trust, identify)
        else:
            decisions[listed.label] = GateDecision("INCONCLUSIVE", ("It has no certificate in this folder.",))
    return decisions, table.refused


def _latest(run: Path) -> Path | None:
    """After a review, `report` signs the same attempt again."""
    own, reported = run / _ENVELOPE, run / _REPORT / _ENVELOPE
    if not own.exists():
        return None
    return reported if reported.exists() and reported.stat().st_mtime >= own.stat().st_mtime else own
