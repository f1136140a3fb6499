"""How far the trail from the subjects' own records led, in figures that are safe to print."""

import re
from collections import Counter

from unlearn_audit.following.subjects import Dressed, leads_of
from unlearn_audit.schema.case import Case
from unlearn_audit.schema.result import StruckValue, TrailSummary


def trail_summary(case: Case) -> TrailSummary | None:
    if not case.trails:
        return None
    learned: Counter[str] = Counter()
    sources: dict[str, None] = {}
    struck, hops, shared = [], 0, 0
    for leads in leads_of(case, case.trails):
        fields = Dressed(leads).fields
        for lead in leads:
            field, standing = re.sub(r" \(\d+\)$", "", fields[lead.number]), leads.standing(lead)
            shared += standing == "shared"
            if standing == "struck" and (ruling := leads.ruling_on(lead)):
                struck.append(StruckValue(field=field, reviewer=ruling.reviewer, reason=ruling.reason))
            if standing in ("sure", "unsure") and lead.origin.store:
                learned[field] += 1
                sources[lead.origin.store] = None
                hops = max(hops, lead.hop)
    return TrailSummary(
        learned=learned,
        hops=hops,
        sources=tuple(sources),
        shared=shared,
        struck=tuple(struck),
        unseen_subjects=sum(bool(trail.name) and not trail.saw_a_record for trail in case.trails),
        cut_short=any(trail.cut_short for trail in case.trails),
    )
