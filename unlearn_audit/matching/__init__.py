"""Is this fact in this text?

A text is read in several views (as it is, unescaped, decoded). Each view is cut down to a skeleton of folded letters
and digits, one automaton finds every value's keys in it, and the value's type then judges each place.
"""

from unlearn_audit.matching.folding import fold
from unlearn_audit.matching.guessing import chance, derivable, is_guessable
from unlearn_audit.matching.hashes import is_hash
from unlearn_audit.matching.kinds import infer_kind
from unlearn_audit.matching.matcher import FactKey, Match, Matcher, key_of, redacted, split_at
from unlearn_audit.matching.sifting import Sieve
from unlearn_audit.matching.targets import can_be_asked, unmatchable

__all__ = [
    "FactKey",
    "Match",
    "Matcher",
    "Sieve",
    "can_be_asked",
    "chance",
    "derivable",
    "fold",
    "infer_kind",
    "is_guessable",
    "is_hash",
    "key_of",
    "redacted",
    "split_at",
    "unmatchable",
]
