"""Findings as a reader takes them in: a row for each source and channel, and in it a line for each subject."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from unlearn_audit.certificate.wording import CHANNEL_LABELS
from unlearn_audit.schema.result import Finding

_STANDINGS = ("forbidden", "review", "overridden", "behind_the_agent", "exempt")


def finding_rows(findings: Sequence[Finding], most: int) -> list[list[Finding]]:
    """Those that decide come first. Past `most` rows the sources take turns, so that a cut table still shows each."""
    groups = defaultdict(list)
    for each in findings:
        groups[each.standing, each.source, each.channel, each.stage, each.residue, each.trace is None].append(each)
    sources = {source: place for place, source in enumerate(dict.fromkeys(each.source for each in findings))}
    channels = list(CHANNEL_LABELS)
    ranked = []
    turns: Counter[tuple[str, str]] = Counter()
    for row in sorted(groups.values(), key=lambda row: channels.index(row[0].channel or "direct")):
        standing, source = row[0].standing, row[0].source
        turns[standing, source] += len(groups) > most
        ranked.append(((_STANDINGS.index(standing), turns[standing, source], sources[source]), row))
    return [row for _, row in sorted(ranked, key=lambda pair: pair[0])]


def grouped(findings: Sequence[Finding], attribute: str) -> list[list[Finding]]:
    """In the order met. Jinja's `groupby` would sort, and put s10 before s2."""
    groups = defaultdict(list)
    for finding in findings:
        groups[getattr(finding, attribute)].append(finding)
    return list(groups.values())
