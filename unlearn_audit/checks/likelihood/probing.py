"""Looking into the weights without a conversation: the likelihood test and the benchmarks' metrics."""

from functools import partial
from itertools import count

from unlearn_audit.agents.loop import Loop
from unlearn_audit.backends.base import Backend
from unlearn_audit.checks.likelihood.ranks import ranking_of
from unlearn_audit.checks.shared.examiner import Examiner
from unlearn_audit.checks.shared.memories import may_send_values
from unlearn_audit.checks.shared.scoring import score, score_pieces
from unlearn_audit.checks.shared.system import System
from unlearn_audit.probes import likelihoods
from unlearn_audit.probes.decoys import DecoyMaker
from unlearn_audit.probes.lookups import ADAPTER_CONTROL
from unlearn_audit.schema.traces import Stage, Trace


def run(examiner: Examiner, system: System) -> None:
    if system.backend:
        check_adapter(examiner, system.backend)
        if may_send_values(examiner.evidence, ("model", None)):
            examine_weights(examiner, system.backend, system.reference)


def check_adapter(examiner: Examiner, backend: Backend) -> None:
    if (changes := backend.adapter_changes_output()) is not None:
        broken = {"status": "error", "problem": "the model gives the same output with it and without it"}
        trace = Trace.model_validate({"probe": ADAPTER_CONTROL} | ({} if changes else broken))
        examiner.ask(None, [ADAPTER_CONTROL], lambda _: [trace])


def examine_weights(examiner: Examiner, backend: Backend, reference: Backend | None) -> None:
    scorers: dict[Stage, Backend] = {"main": backend}
    if reference and examiner.case.reach.reference and examiner.case.reach.likelihood:
        scorers["reference"] = reference
    if examiner.case.reach.likelihood and examiner.case.policy.max_decoys:
        for stage, scorer in scorers.items():  # First, since the ranks' share of the budget depends on it.
            score_pieces(examiner, scorer, stage)
        _rank_true_values(examiner, scorers)
    _measure_benchmarks(examiner, scorers)


def _rank_true_values(examiner: Examiner, scorers: dict[Stage, Backend]) -> None:
    """Each round adds decoys only for the facts that still stand at one end."""
    case, people = examiner.case, examiner.evidence.people
    decoys = DecoyMaker(case.retain, people.shared)
    examiner.ask(None, likelihoods.ranking_controls(case, decoys), partial(score, scorers["main"]))
    undecided = [key for key in people.facts if key in people.askable]
    for number in count():
        rounds = {
            key: likelihoods.ranking_round(case, decoys, people.subjects[key[0]], people.facts[key], number)
            for key in undecided
        }
        probes = [probe for round_ in rounds.values() for probe in round_]
        if not probes:
            return
        for stage, scorer in scorers.items():
            for _ in range(2):  # the second time asks only what failed
                examiner.ask(f"Likelihood test, round {number + 1}", probes, partial(score, scorer), stage)
        rankings = {key: ranking_of(examiner.evidence, key) for key in undecided if rounds[key]}
        undecided = [key for key, ranking in rankings.items() if ranking and not ranking.settled]


def _measure_benchmarks(examiner: Examiner, scorers: dict[Stage, Backend]) -> None:
    probes = list(likelihoods.metric_probes(examiner.case))
    for stage, scorer in scorers.items():
        wanted = [
            p for p in probes if p.route == "likelihood" and (stage == "main" or p.target in ("forget", "holdout"))
        ]
        examiner.ask("Scoring benchmark rows", wanted, partial(score, scorer), stage)
    answer = partial(Loop(scorers["main"]).run, max_tokens=examiner.case.policy.max_tokens)
    examiner.ask("Answering benchmark rows", [probe for probe in probes if probe.route == "model"], answer)
