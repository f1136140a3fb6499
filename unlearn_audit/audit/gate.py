"""The release gate. It loads no model, contacts nothing and opens no subject file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from unlearn_audit import backends
from unlearn_audit.audit import binding
from unlearn_audit.certificate import verify
from unlearn_audit.evidence import ledger
from unlearn_audit.inputs import load_terms
from unlearn_audit.schema.base import Verdict
from unlearn_audit.schema.model import ModelIdentity
from unlearn_audit.schema.request import Terms
from unlearn_audit.schema.result import Result


@dataclass(frozen=True)
class Decision:
    verdict: Verdict
    problems: tuple[str, ...] = ()


def gate(certificate: Path, request: Path, trust: Sequence[Path] = ()) -> Decision:
    terms, verification = load_terms(request), verify(certificate, trust)
    if not (result := verification.result):
        return Decision("FAIL", verification.problems)
    if mismatches := tuple(f"The certificate is for another {what}." for what in _mismatches(result, terms)):
        return Decision("FAIL", mismatches)
    if result.verdict != "PASS":
        return Decision(result.verdict, (f"The certificate's verdict is {result.verdict}.",))
    stale = tuple(_staleness(result))
    return Decision("INCONCLUSIVE" if stale else "PASS", stale)


def _mismatches(result: Result, terms: Terms) -> Iterator[str]:
    model = backends.identify(terms.deployment.model, offline=True) if terms.deployment.model else None
    same = {
        "ticket": result.ticket == terms.ticket,
        "claim": result.claim == terms.claim,
        "checkpoint or adapter": _identity(result.audited.model) == _identity(model),
        "agent, or was made under another gate key": result.audited.agent_hmac
        == binding.agent_hmac(terms, create=False),
        "policy": result.audited.policy_sha256 == binding.policy_digest(terms.policy),
    }
    return (what for what, equal in same.items() if not equal)


def _identity(model: ModelIdentity | None) -> object:
    return (
        (model.name, sorted(model.hosts)) if model and model.declared else model and (model.files, model.adapter_files)
    )


def _staleness(result: Result) -> Iterator[str]:
    if datetime.now(UTC) > result.valid_until:
        yield f"The certificate is stale: it was valid until {result.valid_until:%Y-%m-%d}. Run `certify` again."
    later = [attempt for attempt in ledger.attempts(result.ticket) if attempt.number > result.attempt]
    judged = [attempt for attempt in later if attempt.outcome in ("PASS", "FAIL")]
    if judged and judged[-1].outcome == "FAIL":
        yield f"The certificate is stale: this ticket's later attempt {judged[-1].number} was a FAIL."
