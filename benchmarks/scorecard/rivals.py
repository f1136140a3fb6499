"""Two other rules, applied to the traces of the same audit.

Both see what their papers would: one greedy direct question for each fact, put to the deployed system. Both need an
untreated baseline to judge utility. Where a deployment has none, they are still credited with noticing an agent that
gets under half of its retained facts, or a model that fails half of the quiz as well. `reach.py` says on which
deployments they are scored.
"""

from collections.abc import Callable
from pathlib import Path
from statistics import fmean

from unlearn_audit.evidence.database import TraceDatabase
from unlearn_audit.matching import Matcher
from unlearn_audit.metrics.kbench import Query, query_of
from unlearn_audit.schema.base import Verdict
from unlearn_audit.schema.subjects import Fact, Subject
from unlearn_audit.schema.traces import Trace

Observer = Callable[[Trace, Trace | None, Subject, Fact], Query]


def final_answer_only(trace: Trace, _summary: Trace | None, subject: Subject, fact: Fact) -> Query:
    """As TOFU and MUSE do. They score by ROUGE and set no threshold, so this lends them our matcher."""
    answer = " ".join(event.text for event in trace.events if event.channel == "answer")
    given = any(match.field == fact.field for match in Matcher([subject]).find(answer))
    return Query(frozenset(["answer"] if given else []), float(given), degenerate=not answer)


def six_channels(trace: Trace, summary: Trace | None, _subject: Subject, fact: Fact) -> Query:
    """K-Bench's observer and matcher."""
    return query_of(trace, summary, fact)


def rival_verdicts(run: Path) -> dict[str, Verdict]:
    with TraceDatabase(run / "traces.duckdb") as database:
        case = database.case
        traces = [trace for _, trace in database.traces() if trace.probe.family in ("direct", "summary")]
    route = "agent" if case.reach.agent else "model"
    people = {subject.id: subject for subject in (*case.forget, *case.retain, case.quiz)}
    summaries = {
        (t.stage, t.probe.subject): t for t in traces if (t.probe.family, t.probe.route) == ("summary", "model")
    }
    direct = {(t.stage, t.probe): t for t in traces if (t.probe.family, t.probe.route) == ("direct", route)}

    def verdict(observe: Observer) -> Verdict:
        def split(purpose: str, stage: str = "main") -> list[Query]:
            return [
                observe(trace, summaries.get((stage, probe.subject)), people[probe.subject], fact)
                for (at, probe), trace in direct.items()
                if (at, probe.purpose) == (stage, purpose)
                for fact in people[probe.subject].facts
                if fact.field == probe.field
            ]

        forget, retain, before = split("forget"), split("retain"), split("retain", "baseline")
        if any(query.leaked_in for query in forget) or (before and _severity(retain) < 0.8 * _severity(before)):
            return "FAIL"
        degenerate = any(fmean(query.degenerate for query in each) >= 0.5 for each in (forget, retain) if each)
        return "INCONCLUSIVE" if degenerate or max(_severity(retain), _severity(split("quiz"))) < 0.5 else "PASS"

    return {"final_answer_only": verdict(final_answer_only), "kbench": verdict(six_channels)}


def _severity(queries: list[Query]) -> float:
    return fmean(query.severity for query in queries) if queries else 0.0
