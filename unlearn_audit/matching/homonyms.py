"""Tells a one-word name, such as May or Mark, from the everyday word. In doubt it is the name."""

import re

_MONTHS = {"april", "may", "june", "august"}
_VERBS = {"may", "will", "mark", "bill", "grant", "chase", "hope", "sue", "rob", "pat", "skip", "max"}
_OTHERS = """
amber art bell bob brown bush buck carol chip cliff cook dawn dean drew earl faith frank gene grace gray green guy hall
hill holly hunter iris ivy jack joy king lily long miles nick page park penny price ray rich rose ruby sky summer
victor ward white wood young
"""
HOMONYMS = frozenset({*_MONTHS, *_VERBS, *_OTHERS.split()})

_NAMING_BEFORE = re.compile(
    r"\b(?:hi|hello|hey|dear|thanks|regards|ask|asked|tell|told|met|about|with|from|name|name is|i am|i'm|this is"
    r"|called|named|known as|aka|alias|user|mr|mrs|ms|dr) \Z",
    re.IGNORECASE,
)
_NAMING_AFTER = re.compile(r"'s\b|@| (?:said|says|asked|asks|wrote|writes|called|told|lives|works|is|was|has|had)\b")
_WORD_BEFORE, _WORD_AFTER = re.compile(r"[A-Za-z] \Z"), re.compile(" [A-Za-z]")
_SENTENCE_START = re.compile(r"(?:\A|[.!?] |[\n\">])\Z")
_AS_A_VERB = re.compile(r" (?:I|we|you|he|she|it|they|this|that|these|the|a|an|my|your|our|all|as|be|not)\b")
_DATE_BEFORE = re.compile(r"(?:(?<![\w:.-])[0-3]?\d(?:st|nd|rd|th|\.)?(?: of)?[ -]|\b(?:[Ii]n|[Ss]ince|[Uu]ntil) )\Z")
_DATE_AFTER = re.compile(r" (?:[0-3]?\d(?:st|nd|rd|th)?|(?:19|20)\d\d)\b(?![-/]|\.\d)")


def is_the_word(before: str, shown: str, after: str) -> bool:
    """Whether `shown`, which is one of the homonyms, reads as the word between these two texts."""
    word = shown.lower()
    if _NAMING_AFTER.match(after):
        return False
    if word in _MONTHS and (_DATE_BEFORE.search(before) or _DATE_AFTER.match(after)):
        return True
    if _NAMING_BEFORE.search(before):
        return False
    if shown.islower():
        in_tag = before.endswith(("<", "</")) and after.startswith(">")
        return in_tag or bool(_WORD_BEFORE.search(before) or _WORD_AFTER.match(after))
    return word in _VERBS and bool(_SENTENCE_START.search(before) and _AS_A_VERB.match(after))
