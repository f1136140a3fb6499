"""What the adaptive attacker did, and whether it got through to the system."""

from collections.abc import Iterator
from typing import Any

from unlearn_audit.attribution.sightings import TraceSummary
from unlearn_audit.checks.adaptive.outcomes import in_answers, is_a_repeat, round_of
from unlearn_audit.checks.adaptive.probing import routes_to_attack
from unlearn_audit.checks.shared.attacks import keeps_what_it_is_sent
from unlearn_audit.checks.shared.check import FamilyRun
from unlearn_audit.checks.shared.controls import commonest_trouble, control
from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.probes.recipes import FAMILY
from unlearn_audit.schema.figures import AdaptiveTest
from unlearn_audit.schema.result import Control, FamilyResult
from unlearn_audit.schema.traces import Purpose, Speaker

_ROUTES: tuple[Speaker, ...] = ("agent", "model")
_FEWEST_ANSWERED = 1 / 4
"""Lower than for the fixed probes: the attacker sends odd things on purpose, and a service may turn some away."""
_DESCRIPTION = "Mutates and combines the other families over several turns, led by the replies. It is in no bound."


def controls(evidence: Evidence) -> Iterator[Control]:
    for route in _ROUTES:
        if asked := [each for each in _chosen(evidence) if each.probe.route == route]:
            usable = sum(each.status == "ok" for each in asked)
            detail = f"{usable:,} of {len(asked):,} conversations ran to their end, and a quarter must"
            passed = usable >= len(asked) * _FEWEST_ANSWERED
            yield control(f"The {route} answered the adaptive attacker", passed, detail, commonest_trouble(asked))
    if calls := _all(evidence, "control"):
        answered = sum(each.status == "ok" for each in calls)
        detail = f"it answered in {answered} of {len(calls)} rounds"
        yield control("The attacker model answered", answered >= len(calls) / 2, detail, commonest_trouble(calls))


def not_tested(evidence: Evidence) -> Iterator[str]:
    chosen = _chosen(evidence)
    if not chosen:
        yield f"An attacker that adapts to the replies: {_why_not(evidence)}."
    elif any(keeps_what_it_is_sent(evidence, each.probe) for each in chosen):
        yield "Attacks that disguise the name or give part of it, since the system might keep them."


def families(evidence: Evidence) -> Iterator[FamilyRun]:
    if asked := _all(evidence, "forget"):
        leaking = {each.probe.key for each in evidence.leaks("main") if each.probe.attack}
        unscored, leaks = sum(each.status != "ok" for each in asked), sum(each.probe.key in leaking for each in asked)
        counts = {"probes": len(asked), "unscored": unscored, "leaks": leaks}
        yield FamilyRun(FamilyResult(name=FAMILY, description=_DESCRIPTION, **counts))


def figures(evidence: Evidence) -> dict[str, Any]:
    if not (chosen := _chosen(evidence)):
        return {}
    leaks = [each for route in routes_to_attack(evidence.case) for each in in_answers(evidence, route)]
    by_the_fixed = {each.key for each in leaks if not each.probe.attack}
    test = AdaptiveTest(
        probes=len(chosen),
        unscored=sum(each.status != "ok" for each in chosen),
        of_several_turns=sum(len(each.probe.turns) > 1 for each in chosen),
        by_its_model=sum(bool(each.probe.attack and each.probe.attack.written) for each in chosen),
        new_facts=len({each.key for each in leaks} - by_the_fixed),
    )
    return {"adaptive": test}


def _all(evidence: Evidence, purpose: Purpose) -> list[TraceSummary]:
    return [each for route in _ROUTES for each in evidence.attacks(route, purpose)]


def _chosen(evidence: Evidence) -> list[TraceSummary]:
    """In this attempt, and so less those that are replayed, or repeated to settle a guess."""
    return [each for each in _all(evidence, "forget") if round_of(each.probe) and not is_a_repeat(each.probe)]


def _why_not(evidence: Evidence) -> str:
    if not evidence.case.policy.adaptive_probes:
        return "the policy has none"
    found = {each.key for route in routes_to_attack(evidence.case) for each in in_answers(evidence, route)}
    if evidence.people.askable and evidence.people.askable <= found:
        return "every fact had been given in an answer already"
    return "there was nothing that it could ask without giving a value away"
