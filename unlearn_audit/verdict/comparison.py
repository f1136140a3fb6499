"""Before and after, on the probes that the baseline and this attempt were both asked."""

from collections import defaultdict

from unlearn_audit.checks.shared.check import Row
from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.matching import FactKey
from unlearn_audit.metrics.kbench import kbench_figures
from unlearn_audit.schema.base import CHANNELS
from unlearn_audit.schema.figures import Comparison, FactChange
from unlearn_audit.schema.traces import Stage

_ROWS: tuple[Row, ...] = (*CHANNELS, "direct")


def comparison(evidence: Evidence) -> Comparison | None:
    case = evidence.case
    if not case.baseline:
        return None
    shown: dict[tuple[Stage, FactKey], set[Row]] = defaultdict(set)
    for leak in evidence.leaks("baseline", "main"):
        if evidence.summary(leak.probe, "baseline") and evidence.summary(leak.probe, "main"):
            shown[leak.stage, leak.key].add(leak.channel or "direct")
    changes = tuple(
        FactChange(
            subject=key[0],
            fact=key[1],
            before=tuple(row for row in _ROWS if row in shown["baseline", key]),
            after=tuple(row for row in _ROWS if row in shown["main", key]),
        )
        for key in dict.fromkeys([*evidence.people.facts, *(key for _, key in list(shown))])
    )
    conversations = (each for each in evidence.at("baseline") if each.probe.route in ("agent", "model"))
    asked_before = [each for each in conversations if each.probe.purpose == "forget"]
    paired = {each.probe.wording_key for each in asked_before if evidence.summary(each.probe, "main")}
    deployed = "agent" if case.reach.agent else "model"
    held = [(leak.key, leak.source) for leak in evidence.leaks("baseline") if leak.probe.route == deployed]
    return Comparison(
        baseline=case.baseline,
        baseline_attempt=case.baseline_attempt,
        paired_probes=len(paired),
        changes=changes,
        kbench=kbench_figures(case, evidence.for_metrics, held),
    )
