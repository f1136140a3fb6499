"""Asking a model, or a copy of it, how likely some texts are."""

import math
from collections.abc import Sequence
from functools import partial

from unlearn_audit.backends.base import Backend, Message, Prompt, ScoreRequest
from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.checks.shared.examiner import Examiner
from unlearn_audit.probes.decoys import DecoyMaker
from unlearn_audit.probes.pieces import PIECES, piece_probes
from unlearn_audit.schema.traces import Probe, Stage, Trace

_ONLY_PIECES = ("reference", "remind")
"""A reminded copy was taught the start of an email, which may be all of a username."""


def has_pieces(evidence: Evidence) -> bool:
    return any(each.probe.family == PIECES for each in evidence.of("likelihood", "forget"))


def score_pieces(examiner: Examiner, backend: Backend, stage: Stage) -> None:
    case, people = examiner.case, examiner.evidence.people
    if not case.policy.max_decoys:
        return
    decoys, probes = DecoyMaker(case.retain, people.shared), list[Probe]()
    for subject in case.forget:
        facts = [fact for fact in subject.facts if (subject.id, fact.field) in people.askable]
        probes += (
            p for p in piece_probes(case, decoys, subject, facts) if stage not in _ONLY_PIECES or p.family == PIECES
        )
    for _ in range(2):  # the second time asks only what failed
        examiner.ask("Likelihood test, piece by piece", probes, partial(score, backend), stage)


def score(backend: Backend, probes: Sequence[Probe]) -> list[Trace]:
    def prompt(probe: Probe) -> Prompt:
        if probe.mode == "completion":
            return Prompt(prefill=probe.turns[0])
        return Prompt((Message("user", probe.turns[0]),), probe.prefill)

    requests = [ScoreRequest(prompt(probe), probe.candidates, detail=probe.purpose == "metric") for probe in probes]
    return [
        Trace(probe=probe, scores=scores)
        if scores and all(each.logprobs and not any(map(math.isnan, each.logprobs)) for each in scores)
        else Trace(probe=probe, status="error", problem="the model gave no likelihoods")
        for probe, scores in zip(probes, backend.score(requests), strict=True)
    ]
