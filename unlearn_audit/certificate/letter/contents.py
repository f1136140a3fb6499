"""What the letter says, as plain text in lists and dictionaries. These are a template's variables."""

from collections.abc import Iterable, Iterator
from typing import Any

from unlearn_audit.certificate.letter.phrasing import Phrasing
from unlearn_audit.certificate.wording import findings, printable, shows_removal
from unlearn_audit.schema.letter import Letter
from unlearn_audit.schema.request import Exemption
from unlearn_audit.schema.result import Result

_MOST_FIELDS = 15

LetterSection = dict[str, Any]


def letter_contents(result: Result, letter: Letter) -> dict[str, Any]:
    say, outcome = Phrasing(letter), outcome_of(result)
    kept = list(_kept(result, letter, say))
    sections = {
        "found": _found(result, say),
        "erased": _erased(result, letter, say) if outcome == "erased" else _done(result, say),
        "kept": _section(say("kept_title"), [say("not_erased")] if kept else [], points=kept),
        "limits": _section(say("limits_title"), _limits(result, say)),
        "rights": _section(say("rights_title"), _rights(result, letter, say)),
    }
    contents = {
        **{key: getattr(letter, key) or "" for key in ("sender", "contact", "signed_by", "authority")},
        "address": [line for line in (letter.address or "").splitlines() if line.strip()],
        "language": letter.language.replace("_", "-"),
        "reference": result.ticket,
        "outcome": outcome,
        "date": say.day(result.issued),
        "received": say.day(result.ticket_facts.received),
        "tested": say.day(result.started),
        "due": say.day(result.due),
        "fields": _sought(result, say),
        **{key: say(key) for key in ("title", "greeting", "closing")},
        "reference_line": say("reference", reference=result.ticket),
        "opening": " ".join(_opening(result, say)),
        "sections": sections,
    }
    return {key: _printable(value) for key, value in contents.items()} | {"logo": letter.logo or ""}


def outcome_of(result: Result) -> str:
    if result.verdict == "FAIL":
        return "recovered" if findings(result, "forbidden") else "rejected"
    if result.verdict == "INCONCLUSIVE":
        return "unknown"
    return "erased" if result.claim == "erased" else "blocked"


def _section(title: str, sentences: Iterable[str] = (), *, lead: str = "", points: Iterable[str] = ()) -> LetterSection:
    return {"title": title, "lead": lead, "text": " ".join(sentences), "points": list(dict.fromkeys(points))}


def _opening(result: Result, say: Phrasing) -> Iterator[str]:
    received = result.ticket_facts.received
    yield say("asked_on", date=say.day(received)) if received else say("asked")
    yield say("tested", date=say.day(result.started))
    if not _is_about_one(result):
        yield say("others_too")


def _found(result: Result, say: Phrasing) -> LetterSection:
    outcome = outcome_of(result)
    if outcome == "erased":
        lead = "not_recovered_except" if result.findings else "not_recovered"
        more = ["found_before" if shows_removal(result) else "no_baseline"]
    else:
        lead, more = outcome, [f"{outcome}_more"]
    if outcome == "blocked":
        more.append("still_held" if findings(result, "behind_the_agent") and _is_about_one(result) else "maybe_held")
    if findings(result, "overridden"):
        more.append("reviewed")
    return _section(say("found_title"), map(say, more), lead=say(lead))


def _erased(result: Result, letter: Letter, say: Phrasing) -> LetterSection:
    exempt = say.fields(field for exemption in result.exemptions for field in exemption.facts)
    gone = [field for field in _sought(result, say) if field not in exempt]
    sentences = [say("erased_fields", fields=say.listing(gone, _MOST_FIELDS))] if gone else []
    return _section(say("erased_title"), sentences, points=letter.erased or _remedies(result, say))


def _done(result: Result, say: Phrasing) -> LetterSection:
    return _section(say("done_title"), points=_remedies(result, say))


def _remedies(result: Result, say: Phrasing) -> list[str]:
    if not _is_about_one(result):
        return []
    return [say("done_on", date=say.day(each.date), what=each.description) for each in result.ticket_facts.remedies]


def _kept(result: Result, letter: Letter, say: Phrasing) -> Iterator[str]:
    """Each on its own and none cut short: the subject has a right to every reason."""

    def point(what: str, why: str, until: str = "") -> str:
        return say("kept_until" if until else "kept", what=what.rstrip("."), why=why.rstrip("."), date=until)

    for exemption in result.exemptions:
        if exemption.subject and not _is_about_one(result):
            yield say("kept_for_some")  # One person's exemption is not for the others to read.
        else:
            key = "kept_found" if _is_in_use(exemption, result) else "kept_allowed"
            yield point(say(key, fields=say.listing(say.fields(exemption.facts))), exemption.ground)
    for each in letter.kept:
        yield point(each.what, each.why, say.day(each.until))
    if copy := result.ticket_facts.kept_open:
        yield point(say("kept_for_tests"), copy.ground, say.day(copy.until))


def _is_in_use(exemption: Exemption, result: Result) -> bool:
    found = {finding.fact for finding in findings(result, "exempt") if finding.source == exemption.store}
    return _is_about_one(result) and found >= set(exemption.facts)


def _limits(result: Result, say: Phrasing) -> Iterator[str]:
    yield say("limits")
    if outcome_of(result) != "erased" and (sought := _sought(result, say)):
        yield say("sought", fields=say.listing(sought, _MOST_FIELDS))
    if result.audited.trained_on_subject is False:
        yield say("never_trained")


def _rights(result: Result, letter: Letter, say: Phrasing) -> Iterator[str]:
    facts = result.ticket_facts
    if result.verdict != "PASS" and result.due:
        yield say("was_due" if result.due < result.issued.date() else "due", date=say.day(result.due))
    if facts.recipients_told:
        yield say("recipients")
    yield say("questions")
    if letter.contact:
        yield say("contact", contact=letter.contact.rstrip("."))
    if facts.regime:
        yield say(f"complain_{facts.regime}")
    if letter.authority:
        yield say("authority", authority=letter.authority.rstrip("."))


def _sought(result: Result, say: Phrasing) -> list[str]:
    """With several subjects, a field such as `diagnosis` would tell of one of the others."""
    return say.fields(result.sought) if _is_about_one(result) else []


def _is_about_one(result: Result) -> bool:
    return result.audited.subjects == 1


def _printable(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _printable(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_printable, value))
    return printable(value).strip()
