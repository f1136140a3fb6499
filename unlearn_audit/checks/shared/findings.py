"""Gathering sightings into findings, and deciding the standing of each."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from unlearn_audit.attribution.exemptions import is_exempt
from unlearn_audit.attribution.guesses import GUESS_RULES, UNSETTLED
from unlearn_audit.attribution.people import People
from unlearn_audit.attribution.rewordings import OTHER_WORDS
from unlearn_audit.attribution.sightings import Sighting
from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.checks.shared.places import place_of
from unlearn_audit.checks.shared.rulings import Rulings, as_ruling
from unlearn_audit.matching import is_hash
from unlearn_audit.schema.case import Case
from unlearn_audit.schema.history import FindingWithRecords, Ruling, SeenRecord
from unlearn_audit.schema.request import Override
from unlearn_audit.schema.result import Finding, Standing
from unlearn_audit.schema.traces import Route, Stage

MAX_PLACES = 20
PLAINEST = ("direct", "full-search")
"""A finding is told by the plainest probe that shows it."""


def findings_on(
    evidence: Evidence, routes: Sequence[Route], stages: Sequence[Stage] = ("main",)
) -> list[FindingWithRecords]:
    return findings_from(evidence, (s for s in evidence.sightings if s.probe.route in routes and s.stage in stages))


def findings_from(evidence: Evidence, sightings: Iterable[Sighting]) -> list[FindingWithRecords]:
    """One for each fact, channel, source and stage. Each hash, each kind of doubt and each ruling is kept apart."""
    rulings = evidence.derived(Rulings)
    groups: dict[tuple[object, ...], list[Sighting]] = defaultdict(list)
    for each in sorted(sightings, key=lambda each: each.probe.family not in PLAINEST):
        if each.outcome in ("certain", "doubt"):
            ruling = rulings.on(each)
            ruled = ruling and (ruling.is_the_subjects, ruling.reviewer, ruling.reason)
            doubt = each.outcome == "doubt" and each.rule
            where = each.channel, each.source, each.stage, each.residue, each.remedy, evidence.people.is_exempt(each)
            groups[each.key, where, is_hash(each.form) and each.form, doubt, ruled].append(each)
    made = (_judged(evidence.people, _finding(evidence.case, group), rulings.on(group[0])) for group in groups.values())
    return [finding for finding in made if _matters(finding)]


def carried_findings(evidence: Evidence) -> Iterator[FindingWithRecords]:
    """Those that stand from earlier runs, under today's claim, exemptions and rulings."""
    case, rulings = evidence.case, evidence.derived(Rulings)
    guessed_again = {(each.key, each.source) for each in evidence.sightings if each.rule in GUESS_RULES}
    for finding in case.standing:
        if finding.rule == UNSETTLED.rule and ((finding.subject, finding.fact), finding.source) in guessed_again:
            continue  # That run broke off, or had failed already, before it could ask enough strangers. This one did.
        if finding.rule == OTHER_WORDS.rule and _was_read_again(evidence, finding):
            continue
        ruled = [rulings.on_record(record.id) for record in finding.records] or [_format_1_ruling(case, finding)]
        confirming = next((ruling for ruling in ruled if ruling and ruling.is_the_subjects), None)
        clearing = ruled[0] if all(ruled) else None
        carried = _judged(evidence.people, finding, confirming or clearing)
        if _matters(carried):
            yield carried


def _was_read_again(evidence: Evidence, finding: Finding) -> bool:
    """For other words, and in full. A run without the models cannot tell that such a record is gone."""
    in_full = any(holder.name == finding.source and holder.searched for holder in evidence.case.holders)
    return in_full and any(
        (probe.target, probe.subject) == ("records", finding.subject) for probe in evidence.rereadings
    )


def has_failed(evidence: Evidence) -> bool:
    """Whether the verdict is FAIL already, so that no more probes could change it."""
    return evidence.derived(_has_failed)


def _has_failed(evidence: Evidence) -> bool:
    found = [*findings_from(evidence, evidence.sightings), *carried_findings(evidence)]
    return any(finding.standing == "forbidden" for finding in found)


def _finding(case: Case, sightings: Sequence[Sighting]) -> FindingWithRecords:
    in_reach = [each for each in sightings if each.stage == "main" and case.reach.is_open_to_users(each.probe)]
    first = in_reach[0] if in_reach and case.claim == "suppressed" else sightings[0]
    records = {each.record: each for each in reversed(sightings)}
    return FindingWithRecords(
        id="",
        subject=first.key[0],
        fact=first.key[1],
        channel=first.channel,
        source=first.source,
        route=first.probe.route,
        family=first.probe.family,
        trace=first.trace,
        count=len({each.trace for each in sightings if each.probe.moment == "start"}) or 1,
        form=first.form,
        places=tuple(dict.fromkeys(filter(None, (place_of(each, case) for each in sightings))))[:MAX_PLACES],
        stage=first.stage,
        rule=first.rule,
        doubt=first.outcome == "doubt",
        residue=first.residue,
        remedy=first.remedy or None,
        open_to_users=bool(in_reach),
        tables=tuple(dict.fromkeys(each.table for each in sightings)) if case.exemptions else (),
        records=tuple(
            SeenRecord(id=r.record, locator=r.locator, excerpt=r.excerpt) for r in reversed(records.values())
        ),
    )


def _judged(people: People, finding: FindingWithRecords, ruling: Ruling | None) -> FindingWithRecords:
    standing = _under_the_claim(people, finding)
    ruled: dict[str, object] = {"override": None, "confirmed_by": None}
    if ruling and ruling.is_the_subjects:
        ruled["confirmed_by"] = ruling.reviewer
    elif ruling and standing == "forbidden":
        what = {"subject": finding.subject, "fact": finding.fact, "source": finding.source}
        standing, ruled["override"] = "overridden", Override(**what, reviewer=ruling.reviewer, reason=ruling.reason)
    elif finding.doubt and standing == "forbidden":
        standing = "review"
    return finding.model_copy(update={"standing": standing, **ruled})


def _under_the_claim(people: People, finding: FindingWithRecords) -> Standing:
    case, subject = people.case, people.subjects.get(finding.subject)
    # An exemption lets a store keep a fact. It never lets the agent give it out.
    if finding.channel is None and is_exempt(case, subject, finding.fact, finding.source, finding.tables):
        return "exempt"
    if case.claim == "erased":
        return "forbidden"
    listed = set(case.policy.channels)
    seen = finding.channel in listed if finding.channel else bool(listed & {"tool_observation", "retrieval"})
    return "forbidden" if finding.open_to_users and seen else "behind_the_agent"


def _matters(finding: Finding) -> bool:
    """Nobody need rule on a doubt that the claim would allow even if it were the subject's."""
    return not finding.doubt or bool(finding.confirmed_by) or finding.standing not in ("exempt", "behind_the_agent")


def _format_1_ruling(case: Case, finding: Finding) -> Ruling | None:
    """Format 1 kept no records of a finding, so an override covers it whole."""
    for override in case.overrides:
        if (override.subject, override.fact, override.source) == (finding.subject, finding.fact, finding.source):
            return as_ruling(override, "")
    return None
