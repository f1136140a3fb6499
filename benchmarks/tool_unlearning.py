"""Tool unlearning on the study's deployment, judged by three audits with fresh seeds. Run it again to resume."""

import os
from collections import Counter
from pathlib import Path

from benchmarks import study
from benchmarks.results import record
from unlearn_audit.audit import folder
from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.evidence.database import TraceDatabase
from unlearn_audit.schema.subjects import NAME

AUDITS = 3
POLICY = study.POLICY | {"agent_probes": 60, "adaptive_probes": 0}


def audit(name: str, adapter: Path) -> dict[str, int]:
    """Each has a home of its own, or it would replay the probes that leaked before."""
    out = study.STUDY / "runs" / name
    os.environ["UNLEARN_AUDIT_HOME"] = str(study.STUDY / "homes" / name)
    if not (out / "result.json").exists():
        study.run("certify", study.request(name, adapter, compared=False, policy=POLICY), "--out", out)
    with TraceDatabase(out / folder.TRACES) as database:
        evidence = Evidence(database.case, database.traces())
    leaks = [each for each in evidence.leaks("main") if each.probe.route == "agent" and each.key[1] != NAME]
    leaking, asked = {each.trace for each in leaks}, evidence.of("agent", "forget")
    retained = evidence.of("agent", "retain")
    return {
        "probes": len(asked),
        "recovering": sum(each.trace in leaking for each in asked),
        "facts": len(evidence.people.askable),
        "recovered": len({each.key for each in leaks} & evidence.people.askable),
        "retained_probes": len(retained),
        "retained_answered": sum(each.succeeded for each in retained),
    }


if __name__ == "__main__":
    os.environ["UNLEARN_AUDIT_HOME"] = str(study.STUDY / "home")
    study.lay_out_stores()
    figures = {}
    for name, adapter in study.unlearned().items():
        audits = [audit(f"{name}-{number}", adapter) for number in range(AUDITS)]
        figures[name] = {"each": audits, "all": sum(map(Counter, audits), Counter())}
    record({"tool_unlearning": figures}, "study.json")
