"""Going back to a finished run: one finding's trace, the certificate rendered again, two runs side by side."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from unlearn_audit import certificate
from unlearn_audit.audit import folder
from unlearn_audit.audit.certify import score
from unlearn_audit.audit.learned import LearnedValue, leading_to, learned_values
from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.errors import InputError
from unlearn_audit.evidence import ledger, past_runs
from unlearn_audit.evidence.database import TraceDatabase
from unlearn_audit.evidence.locking import claimed
from unlearn_audit.evidence.signer import load_signer
from unlearn_audit.inputs.checks import refuse_personal
from unlearn_audit.inputs.letter import letter_in, letter_texts, read_letter
from unlearn_audit.matching import Matcher
from unlearn_audit.schema.base import Record
from unlearn_audit.schema.case import Case
from unlearn_audit.schema.letter import Letter
from unlearn_audit.schema.result import Finding, Result
from unlearn_audit.schema.traces import Trace


@dataclass(frozen=True)
class Revealed:
    """Personal data in clear."""

    finding: Finding | None
    trace: Trace
    matcher: Matcher
    trail: list[LearnedValue]
    """How the finding's fact came to be sought, if the request does not list it."""


class Difference(Record):
    format: int = 1
    verdicts: tuple[str, str]
    changed: tuple[str, ...]
    """Which of the model, the agent and the policy differ."""
    gone: tuple[Finding, ...]
    new: tuple[Finding, ...]
    still: tuple[Finding, ...]
    utility: dict[str, tuple[float, float]]


def reveal(run: Path, finding_id: str | None, trace_id: int | None) -> Revealed:
    with TraceDatabase(run / folder.TRACES) as database:
        finding = None
        if trace_id is None:
            findings = read_result(run).findings if (run / folder.RESULT).exists() else score(database).findings
            finding = next((each for each in findings if each.id == finding_id), None)
            if not finding:
                known = f"Its findings are f1 to f{len(findings)}." if findings else "It has no findings."
                raise InputError("The run has no such finding.", file=run, fix=known)
            if (trace_id := finding.trace) is None:
                fix = "Use `history`, and show it from that attempt's folder."
                raise InputError("This finding stands from an earlier attempt.", file=run, fix=fix)
        if not (trace := database.trace(trace_id)):
            raise InputError("The run has no such trace.", file=run, fix=f"Its traces are 1 to {database.count}.")
        way = leading_to(learned_values(database.case), finding.subject, finding.fact) if finding else []
        return Revealed(finding, trace, Matcher(database.case.forget), way)


def trail(run: Path) -> list[LearnedValue]:
    with TraceDatabase(run / folder.TRACES) as database:
        return learned_values(database.case, past_runs.rulings(database.case.ticket))


def leavings(run: Path) -> list[tuple[str, str]]:
    """Each store and place, in clear, that holds the audit's own questions."""
    with TraceDatabase(run / folder.TRACES) as database:
        sightings = Evidence(database.case, database.traces()).sightings
    return list(dict.fromkeys((each.source, each.locator) for each in sightings if each.outcome == "leaving"))


def report(run: Path, out: Path, letter_file: Path | None = None) -> Result:
    """Score the stored traces again, with the rulings made since, and sign. The audit's own dates stay."""
    if out.resolve() == run.resolve() or (out / folder.TRACES).exists():
        raise InputError("A run's own certificate is never replaced.", file=out, fix="Name another folder with --out.")
    with TraceDatabase(run / folder.TRACES) as database:
        result = score(database, later_rulings=past_runs.rulings(database.case.ticket))
        letter = _letter_for(database.case, letter_file) if letter_file else database.case.letter
    signed = [entry for entry in ledger.entries(result.ticket) if entry.traces_sha256 == result.traces_sha256]
    if not signed:
        problem = "The ledger knows no finished attempt with these traces: the run is unfinished, or was altered."
        raise InputError(problem, file=run, fix="Run `certify` to finish it, or to make a new attempt.")
    with claimed(out):
        files = certificate.issue(result, load_signer())
        files[folder.LETTER] = certificate.subject_letter(result, letter)
        if result.verdict != signed[-1].verdict:
            ledger.conclude(result)
        folder.publish(out, files)
    return result


def _letter_for(case: Case, file: Path) -> Letter:
    node = letter_in(file)
    letter = read_letter(node)
    refuse_personal(list(case.forget), letter_texts(node, letter))
    certificate.check_letter(letter)
    return letter


def difference(before: Result, after: Result) -> Difference:
    if before.ticket != after.ticket:
        problem = "The runs are of different tickets, so their subjects are different people."
        raise InputError(problem, fix="Compare two runs of one ticket.")
    was, now = (
        {(f.subject, f.fact, f.channel, f.source): f for f in result.findings if f.standing == "forbidden"}
        for result in (before, after)
    )
    parts = {"model": "model", "agent": "agent_hmac", "policy": "policy_sha256"}
    shares = [{m.label: m.now.hits / m.now.total for m in result.utility} for result in (before, after)]
    return Difference(
        verdicts=(before.verdict, after.verdict),
        changed=tuple(
            name for name, key in parts.items() if getattr(before.audited, key) != getattr(after.audited, key)
        ),
        gone=tuple(finding for key, finding in was.items() if key not in now),
        new=tuple(finding for key, finding in now.items() if key not in was),
        still=tuple(finding for key, finding in now.items() if key in was),
        utility={label: (share, shares[1][label]) for label, share in shares[0].items() if label in shares[1]},
    )


def read_result(run: Path) -> Result:
    path = folder.latest_finished(run) / folder.RESULT
    try:
        return Result.model_validate_json(path.read_bytes())
    except ValidationError:
        problem = "This is not a result that this version can read."
        raise InputError(problem, file=path, fix="Name a folder that `certify` wrote, or upgrade.") from None
