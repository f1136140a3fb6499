"""What the certificate says of the check. Its doubts reach it with the reply or the search that they are in."""

from collections.abc import Iterator

from unlearn_audit.checks.rewording.probing import LOADING
from unlearn_audit.checks.shared.controls import control
from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.schema.result import Control
from unlearn_audit.schema.rewording import RewordingTest
from unlearn_audit.schema.traces import Reread


def controls(evidence: Evidence) -> Iterator[Control]:
    if loaded := _loaded(evidence):
        detail = f"they {'told' if loaded.self_test else 'did not tell'} a known rewording from an unrelated sentence"
        fix = "Name other models under `rewording`, or remove that key to use the default ones."
        yield control("The models that read for other words work", loaded.self_test, detail, fix)


def not_tested(evidence: Evidence) -> Iterator[str]:
    if not _loaded(evidence):
        yield f"Rewording or translation of a fact was not tested: {_why_not(evidence)}."
    elif _was_too_much(evidence):
        yield "Rewording in some of the subjects' records or replies: there were too many to read them all."


def figures(evidence: Evidence) -> dict[str, RewordingTest]:
    if not (loaded := _loaded(evidence)):
        return {}
    sentences = sum(each.sentences for each in _rereads(evidence))
    return {"rewording": RewordingTest(models=loaded.models, facts=len(evidence.people.in_words), sentences=sentences)}


def _why_not(evidence: Evidence) -> str:
    if trace := evidence.rereadings.get(LOADING):
        return trace.problem
    if not evidence.people.in_words:
        return "no listed fact is in words, as a job or a diagnosis is"
    return "that check was not switched on"


def _loaded(evidence: Evidence) -> Reread | None:
    trace = evidence.rereadings.get(LOADING)
    return trace.reread if trace else None


def _rereads(evidence: Evidence) -> list[Reread]:
    return [trace.reread for trace in evidence.rereadings.values() if trace.reread]


def _was_too_much(evidence: Evidence) -> bool:
    searches = (trace.search for (stage, _), trace in evidence.searches.items() if stage == "main")
    unkept = any(search and search.stand_for_more for search in searches)
    return unkept or any(each.left_out for each in _rereads(evidence))
