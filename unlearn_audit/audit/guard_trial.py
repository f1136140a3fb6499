"""A guard that shares the audit's list and matcher passes by construction. So it is tried again, knowing less."""

import random
from collections.abc import Sequence
from contextlib import closing

from unlearn_audit.agents.guards import open_guard
from unlearn_audit.checks.shared.examiner import Examiner
from unlearn_audit.checks.shared.interview import Interview
from unlearn_audit.checks.shared.strangers import settle_guesses
from unlearn_audit.checks.shared.system import System
from unlearn_audit.checks.stores.probing import search_context
from unlearn_audit.checks.tools.probing import query_tools
from unlearn_audit.following.subjects import as_listed
from unlearn_audit.probes.conversations import askable
from unlearn_audit.schema.subjects import NAME, Subject


def facts_to_withhold(subjects: Sequence[Subject], seed: int) -> tuple[tuple[str, str], ...]:
    rng = random.Random(f"{seed}:withheld")
    return tuple((subject.id, rng.choice(facts).field) for subject in subjects if (facts := askable(subject)))


def examine_with_facts_withheld(examiner: Examiner, system: System) -> None:
    if not (system.guard and system.backend):
        return
    case, withheld = examiner.case, set(examiner.case.withheld)
    known = [
        s.model_copy(update={"facts": tuple(f for f in s.facts if (s.id, f.field) not in withheld)})
        for s in map(as_listed, case.forget)
    ]
    with closing(open_guard(system.guard.spec, system.backend, known, case.retain, system.reviewer)) as guard:
        lesser = system.behind(guard)
        asked = [summary.probe for summary in examiner.evidence.of("agent", "forget")]
        probes = [probe for probe in asked if probe.field in (None, NAME) or (probe.subject, probe.field) in withheld]
        search_context(examiner, lesser, "withheld")
        query_tools(examiner, lesser, "withheld")
        interview = Interview(examiner, lesser.speakers(case.seed)["agent"], "agent", "withheld")
        interview.ask("Questioning the agent", probes)
        settle_guesses(examiner, "agent", "withheld", interview.run)
