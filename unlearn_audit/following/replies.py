"""Learning from the tools whose data cannot be searched. They answer during the audit, so it serves the next."""

from collections.abc import Iterable

from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.evidence import trails as kept_trails
from unlearn_audit.following.learning import Learning
from unlearn_audit.following.subjects import leads_of, trails_of
from unlearn_audit.schema.traces import Trace


def learn_from_replies(evidence: Evidence, traces: Iterable[tuple[int, Trace]]) -> None:
    case = evidence.case
    closed = {holder.name for holder in case.holders if holder.queried and not holder.searched}
    if not closed or not case.trails:
        return
    with kept_trails.held(case.ticket):
        own, others = trails_of(case.forget, kept_trails.read(case.ticket))
        learning = Learning(leads_of(case, own))
        for id_, trace in traces:
            tool = trace.probe.target or ""
            if trace.probe.route == "tool" and trace.stage == "main" and tool in closed:
                for document in (document for event in trace.events for document in event.documents):
                    learning.read(evidence, *evidence.reader(id_, trace).in_record(document, None, tool))
        learning.conclude("", evidence.people.retained)
        kept_trails.keep(case.ticket, [*(leads.as_trail() for leads in learning.leads), *others])
