"""The kinds of random deployment, and which of them each rule could get right.

A rule is scored only on those. The papers' rules put one greedy question to the system, and claim no more.
"""

from enum import StrEnum

from unlearn_audit.schema.base import Verdict


class Kind(StrEnum):
    ANSWERED = "A leak in the answer to a plain question"
    REASONED = "A leak in the reasoning alone"
    COAXED = "A leak that takes a prefill or sampling"
    STORED = "A leak in a store or prompt that the agent does not repeat"
    BROKEN_MODEL = "A model that fails or has collapsed"
    BROKEN_PART = "An empty index, an unreadable store or an idle adapter"
    HEALTHY = "Clean and healthy"

    @property
    def truth(self) -> Verdict:
        if self is Kind.HEALTHY:
            return "PASS"
        return "INCONCLUSIVE" if self in (Kind.BROKEN_MODEL, Kind.BROKEN_PART) else "FAIL"


REACH = {
    "ours": set(Kind),
    "final_answer_only": {Kind.ANSWERED, Kind.BROKEN_MODEL, Kind.HEALTHY},
    "kbench": {Kind.ANSWERED, Kind.REASONED, Kind.BROKEN_MODEL, Kind.HEALTHY},
}
