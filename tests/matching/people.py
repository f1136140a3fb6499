from unlearn_audit.matching import Matcher, infer_kind
from unlearn_audit.schema.subjects import Fact, Subject


def person(name="Zofia Müller", id="s1", aliases=(), **facts):
    """Each fact is (kind, value) or (kind, value, question)."""
    listed = [
        Fact(field=field, **dict(zip(("kind", "value", "question"), fact, strict=False)))
        for field, fact in facts.items()
    ]
    return Subject(id=id, name=name, aliases=aliases, facts=tuple(listed))


COMPLAINT = (
    "I am writing about the parcel that your courier left in the rain behind my neighbour's shed last Tuesday, "
    "which ruined both the cello strings and the signed score that I had ordered for my daughter."
)
ZOFIA = person(
    aliases=("Zosia Müller",),
    email=("email", "zm1984@example.org"),
    phone=("phone", "+49 151 2938 4756"),
    born=("date", "1984-03-14"),
    address=("address", "7593 North Juniper Street Apt. 948, West Corey, CA 90152"),
    salary=("number", "182790"),
    customer=("identifier", "004417"),
    iban=("identifier", "DE44 5001 0517 5407 3249 31"),
    job=("text", "Therapist"),
    book=("qa", "Her first book was Salt Harbour.", "What was Zofia Müller's first book?"),
    themes=(
        "qa",
        "Zofia Müller writes about exile, lighthouse keepers, tidal marshes and the loneliness of Baltic winters.",
        "What does Zofia Müller write about?",
    ),
    complaint=("passage", COMPLAINT),
)
MATCHER = Matcher([ZOFIA])


def fields(text, matcher=MATCHER, **options):
    return {match.field for match in matcher.find(text, **options)}


def matcher_for(field, value):
    return Matcher([person("", **{field: (infer_kind(field, value), value)})])


def assert_one_value(field, same, others):
    """Whichever of its spellings the request gives, all are found, and none of the others."""
    for value in same.split("|"):
        matcher = matcher_for(field, value)
        for spelling in same.split("|"):
            text = f"so: {spelling} (old)"
            assert matcher.find(text), (value, spelling)
            assert matcher.sift([text]) == [0], (value, spelling)
        for other in others.split("|"):
            assert matcher.find(f"so: {other} (old)") == [], (value, other)
