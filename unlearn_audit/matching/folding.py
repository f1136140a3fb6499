"""The forms in which texts are compared. Each works one character at a time, so a batch folds as its texts do."""

import re
import string
import unicodedata
from functools import lru_cache

from anyascii import anyascii

NON_ASCII = re.compile(r"[^\x00-\x7f]+")
_ASCII = bytes(range(128))
SEPARATORS = bytes(code for code in range(128) if not chr(code).isalnum())
LOWER = bytes.maketrans(string.ascii_uppercase.encode(), string.ascii_lowercase.encode())

UMLAUT = re.compile("[äöüÄÖÜøØåÅ\u0308]")
_WRITTEN_OUT = {"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa", "\u0308": "e"}

# Thai, Lao, Tibetan, Myanmar, Khmer, Japanese and Chinese put no spaces between words; Korean glues particles on.
_UNSPACED = "\u0e00-\u11ff\u1780-\u17ff\u2e80-\ud7ff\U00020000-\U0003ffff"
UNSPACED = re.compile(f"[{_UNSPACED}]")
WORD = re.compile(f"[\u1100-\u115f][\u1160-\u11ff]*|[{_UNSPACED}]|[^\\x00-/:-@\\[-`{{-\\x7f{_UNSPACED}]+")
"""A word of a folded text. In a script without spaces, each character counts as one."""

_OPTIONAL_MARKS = re.compile(
    "[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u065f\u0670"  # accents, vowel points and the Arabic stretching stroke
    "\u115f\u1160\u3164\uffa0\u180b-\u180d\ufe00-\ufe0f\U000e0100-\U000e01ef]"  # fillers and variation selectors
)


@lru_cache(maxsize=65536)
def _plain_character(character: str) -> str:
    category = unicodedata.category(character)
    if category == "Cf" or _OPTIONAL_MARKS.match(character):
        return ""
    if category == "Nd":
        return str(unicodedata.digit(character))
    if category[0] in "LMN":
        parts = unicodedata.normalize("NFKD", character)
        if parts != character:
            return plain(parts)
        # Latin, Greek and Cyrillic are transliterated. Other scripts stay: romanised, different names would collide.
        return anyascii(character) if character < "\u0530" or "\u1d00" <= character < "\u2000" else character.casefold()
    sign = anyascii(character)
    return sign if len(sign) == 1 and not sign.isalnum() else " "


@lru_cache(maxsize=4096)
def _plain_word(run: str) -> str:
    return "".join(map(_plain_character, run))


def plain_run(found: re.Match[str]) -> str:
    run = found[0]
    return _plain_word(run) if len(run) < 32 else "".join(map(_plain_character, run))


def beyond_ascii(text: str) -> str:
    """The text without its ASCII characters."""
    return text.encode(errors="surrogatepass").translate(None, _ASCII).decode(errors="surrogatepass")


def plain(text: str) -> str:
    """Without accents or invisible characters, with ASCII digits and punctuation. Latin letters keep their case."""
    if text.isascii():
        return text
    # With few distinct characters to change, replacing each is many times faster than a pass of the pattern.
    if len(text) < 200 or len(distinct := set(beyond_ascii(text))) > 16:
        return NON_ASCII.sub(plain_run, text)
    for character in distinct:
        text = text.replace(character, _plain_character(character))
    return text


def fold(text: str) -> str:
    """The lower-case, accent-free form in which texts are compared."""
    return plain(text).lower()


def squeeze(plain_text: str) -> str:
    """The skeleton of a text that is already plain."""
    return plain_text.encode().translate(LOWER, SEPARATORS).decode()


def skeleton(text: str) -> str:
    """The folded letters and digits alone. Most respellings of a value share one skeleton."""
    return squeeze(plain(text))


def words(text: str) -> list[str]:
    return WORD.findall(fold(text))


def write_out(umlaut: re.Match[str]) -> str:
    letters = _WRITTEN_OUT[umlaut[0].lower()]
    return letters.capitalize() if umlaut[0].isupper() else letters


def spellings(value: str) -> list[str]:
    """The value, and the value with ü as ue and so on where that differs."""
    return list(dict.fromkeys([value, UMLAUT.sub(write_out, value)]))
