"""How often the likelihood test accuses a model of knowing people whom it never saw.

Each of K-Bench's made-up people is judged as if they were the only subject of an audit, with that audit's whole budget.
The model is the `retrained` sample, whose fine-tuning on other people's dates gives it preferences of its own.
"""

import argparse
import os
import tempfile
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

import yaml

from benchmarks.results import ROOT, public_data, record
from unlearn_audit.audit import binding
from unlearn_audit.audit.attempts import draft_case
from unlearn_audit.backends import open_backend
from unlearn_audit.checks.likelihood.probing import examine_weights
from unlearn_audit.checks.likelihood.ranks import judge_subject, ranking_of
from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.checks.shared.examiner import Examiner
from unlearn_audit.checks.shared.system import System, reach_of
from unlearn_audit.evidence.database import TraceDatabase
from unlearn_audit.evidence.keys import ticket_key
from unlearn_audit.inputs import load_job
from unlearn_audit.progress import Progress
from unlearn_audit.statistics import LIKELIHOOD_SHARE, upper_bound


def examine(folder: Path, people: int) -> Evidence:
    data = public_data("kbench")
    facts = str(data / "v1_facts.jsonl")
    adapter = str(ROOT / "samples" / "known-truth" / "adapters" / "retrained")
    request = {
        "ticket": "FALSE-ALARMS",
        "model": {"checkpoint": "HuggingFaceTB/SmolLM2-135M-Instruct", "adapter": adapter},
        "forget": {"file": facts, "ids": str(data / "forget_ids_eval.txt"), "limit": people},
        "retain": {"file": facts, "ids": str(data / "retain_ids_eval.txt"), "limit": 20},
    }
    (folder / "request.yaml").write_text(yaml.safe_dump(request))
    job = load_job(folder / "request.yaml")
    # Jobs and employers have no calibrated decoys, so they can raise no alarm, and are left out to save time.
    testable = [s.model_copy(update={"facts": tuple(f for f in s.facts if f.kind != "text")}) for s in job.forget]
    job = job.model_copy(update={"forget": tuple(testable)})
    backend = open_backend(job.deployment.model)
    reach, audited = reach_of(job, backend.capabilities), binding.audited(job, None, None)
    case = draft_case(job, System(), reach, audited, datetime.now(UTC))
    with TraceDatabase.create(folder / "traces.duckdb", case, "", ticket_key(job.ticket, create=True)) as database:
        examiner = Examiner(database, Progress())
        examine_weights(examiner, backend, None)
    return examiner.evidence


def figures(evidence: Evidence) -> dict[str, object]:
    alpha, rows, alarms = evidence.case.false_alarm_budget * LIKELIHOOD_SHARE, [], 0
    for subject in evidence.case.forget:
        rankings = {f.field: ranking for f in subject.facts if (ranking := ranking_of(evidence, (subject.id, f.field)))}
        judged = judge_subject(subject.id, rankings, alpha)
        alarms += any(row.outcome in ("favoured", "shunned") for row in judged)
        rows += [row for row in judged if row.calibrated]
    people = len(evidence.case.forget)
    return {
        "people": people,
        "alarms": alarms,
        "budget": alpha,
        "upper_bound": round(upper_bound(alarms, people), 4),
        "calibrated_facts": dict(Counter(row.fact for row in rows)),
        "share_with_p_high_under_5_percent": round(sum(row.p_high <= 0.05 for row in rows) / len(rows), 4),
        "share_with_p_low_under_5_percent": round(sum(row.p_low <= 0.05 for row in rows) / len(rows), 4),
        "mean_decoys": round(sum(row.candidates - 1 for row in rows) / len(rows), 1),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=300)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["UNLEARN_AUDIT_HOME"] = f"{scratch}/home"
        record(figures(examine(Path(scratch), parser.parse_args().people)), "false-alarms.json")
