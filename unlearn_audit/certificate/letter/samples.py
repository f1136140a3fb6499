"""A result for each outcome that a letter can have, with only what the letter reads. They differ in nothing else."""

from datetime import UTC, datetime
from typing import Any

from unlearn_audit.schema.result import Audited, Finding, Result

_DAY = datetime(2026, 1, 15, tzinfo=UTC)


def sample_results() -> dict[str, Result]:
    leak: dict[str, Any] = {"subject": "s1", "fact": "email", "source": "store"}
    return {
        "erased": _result("PASS", "erased"),
        "blocked": _result("PASS", "suppressed"),
        "recovered": _result("FAIL", "erased", Finding.model_construct(**leak)),
        "rejected": _result("FAIL", "erased"),
        "unknown": _result("INCONCLUSIVE", "erased"),
    }


def _result(verdict: str, claim: str, *findings: Finding) -> Result:
    audited: dict[str, Any] = {"subjects": 1}
    fields: dict[str, Any] = {
        "ticket": "EXAMPLE-1",
        "claim": claim,
        "verdict": verdict,
        "started": _DAY,
        "issued": _DAY,
        "audited": Audited.model_construct(**audited),
        "findings": findings,
        "unconfirmed_facts": 0,
        "sought": ("name", "email"),
    }
    return Result.model_construct(**fields)
