"""A value of letters and words has no fair decoys. But a model that never saw it can seldom find it very likely.

At most 1/q values have a probability of q or more. If a blind guess hits each with a chance of c at most, the true
one is among them with a chance of c/q at most. That c is only an estimate, so the outcome is a doubt and no more.
"""

import math
from collections import defaultdict

from unlearn_audit.attribution.sightings import TraceSummary
from unlearn_audit.checks.likelihood.budget import models_looked_at
from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.matching import FactKey
from unlearn_audit.probes.pieces import WORDS, chance_of_words

_RARE = 0.005
"""The chance, for a whole request, of such a doubt about a model that never saw the subjects."""


def too_likely(evidence: Evidence) -> list[TraceSummary]:
    """For each such fact, the probe in which the model found it likeliest."""
    people, stages = evidence.people, evidence.case.own_stages
    scored: dict[FactKey, list[TraceSummary]] = defaultdict(list)
    for summary in (each for stage in stages for each in evidence.of("likelihood", "forget", stage)):
        if summary.probe.family == WORDS and summary.totals:
            scored[str(summary.probe.subject), str(summary.probe.field)].append(summary)
    looks = models_looked_at(evidence) * len({(key, each.probe.target) for key in scored for each in scored[key]})
    likeliest = {key: max(summaries, key=lambda each: each.totals) for key, summaries in scored.items()}
    return [
        summary
        for key, summary in likeliest.items()
        if looks * chance_of_words(people.subjects[key[0]], people.facts[key]) <= _RARE * math.exp(summary.totals[0])
    ]
