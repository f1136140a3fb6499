"""Unsigned summaries of one or more results, for a CI system: JUnit XML and Markdown."""

import re
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from unlearn_audit.certificate import overview, wording
from unlearn_audit.certificate.wording import CHANNEL_LABELS, printable
from unlearn_audit.schema.result import Finding, Reason, Result

_MOST_FINDINGS = 20
_MOST_TICKETS_IN_DETAIL = 25
"""GitHub drops a step's summary that is over 1 MiB."""

_OUTCOMES = {"failures": "failure", "errors": "error", "skipped": "skipped"}
_MARKDOWN = re.compile(r"[\\`*_{}\[\]<>|&~#!$@:]|(?<=www)\.", re.IGNORECASE)


def junit_xml(results: Sequence[Result], not_run: Sequence[tuple[str, str]] = ()) -> bytes:
    """A suite for each ticket. FAIL is a failure and INCONCLUSIVE an error, so that only PASS shows green.

    `not_run` has each ticket of a batch that was refused, and why.
    """
    root = Element("testsuites", name="unlearn-audit")
    for result in results:
        seconds = (result.issued - result.started).total_seconds()
        suite = SubElement(root, "testsuite", name=printable(result.ticket), time=f"{seconds:.3f}")
        suite.set("timestamp", result.started.isoformat(timespec="seconds"))
        for name, outcome, message, lines in _cases(result):
            case = SubElement(suite, "testcase", classname=printable(result.ticket), name=printable(name))
            text = "\n".join(map(printable, lines))
            if outcome:
                SubElement(case, outcome, message=printable(message)).text = text
            elif text:
                SubElement(case, "system-out").text = text
    for ticket, why in not_run:
        suite = SubElement(root, "testsuite", name=printable(ticket))
        case = SubElement(suite, "testcase", classname=printable(ticket), name="its row in the table")
        SubElement(case, "error", message=printable(why))
    for group in (root, *root):
        group.set("tests", str(len(group.findall(".//testcase"))))
        for attribute, tag in _OUTCOMES.items():
            group.set(attribute, str(len(group.findall(f".//{tag}"))))
    indent(root)
    document: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return document + b"\n"


def _cases(result: Result) -> Iterator[tuple[str, str | None, str, list[str]]]:
    """Name, outcome, message and further lines."""
    outcome = {"PASS": None, "FAIL": "failure", "INCONCLUSIVE": "error"}[result.verdict]
    headline = f"{result.verdict}: {wording.headline(result)}"
    notes = [f"{note.title}: {note.text}" for note in overview.notes(result)]
    yield f"claim: {result.claim}", outcome, headline, [headline, *map(_reason, result.reasons), *notes]

    forbidden = wording.findings(result, "forbidden")
    unseen = {str(name) for name, channel in result.channels.items() if channel.status == "not_observed"}
    for channel in CHANNEL_LABELS:
        name = f"channel: {channel}"
        if here := [finding for finding in forbidden if (finding.channel or "direct") == channel]:
            yield name, "failure", f"Recovered: {wording.amount(here)}", _finding_lines(here)
        elif channel in unseen:
            yield name, "skipped", "Not observed", []
        elif channel in result.channels:
            yield name, None, "", []
    for control in result.controls:
        outcome = None if control.passed else "error"
        yield f"control: {control.name}", outcome, control.detail, [f"Fix: {control.fix}"] if control.fix else []


def markdown_summary(results: Sequence[Result], not_run: Sequence[tuple[str, str]] = ()) -> str:
    lines = [
        "## Unlearning audit",
        "",
        "| Ticket | Claim | Verdict | Findings | Valid until |",
        "|---|---|---|--:|---|",
    ]
    for result in results:
        measured = f" (measured: {result.measured_verdict})" if result.measured_verdict != result.verdict else ""
        term = wording.day(result.valid_until) if result.verdict == "PASS" else "–"
        lines.append(
            f"| {_escaped(result.ticket)} | {result.claim} | **{result.verdict}**{measured} "
            f"| {len(wording.findings(result, 'forbidden')):,} | {term} |"
        )
    lines += [f"| {_escaped(ticket)} | – | **NOT RUN**: {_escaped(why)} | – | – |" for ticket, why in not_run]
    worst_first = sorted(results, key=lambda result: ("FAIL", "INCONCLUSIVE", "PASS").index(result.verdict))
    for result in worst_first[:_MOST_TICKETS_IN_DETAIL]:
        lines += ["", f"### {_escaped(result.ticket)}: {result.verdict}", "", wording.headline(result), ""]
        lines += [f"- **{title}.** {_escaped(text)}" for title, text in _points(result)]
    if (rest := len(results) - _MOST_TICKETS_IN_DETAIL) > 0:
        lines += ["", f"For {wording.count(rest, 'more ticket')}, see the certificates."]
    return "\n".join([*lines, "", f"{wording.DISCLAIMER} This summary is not signed.", ""])


def _points(result: Result) -> Iterator[tuple[str, str]]:
    reasons = result.reasons[:_MOST_FINDINGS]
    for reason in reasons:
        yield "Why", _reason(reason)
    for line in _finding_lines(wording.findings(result, "forbidden")):
        yield "Finding", line
    for source in result.sources:
        if source.fix and source.fix not in (reason.fix for reason in reasons):
            yield "Where to fix", f"{wording.source_label(source.name)}: {source.fix}"
    yield from overview.notes(result)
    if result.not_tested:
        yield "Not tested", " ".join(map(wording.sentence, result.not_tested))


def _reason(reason: Reason) -> str:
    return f"{reason.text} Fix: {reason.fix}" if reason.fix else reason.text


def _finding_lines(findings: Sequence[Finding]) -> list[str]:
    lines = [
        f"{each.id}: {each.fact} of {each.subject}, from {wording.source_label(each.source)} "
        f"({CHANNEL_LABELS[each.channel or 'direct'].lower()})"
        for each in findings[:_MOST_FINDINGS]
    ]
    rest = len(findings) - _MOST_FINDINGS
    return [*lines, f"{rest:,} more in result.json"] if rest > 0 else lines


def _escaped(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", printable(text))
