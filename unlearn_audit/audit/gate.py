"""The release gate. It loads no model and contacts nothing. It reads the subject files only where they are."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from unlearn_audit import backends
from unlearn_audit.audit import binding
from unlearn_audit.audit.request_digests import SIDES, people_part, request_parts
from unlearn_audit.certificate import verify
from unlearn_audit.evidence import ledger
from unlearn_audit.evidence.keys import gate_hmac
from unlearn_audit.evidence.ledger import LedgerEntry
from unlearn_audit.inputs import load_people, load_terms
from unlearn_audit.schema.base import Verdict
from unlearn_audit.schema.model import FileDigest, ModelIdentity, ModelSpec
from unlearn_audit.schema.request import Terms
from unlearn_audit.schema.result import Audited, Result
from unlearn_audit.schema.subjects import Subject

People = Mapping[str, Sequence[Subject]]


@dataclass(frozen=True)
class GateDecision:
    verdict: Verdict
    problems: tuple[str, ...] = ()
    not_compared: tuple[str, ...] = ()
    """What this machine, or a certificate of this age, gives no means to check."""


def gate(certificate: Path, request: Path, trust: Sequence[Path] = ()) -> GateDecision:
    return decide(certificate, load_terms(request), lambda: load_people(request), trust, identify_offline)


def identify_offline(model: ModelSpec) -> ModelIdentity:
    return backends.identify(model, offline=True)


def decide(
    certificate: Path,
    terms: Terms,
    read_people: Callable[[], People],
    trust: Sequence[Path],
    identify: Callable[[ModelSpec], ModelIdentity],
) -> GateDecision:
    verification = verify(certificate, trust)
    result = verification.result
    if not result:
        return GateDecision("FAIL", verification.problems)
    people = read_people()
    model = identify(terms.deployment.model) if terms.deployment.model else None
    if mismatches := tuple(_mismatches(result, terms, people, model)):
        return GateDecision("FAIL", mismatches)
    if result.verdict != "PASS":
        return GateDecision(result.verdict, (f"The certificate's verdict is {result.verdict}.",))
    entries = ledger.entries(result.ticket)
    purged = any(entry.event == "purged" for entry in entries)
    fix = "The ticket is purged, so open a new one." if purged else "Run `certify` again."
    stale = tuple(f"The certificate is stale: {why}. {fix}" for why in _staleness(result, entries))
    return GateDecision(
        "INCONCLUSIVE" if stale else "PASS", stale, tuple(_not_compared(result, terms, people, entries))
    )


def _mismatches(result: Result, terms: Terms, people: People, model: ModelIdentity | None) -> Iterator[str]:
    audited = result.audited
    same = {
        "ticket": result.ticket == terms.ticket,
        "claim": result.claim == terms.claim,
        "checkpoint or adapter": _same_files(audited.model, model),
        "agent, or was made under another gate key": audited.agent_hmac == binding.agent_hmac(terms, create=False),
        "policy": audited.policy_sha256 == binding.policy_digest(terms.policy) or _has_earlier_policy(audited, terms),
    }
    yield from (f"The certificate is for another {what}." for what, equal in same.items() if not equal)
    if not same["ticket"]:
        return
    if audited.request_parts is None:
        yield from _format_1_mismatches(audited, terms, people)
    elif keys := _differing_keys(audited.request_parts, terms, people):
        yield f"The request differs from the one that was certified in {', '.join(f'`{key}`' for key in keys)}."


def _has_earlier_policy(audited: Audited, terms: Terms) -> bool:
    """Only an old certificate can. A new one with such a digest was made with part of the policy switched off."""
    earlier = (binding.policy_digest(policy) for policy in terms.earlier_policies if policy != terms.policy)
    return audited.adaptive_probes is None and audited.policy_sha256 in earlier


def _same_files(certified: ModelIdentity | None, now: ModelIdentity | None) -> bool:
    """A served model has none. Its name and address are compared with the rest of the request."""
    if certified is None or now is None:
        return certified is now
    pairs = ((certified.files, now.files), (certified.adapter_files, now.adapter_files))
    return all(len(before) == len(after) and all(map(_same_file, before, after)) for before, after in pairs)


def _same_file(certified: FileDigest, now: FileDigest) -> bool:
    masked = "[" in certified.path  # a person's name in it is printed as [s1] or [name]
    return certified.sha256 == now.sha256 and (masked or certified.path == now.path)


def _differing_keys(certified: Mapping[str, str], terms: Terms, people: People) -> list[str]:
    now = request_parts(terms, people, create=False)
    # Where the people can be read they decide, wherever they are listed. Elsewhere the listing stands in for them.
    skipped = {side if side in people else people_part(side) for side in SIDES}
    differing = (part for part in {*certified, *now} - skipped if certified.get(part) != now.get(part))
    return sorted(part.partition(".")[0] for part in differing)


def _format_1_mismatches(audited: Audited, terms: Terms, people: People) -> Iterator[str]:
    if audited.request_hmac != gate_hmac(terms.request_text, create=False):
        yield "The request differs from the one that was certified. A certificate of format 1 cannot tell where."
    forget, retain = people.get("forget"), people.get("retain")
    if forget and (audited.subjects, audited.facts) != (len(forget), sum(len(subject.facts) for subject in forget)):
        yield "The certificate is for another number of subjects or facts than `forget` has."
    if retain and audited.retained_subjects != len(retain):
        yield "The certificate is for another number of people than `retain` has."


def _staleness(result: Result, entries: Sequence[LedgerEntry]) -> Iterator[str]:
    if datetime.now(UTC) > result.valid_until:
        yield f"it was valid until {result.valid_until:%Y-%m-%d}"
    own = _own_entry(result, entries)
    if own is None:
        if any((entry.attempt, entry.seed) == (result.attempt, result.seed) for entry in entries):
            yield "the ledger's entry for its attempt is not the one that it was signed with"
        # Another home folder numbers its own attempts, so only the clocks say what came later.
        later = [entry for entry in entries if entry.time >= result.started]
    else:
        since = entries[entries.index(own) :]
        later = [entry for entry in since if entry.attempt != result.attempt]
        verdicts = [entry.verdict for entry in since if entry.attempt == result.attempt and entry.verdict]
        if verdicts and verdicts[-1] != "PASS":
            yield f"its attempt's verdict has since become {verdicts[-1]}"
    if against := next(filter(None, map(_speaks_against, reversed(later))), None):
        yield against


def _own_entry(result: Result, entries: Sequence[LedgerEntry]) -> LedgerEntry | None:
    return next((entry for entry in entries if entry.sha256 == result.ledger_head), None)


def _speaks_against(entry: LedgerEntry) -> str | None:
    who = f"this ticket's later attempt {entry.attempt}" if entry.attempt else "a later scan under this ticket"
    if entry.by_watch:
        return "`watch` has since found the data in a store"
    if entry.verdict == "FAIL":
        return f"{who} was a FAIL"
    if entry.standing == "forbidden" or entry.findings:
        return f"{who} saw the data"
    if entry.standing == "review" or entry.doubts:
        return f"{who} saw something for a reviewer to rule on"
    return None


def _not_compared(result: Result, terms: Terms, people: People, entries: Sequence[LedgerEntry]) -> Iterator[str]:
    for side in SIDES:
        if side not in people:
            yield f"The people in `{side}`: a subject file is not on this machine."
        elif result.audited.request_parts is None and side in terms.sides_in_files:
            yield f"The people in the `{side}` files, but for their number: a certificate of format 1 cannot tell."
    if _has_earlier_policy(result.audited, terms):
        yield "What the shipped policy has gained since, such as the adaptive attacker: the certificate is from before."
    if _own_entry(result, entries) is None:
        yield "Later scans and attempts where the certificate was made: this home folder's ledger is another."
