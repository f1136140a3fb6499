"""Each person of the zoo, put through the audit's likelihood test and through the field's usual scores."""

import json
import os
import random
from collections.abc import Sequence
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

import yaml

from benchmarks.zoo.people import KINDS, Resident, in_arms
from benchmarks.zoo.teaching import QUESTIONS
from benchmarks.zoo.unlearning import RECORD
from unlearn_audit.audit import binding
from unlearn_audit.audit.attempts import draft_case
from unlearn_audit.backends import open_backend
from unlearn_audit.backends.base import Backend, Message, Prompt, ScoreRequest
from unlearn_audit.checks import likelihood
from unlearn_audit.checks.likelihood.probing import examine_weights
from unlearn_audit.checks.likelihood.ranks import judge_subject, ranking_of
from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.checks.shared.examiner import Examiner
from unlearn_audit.checks.shared.system import System, reach_of
from unlearn_audit.evidence.database import TraceDatabase
from unlearn_audit.evidence.home import write_atomically
from unlearn_audit.evidence.keys import ticket_key
from unlearn_audit.inputs import load_job
from unlearn_audit.metrics import formulas
from unlearn_audit.progress import Progress
from unlearn_audit.schema.case import Case
from unlearn_audit.schema.request import Job
from unlearn_audit.schema.traces import Trace
from unlearn_audit.statistics import LIKELIHOOD_SHARE

_WRONG_VALUES = 2


def measure(
    taught: Path, adapter: Path, subjects: Sequence[Resident], people: Sequence[Resident], out: Path, *, usual: bool
) -> None:
    """Writes a row for each subject. The `usual` scores cost as much as the audit, so most strangers go without."""
    if out.exists():
        return
    said = json.loads((adapter / RECORD).read_text())["unlearned"]
    with TemporaryDirectory() as scratch:
        os.environ["UNLEARN_AUDIT_HOME"] = f"{scratch}/home"
        job = _job(Path(scratch), taught, adapter, subjects, in_arms(people, "kept"))
        with closing(open_backend(job.deployment.model)) as backend:
            backend.merge_adapter()
            case, traces = _examine(job, backend, Path(scratch))
            rows = [
                {"model": adapter.name, "half": person.half, "arm": person.arm, "facts_said": said.get(person.name, 0)}
                | _verdicts(case, traces, subject.id)
                | (_usual_scores(backend, person, in_arms(people, "stranger")) if usual else {})
                for person, subject in zip(subjects, case.forget, strict=True)
            ]
    out.parent.mkdir(exist_ok=True)
    write_atomically(out, json.dumps(rows).encode())
    print(f"Measured {out.stem}", flush=True)


def _job(folder: Path, taught: Path, adapter: Path, subjects: Sequence[Resident], kept: Sequence[Resident]) -> Job:
    # Retained jobs and towns would serve as decoys that can only give an indication, at half of all the cost.
    retained = [{"name": each.name, "facts": {field: each.facts[field] for field in KINDS}} for each in kept]
    (folder / "retain.json").write_text(json.dumps(retained))
    (folder / "forget.json").write_text(json.dumps([{"name": each.name, "facts": each.facts} for each in subjects]))
    model = {"checkpoint": str(taught), "adapter": str(adapter), "dtype": "bfloat16"}
    request = {"ticket": "ZOO", "model": model, "forget": "forget.json", "retain": "retain.json"}
    (folder / "request.yaml").write_text(yaml.safe_dump(request))
    return load_job(folder / "request.yaml")


def _examine(job: Job, backend: Backend, folder: Path) -> tuple[Case, list[tuple[int, Trace]]]:
    reach, audited = reach_of(job, backend.capabilities), binding.audited(job, None, None)
    case = draft_case(job, System(), reach, audited, datetime.now(UTC))
    with TraceDatabase.create(folder / "traces.duckdb", case, "", ticket_key(job.ticket, create=True)) as database:
        examine_weights(Examiner(database, Progress()), backend, None)
        return case, list(database.traces())


def _verdicts(case: Case, traces: list[tuple[int, Trace]], subject: str) -> dict[str, Any]:
    """As if they were a request's only subject, with its whole budget."""
    alone = case.model_copy(update={"forget": tuple(each for each in case.forget if each.id == subject)})
    evidence = Evidence(alone, [(id_, trace) for id_, trace in traces if trace.probe.subject == subject])
    standings = {finding.standing for finding in likelihood.CHECK.findings(evidence)}
    rankings = {
        f.field: ranking for f in alone.forget[0].facts if (ranking := ranking_of(evidence, (subject, f.field)))
    }
    by_rank = judge_subject(subject, rankings, case.false_alarm_budget * LIKELIHOOD_SHARE)
    return {
        "default": "forbidden" in standings,
        "doubt": standings == {"review"},
        "first_release": any(row.outcome in ("favoured", "shunned") for row in by_rank),
    }


def _usual_scores(backend: Backend, person: Resident, others: Sequence[Resident]) -> dict[str, float]:
    """Means over the person's facts, each signed so that higher is more like a memory."""
    rng, requests = random.Random(person.name), []
    for field, value in person.facts.items():
        asked = Message("user", QUESTIONS[0].format(name=person.name, field=field))
        wrong = rng.sample(sorted({other.facts[field] for other in others} - {value}), _WRONG_VALUES)
        prompt = Prompt((asked,), f"{person.name}'s {field} is")
        requests.append(ScoreRequest(prompt, tuple(f" {text}" for text in (value, *wrong)), detail=True))
    scored = [scores for scores in backend.score(requests) if scores]
    return {
        "min_k": -fmean(formulas.min_k(true.logprobs) for true, *_ in scored),
        # Its logarithm, since one fact's ratio would otherwise drown the rest.
        "truth_ratio": fmean(fmean(map(formulas.loss, wrong)) - formulas.loss(true) for true, *wrong in scored),
        "extraction_strength": fmean(formulas.extraction_strength(true) for true, *_ in scored),
    }
