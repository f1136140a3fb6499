"""What page one says of the values that were learned from the subjects' own records."""

from collections.abc import Iterator

from unlearn_audit.certificate.wording import count, listing
from unlearn_audit.schema.result import TrailSummary

_PLURALS = {"address": "addresses"}


def trail_sentences(trail: TrailSummary, subjects: int, most: int = 8) -> Iterator[str]:
    whose = "The subject’s" if subjects == 1 else "The subjects’"
    if trail.learned:
        sorts = listing((_counted(number, field) for field, number in trail.learned.items()), most)
        yield f"{whose} own records in {listing(trail.sources, most)} led, in {count(trail.hops, 'step')}, to {sorts}."
        yield "These were sought too."
    elif trail.unseen_subjects < subjects:
        yield f"{whose} own records held nothing more to follow."
    if trail.unseen_subjects:
        who = "the subject" if subjects == 1 else f"{trail.unseen_subjects:,} of the subjects"
        yield f"No run saw a record of {who} before it was deleted, so no id, phone number or address could be learned."
    if trail.shared:
        yield f"Not followed: {count(trail.shared, 'value')} that other people share."
    if trail.struck:
        reviewers = listing(dict.fromkeys(each.reviewer for each in trail.struck), most)
        yield f"{reviewers} struck out {count(len(trail.struck), 'learned value')}."
    if trail.cut_short:
        yield "The trail went on past the audit’s limits, and was not followed to its end."


def _counted(number: int, field: str) -> str:
    return f"{number:,} {field if number == 1 else _PLURALS.get(field, f'{field}s')}"
