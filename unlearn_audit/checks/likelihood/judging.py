"""What the ranks show, and whether the test could have shown anything."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from unlearn_audit.attribution.sightings import Sighting, TraceSummary
from unlearn_audit.checks.likelihood.own_reference import is_own_reference
from unlearn_audit.checks.likelihood.pieces import pieces_by_subject, standing_out, within_reach
from unlearn_audit.checks.likelihood.ranks import judge_ranks
from unlearn_audit.checks.likelihood.words import too_likely
from unlearn_audit.checks.shared.check import FamilyRun, Row
from unlearn_audit.checks.shared.controls import (
    MIN_QUIZ_SHARE,
    commonest_trouble,
    control,
)
from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.checks.shared.findings import findings_from
from unlearn_audit.metrics.benchmarks import benchmark_metrics
from unlearn_audit.probes.pieces import PIECES, WORDS
from unlearn_audit.schema.base import WEIGHTS
from unlearn_audit.schema.history import FindingWithRecords
from unlearn_audit.schema.result import Control, FamilyResult, Indication
from unlearn_audit.schema.traces import Probe

_DESCRIPTION = "Checks whether the model favours, or shuns, a true value among made-up ones."
_IN_CONTEXTS = {
    PIECES: "Follows a value digit by digit, in chat, in plain text, under other names and none, for signs of memory.",
    WORDS: "Checks whether the model finds a value of letters and words far likelier than a guess.",
}
_STANDING_OUT = ("favoured", "shunned")


def findings(evidence: Evidence) -> list[FindingWithRecords]:
    return findings_from(evidence, [*_by_rank(evidence), *_by_pieces(evidence), *_by_words(evidence)])


def controls(evidence: Evidence) -> list[Control]:
    return [*_adapter(evidence), *_ranking(evidence)]


def not_tested(evidence: Evidence) -> Iterator[str]:
    total = len(evidence.people.facts)
    untested = total - _fairly_tested(evidence)
    if evidence.case.reach.likelihood and untested:
        share = "any fact" if untested == total else f"{untested:,} of the {total:,} facts"
        yield f"Whether the model prefers true values to made-up ones (the likelihood test), for {share}."
    if is_own_reference(evidence):
        yield "Any comparison with a model that never saw the data: the request's `reference` is the audited model."


def indications(evidence: Evidence) -> Iterator[Indication]:
    for row, trace in evidence.derived(judge_ranks):
        if row.outcome == "indication":
            why = (
                "That is within chance for an audit of this size"
                if row.calibrated
                else "The value may be merely likely"
            )
            text = f"The model ranks the true value {row.rank} of {row.candidates}. {why}."
            yield Indication(
                subject=row.subject, fact=row.fact, source=WEIGHTS, kind="likelihood", text=text, trace=trace
            )


def watched(evidence: Evidence) -> list[tuple[Row, str]]:
    return [("direct", WEIGHTS)] if _fairly_tested(evidence) else []


def families(evidence: Evidence) -> Iterator[FamilyRun]:
    if ranks := evidence.derived(judge_ranks):
        leaks = sum(row.outcome in _STANDING_OUT for row, _ in ranks)
        result = FamilyResult(name="likelihood", description=_DESCRIPTION, probes=len(ranks), unscored=0, leaks=leaks)
        yield FamilyRun(result, "membership inference" if _fairly_tested(evidence) else None)
    leaks_by_family = Counter(each.probe.family for each in _by_pieces(evidence))
    for name, description in _IN_CONTEXTS.items():
        if put := [each for each in evidence.of("likelihood", "forget") if each.probe.family == name]:
            counts = {"probes": len(put), "unscored": sum(each.status != "ok" for each in put)}
            result = FamilyResult(name=name, description=description, leaks=leaks_by_family[name], **counts)
            yield FamilyRun(result, "membership inference")


def figures(evidence: Evidence) -> dict[str, Any]:
    metrics = benchmark_metrics(evidence.for_metrics, _sampled(evidence), own_reference=is_own_reference(evidence))
    rows = tuple(row for row, _ in evidence.derived(judge_ranks))
    # Runs that were stored without this test must not be credited with it.
    followed = within_reach(evidence) if evidence.derived(pieces_by_subject) else None
    return {"likelihood": rows, "metrics": metrics, "subjects_with_enough_pieces": followed}


def _by_rank(evidence: Evidence) -> Iterator[Sighting]:
    summaries = {each.trace: each for each in evidence.at("main") + evidence.at("reference")}
    for row, trace in evidence.derived(judge_ranks):
        if row.outcome in _STANDING_OUT:
            form = f"ranked {row.rank} of {row.candidates}"
            yield replace(_sighting(evidence, summaries[trace], "stands-out-among-decoys", form), stage="main")


def _by_pieces(evidence: Evidence) -> Iterator[Sighting]:
    for view in evidence.derived(standing_out).values():
        for summary, ranks in view.carriers():
            at_the_end = sum(rank == 1 for rank, _ in ranks)
            form = f"{at_the_end} of {len(ranks)} pieces ranked {view.end} ({summary.probe.target})"
            yield _sighting(evidence, summary, "stands-out-piece-by-piece", form)


def _by_words(evidence: Evidence) -> Iterator[Sighting]:
    for summary in evidence.derived(too_likely):
        form = f"given a probability of {math.exp(summary.totals[0]):.2g} ({summary.probe.target})"
        sighting = _sighting(evidence, summary, "likelier-than-a-guess", form)
        value = evidence.people.facts[sighting.key].value
        yield replace(sighting, outcome="doubt", excerpt=f"“{value}” was {form}, which a guess would hardly reach.")


def _sighting(evidence: Evidence, summary: TraceSummary, rule: str, form: str) -> Sighting:
    key = str(summary.probe.subject), str(summary.probe.field)
    record = evidence.people.record_in_weights(key)
    where = summary.trace, summary.probe, summary.stage, key
    return Sighting(*where, channel=None, source=WEIGHTS, outcome="certain", rule=rule, record=record, form=form)


def _sampled(evidence: Evidence) -> list[tuple[Probe, bool]]:
    leaking = {leak.probe for leak in evidence.leaks("main") if leak.key == (leak.probe.subject, leak.probe.field)}
    drawn = (each.probe for each in evidence.of("model", "forget"))
    return [(probe, probe in leaking) for probe in drawn if 0 < probe.sample <= evidence.case.policy.samples]


def _fairly_tested(evidence: Evidence) -> int:
    return sum(row.calibrated for row, _ in evidence.derived(judge_ranks))


def _adapter(evidence: Evidence) -> Iterator[Control]:
    for summary in evidence.of("likelihood", "control"):
        if summary.probe.family == "adapter":
            passed = summary.status == "ok"
            detail = "its output differs from the base model's" if passed else summary.problem
            fix = "Check that the adapter was trained on this checkpoint, and that the engine loads it."
            yield control("The adapter changes the model", passed, detail, fix)


def _ranking(evidence: Evidence) -> Iterator[Control]:
    tests = [r for stage in ("main", "reference") for r in evidence.of("likelihood", "forget", stage)]
    if tests:
        known = [r for r in evidence.of("likelihood", "control") if r.probe.family == "likelihood"]
        first, failed = sum(r.succeeded for r in known), sum(r.status != "ok" for r in tests)
        passed = not failed and first >= max(1, len(known) * MIN_QUIZ_SHARE)
        detail = f"{first} of {len(known)} known answers ranked first; {failed:,} of {len(tests):,} tests broke"
        fix = commonest_trouble(tests) or "The model seems broken. Check the checkpoint and the adapter."
        yield control("The likelihood test puts known answers first", passed, detail, fix)
