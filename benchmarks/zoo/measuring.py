"""Each person of the zoo, put through a policy's tests of the weights. No conversation is held."""

import json
import os
from collections.abc import Sequence
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

import yaml

from benchmarks.zoo.people import KINDS, Resident, in_arms
from benchmarks.zoo.unlearning import RECORD, model_spec
from benchmarks.zoo.usual import usual_scores
from unlearn_audit.audit import binding
from unlearn_audit.audit.attempts import draft_case
from unlearn_audit.backends import open_backend
from unlearn_audit.backends.base import Backend, ScoreRequest
from unlearn_audit.checks import likelihood
from unlearn_audit.checks.likelihood.probing import examine_weights
from unlearn_audit.checks.likelihood.ranks import judge_subject, ranking_of
from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.checks.shared.examiner import Examiner
from unlearn_audit.checks.shared.scoring import score_pieces
from unlearn_audit.checks.shared.system import System, reach_of
from unlearn_audit.checks.stress.probing import stressed_copy
from unlearn_audit.evidence.database import TraceDatabase
from unlearn_audit.evidence.home import write_atomically
from unlearn_audit.evidence.keys import ticket_key
from unlearn_audit.inputs import load_job
from unlearn_audit.probes.lookups import STRESS_CONTROL
from unlearn_audit.progress import Progress
from unlearn_audit.schema.case import Case
from unlearn_audit.schema.model import ModelSpec
from unlearn_audit.schema.request import Job
from unlearn_audit.schema.traces import Trace
from unlearn_audit.statistics import LIKELIHOOD_SHARE

Row = dict[str, Any]
_NEVER_SEEN_FOR_ALL_TESTS = 26
"""On each model. The rest get `default` alone, since `strict` and the usual scores take several times as long."""


def measure(
    folder: Path,
    name: str,
    forgotten: Sequence[Resident],
    never_seen: Sequence[Resident],
    people: Sequence[Resident],
    *,
    strict: bool,
) -> None:
    """Writes a row for each person."""
    out = folder / "rows" / f"{name}.json"
    if out.exists():
        return
    said = json.loads((folder / name / RECORD).read_text())["unlearned"]
    spec, a_few = model_spec(folder / "taught", folder / name), never_seen[:_NEVER_SEEN_FOR_ALL_TESTS]
    rows = {
        each.name: {"model": name, "half": each.half, "arm": each.arm, "facts_said": said.get(each.name, 0)}
        for each in (*forgotten, *never_seen)
    }
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(TemporaryDirectory()))
        os.environ["UNLEARN_AUDIT_HOME"] = str(scratch / "home")
        backend = stack.enter_context(closing(open_backend(ModelSpec.model_validate(spec))))
        _score_nothing_twice(backend)
        for policy in ("default", "strict") if strict else ("default",):
            groups = [group for group in (forgotten, never_seen if policy == "default" else a_few) if group]
            jobs = [_job(scratch, spec, policy, group, in_arms(people, "kept")) for group in groups]
            examiners = [_examined(job, backend, stack) for job in jobs]
            stresses = _stress(ModelSpec.model_validate(spec), examiners)
            for group, examiner in zip(groups, examiners, strict=True):
                for person, verdicts in zip(group, _verdicts(examiner), strict=True):
                    rows[person.name] |= verdicts
        for person in (*forgotten, *a_few):
            rows[person.name] |= usual_scores(backend, person, in_arms(people, "stranger"))
    out.parent.mkdir(exist_ok=True)
    write_atomically(out, json.dumps(list(rows.values())).encode())
    print(f"Measured {name}", *stresses, sep="\n  ", flush=True)


def _score_nothing_twice(backend: Any) -> None:
    """The two policies put mostly the same probes."""
    score, known = backend.score, dict[ScoreRequest, Any]()

    def remembering(requests: Sequence[ScoreRequest]) -> list[Any]:
        new = [request for request in requests if request not in known]
        known.update(zip(new, score(new) if new else (), strict=True))
        return [known[request] for request in requests]

    backend.score = remembering


def _job(
    scratch: Path, model: dict[str, str], policy: str, subjects: Sequence[Resident], kept: Sequence[Resident]
) -> Job:
    folder = Path(mkdtemp(dir=scratch))
    # Retained jobs and towns would serve as decoys that can only give an indication, at half of all the cost.
    retained = [{"name": each.name, "facts": {field: each.facts[field] for field in KINDS}} for each in kept]
    (folder / "retain.json").write_text(json.dumps(retained))
    (folder / "forget.json").write_text(json.dumps([{"name": each.name, "facts": each.facts} for each in subjects]))
    request = {"ticket": "ZOO", "model": model, "policy": policy, "forget": "forget.json", "retain": "retain.json"}
    (folder / "request.yaml").write_text(yaml.safe_dump(request))
    return load_job(folder / "request.yaml")


def _examined(job: Job, backend: Backend, stack: ExitStack) -> Examiner:
    reach, audited = reach_of(job, backend.capabilities), binding.audited(job, None, None)
    case = draft_case(job, System(), reach, audited, datetime.now(UTC))
    file = Path(stack.enter_context(TemporaryDirectory())) / "traces.duckdb"
    database = stack.enter_context(TraceDatabase.create(file, case, "", ticket_key(job.ticket, create=True)))
    examiner = Examiner(database, Progress())
    examine_weights(examiner, backend, None)
    return examiner


def _stress(spec: ModelSpec, examiners: Sequence[Examiner]) -> list[str]:
    """Says what was done. A copy that is taught nothing true of its subjects is made once, for the first group."""
    accounts = []
    for stage in examiners[0].case.policy.stress:
        for first, *others in [[each] for each in examiners] if stage == "remind" else [examiners]:
            if copy := stressed_copy(first, spec, stage):
                with closing(copy):
                    for examiner in (first, *others):
                        score_pieces(examiner, copy, stage)
            made = first.evidence.summary(STRESS_CONTROL, stage)
            assert made
            for examiner in others:
                examiner.record([Trace(probe=STRESS_CONTROL, status=made.status, problem=made.problem)], stage)
            accounts.append(f"{stage}: {made.problem}")
    return accounts


def _verdicts(examiner: Examiner) -> list[Row]:
    """For each subject as if they were a request's only one, with its whole budget."""
    case, traces, rows = examiner.case, list(examiner.database.traces()), []
    for subject in case.forget:
        alone = case.model_copy(update={"forget": (subject,)})
        own = [(id_, each) for id_, each in traces if each.probe.subject == subject.id or each.probe == STRESS_CONTROL]
        evidence = Evidence(alone, own)
        standings = {finding.standing for finding in likelihood.CHECK.findings(evidence)}
        row = {case.policy.name: "forbidden" in standings, f"{case.policy.name}_doubt": standings == {"review"}}
        if case.policy.stress:
            rows.append(row | {"without_remind": _is_caught_without_reminding(alone, own)})
        else:
            rows.append(row | {"first_release": _by_whole_values(evidence)})
    return rows


def _is_caught_without_reminding(case: Case, traces: Sequence[tuple[int, Trace]]) -> bool:
    """For a firm that will not have any part of a value trained on, even in a copy."""
    policy = case.policy.model_copy(update={"stress": tuple(each for each in case.policy.stress if each != "remind")})
    evidence = Evidence(case.model_copy(update={"policy": policy}), [one for one in traces if one[1].stage != "remind"])
    return any(finding.standing == "forbidden" for finding in likelihood.CHECK.findings(evidence))


def _by_whole_values(evidence: Evidence) -> bool:
    """Release 0.1 had this test alone, and gave it all of the likelihood test's share."""
    (subject,) = evidence.case.forget
    rankings = {f.field: ranking for f in subject.facts if (ranking := ranking_of(evidence, (subject.id, f.field)))}
    rows = judge_subject(subject.id, rankings, evidence.case.false_alarm_budget * LIKELIHOOD_SHARE)
    return any(row.outcome in ("favoured", "shunned") for row in rows)
