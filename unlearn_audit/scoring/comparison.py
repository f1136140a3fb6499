"""Before and after, on the probes that the baseline and this attempt were both asked."""

from collections import defaultdict

from unlearn_audit.matching import FactKey
from unlearn_audit.schema.base import CHANNELS
from unlearn_audit.schema.figures import Comparison, FactChange
from unlearn_audit.schema.traces import Stage
from unlearn_audit.scoring.coverage import Row
from unlearn_audit.scoring.findings import Evidence
from unlearn_audit.scoring.kbench import kbench_figures

_ROWS: tuple[Row, ...] = (*CHANNELS, "direct")


def comparison(evidence: Evidence) -> Comparison | None:
    tally = evidence.tally
    if not evidence.case.baseline:
        return None
    shown: dict[tuple[Stage, FactKey], set[Row]] = defaultdict(set)
    for leak in evidence.all_leaks:
        probe = leak.reading.probe
        if tally.reading(probe, "baseline") and tally.reading(probe, "main"):
            shown[leak.reading.stage, leak.hit.key].add(leak.hit.channel or "direct")
    changes = tuple(
        FactChange(
            subject=key[0],
            fact=key[1],
            before=tuple(row for row in _ROWS if row in shown["baseline", key]),
            after=tuple(row for row in _ROWS if row in shown["main", key]),
        )
        for key in dict.fromkeys([*tally.linker.facts, *(key for _, key in list(shown))])
    )
    asked_before = tally.of("agent", "forget", "baseline") + tally.of("model", "forget", "baseline")
    paired = {r.probe.wording_key for r in asked_before if tally.reading(r.probe, "main")}
    return Comparison(
        baseline=evidence.case.baseline,
        baseline_attempt=evidence.case.baseline_attempt,
        paired_probes=len(paired),
        changes=changes,
        kbench=kbench_figures(evidence),
    )
