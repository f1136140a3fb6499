"""Whether a name that is made of everyday words, such as Will Page, is used as a name.

The words are those of an English dictionary, less given names. A name with any other word in it is always a name.
"""

import re

from unlearn_audit.inputs.name_lists import is_in_dictionary
from unlearn_audit.matching import Match
from unlearn_audit.matching.homonyms import HOMONYMS
from unlearn_audit.probes.strangers import given_names

# A dictionary has most given names as words too, in senses that nobody uses. These few are in daily use.
_ALSO_WORDS = HOMONYMS | frozenset(
    """
    an angel autumn best brandy brook can cash clay crystal daisy dale destiny diamond do done early even ever go
    harmony hazel he heather in job judge just lance lane major man mason mate melody merit miles misty no on prince
    raven read reed river robin rock rod royal run sage sandy sky so son star storm sun sunny ten tiny to true
    """.split()  # noqa: SIM905 - a list of strings would take a line a word
)
_PERSON = (
    "(?:customer|client|patient|employee|member|subscriber|contact|author|sender|recipient|applicant|guest|tenant"
    "|passenger|student|caller|user|holder|person|name|from|to|cc|attn)"
)
_LABELLED = re.compile(rf"(?:\b|_){_PERSON}s?[\"']? ?[:=>] ?[\"']?\Z|[a-z]Name[\"']? ?[:=>] ?[\"']?\Z", re.I)
_INTRODUCED = re.compile(
    r"\b(?:mrs?|ms|mx|miss|dr|prof|dear|hi|hello|thanks|regards|sincerely|customer|client|patient|employee|member"
    r"|subscriber|contact|applicant|guest|passenger|caller|named|called|name is|i am|i'm|this is|that is|met"
    r"|(?:spoke|talked|speak|call|meeting) (?:to|with)|(?:signed|written|sent|ordered|placed|paid) by"
    r"|(?:ship|bill|deliver|write|refund)(?:ped|ed)? to|(?:refund|invoice|order) for)[.,]?\s+\Z",
    re.I,
)
_ACTING = re.compile(
    r"['’]s\b|,? (?:said|says|asked|asks|wrote|writes|called|phoned|emailed|told|lives|complained|ordered|paid|bought"
    r"|wants|wanted|requested|cancell?ed|visited|agreed|owes|was born|born)\b"
    r"|[\s,;|<(\"']{1,4}(?:[\w.+-]+@[\w-]+\.|\+\d{2}[\d ]{7})"
)
_MAILBOX = re.compile(r"[\w.+-]{0,12}@[\w-]+\.")
_FIELD_ENDS = re.compile(r"[\"',;<]|\r?$", re.M)
_WRITTEN_AS_A_NAME = re.compile(r"[A-Z][\w'.-]*(?:,? [A-Z][\w'.-]*)*")
_GLUED = re.compile(r"[a-z][A-Z]|_")
_REACH = 60


def reads_as_words(text: str, match: Match, *, one_record: bool = False) -> bool:
    """True if the match is made of everyday words, and nothing around it shows that they name a person."""
    shown = text[match.start : match.end]
    if match.form not in ("verbatim", "respelled") or not shown.isascii():
        return False
    before, after = text[max(0, match.start - _REACH) : match.start], text[match.end : match.end + _REACH]
    return not _names_a_person(before, shown, after, one_record) and _is_everyday(shown)


def _names_a_person(before: str, shown: str, after: str, one_record: bool) -> bool:
    if _MAILBOX.match(after):
        return True
    if _GLUED.search(shown):
        return False
    ends_its_field = bool(_FIELD_ENDS.match(after))
    if _LABELLED.search(before) and ends_its_field:
        return True
    if not _WRITTEN_AS_A_NAME.fullmatch(shown):
        return False
    # A record's first and last name are joined on a line of their own.
    alone_in_a_record = one_record and before[-1:] in ("", "\n") and after[:1] in ("", "\n")
    return alone_in_a_record or any((_LABELLED.search(before), _INTRODUCED.search(before), _ACTING.match(after)))


def _is_everyday(shown: str) -> bool:
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", shown)]
    glued = words[0] if len(words) == 1 else ""  # as in `maxpower`
    halves = [[glued[:cut], glued[cut:]] for cut in range(2, len(glued) - 1)]
    return bool(words) and any(all(map(_is_a_word, each)) for each in (words, *halves))


def _is_a_word(word: str) -> bool:
    return word in _ALSO_WORDS or (word not in given_names() and is_in_dictionary(word))
