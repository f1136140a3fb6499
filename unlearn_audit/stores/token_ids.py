"""Tells lists of whole numbers that may be text in a tokenizer's code, however they are written down.

Only their tokenizer can read them, so they are never cleared. Other lists, such as an order's products, have to be.
"""

import re
from collections.abc import Iterator

import numpy as np

TOKEN_IDS = "it may hold token ids, which cannot be read without their tokenizer; list their text, then `accept` it"
SHORTEST_TEXT = 8
SURE_NAMES = ("input_ids", "token_ids")
"""Under these even two numbers count. Any other list needs SHORTEST_TEXT."""

_LETTERS = 26
_LARGEST_VOCABULARY = 2**20
_IGNORED_LABEL = -100
_SMALLEST_VOCABULARY = 1000
_LONG_TEXT = 24
_TOKEN_NAME = re.compile(r"token(?!_?type)|(input|output|prompt|completion|target|chosen|rejected)_?ids|^labels$", re.I)
# As in `prompt_tokens_by_day` and `token_offsets`.
_ABOUT_TOKENS = re.compile(r"count|len|offset|span|start|end|pos|per|by|total|num|usage|used", re.I)
_TEXT_NAME = re.compile(
    r"(|ids?|[xy]|data|values?|text|content|body|messages?|inputs?|outputs?|prompts?|completions?|responses?|answers?"
    r"|context|source|src|target|tgt|seq|sequences?|samples?|examples?|(\w+_)?enc(oded|oding)?(_\w+)?|\d+)(_?ids)?",
    re.I,
)

_GAPS = " \t\r\n,;|\"'[]"
_RUN_BYTES = bytes(chr(code) in f"0123456789{_GAPS}" for code in range(256))
_SHORTEST_RUN = b"\1" * (3 * SHORTEST_TEXT - 1)
_MANY_BYTES = 4000
_DIGITS = re.compile(rb"\d+")
_NUMBER = r"(?:[1-9]\d{0,6}+|0)(?!\w|[.:/-]\d)"
_GAP = f"[{re.escape(_GAPS)}]++"
_LIST = re.compile(rf"(?<![\w.]){_NUMBER}(?:{_GAP}{_NUMBER}){{{SHORTEST_TEXT - 1},}}+".encode())
_SHORT_LIST = re.compile(rf"""({"|".join(SURE_NAMES)})["']?[:= ]++[\n\[{{]({_NUMBER}(?:{_GAP}{_NUMBER})++)""")
# What may stand between a label and its first id: `tensor([[`, and the mark of ids that training ignores.
_LABEL = re.compile(r"""(?<!\w)(\w++)["']?\s?[:=]\s*(?:[\w.]+\()?(?:[\s\[{("',]|-100?|-1)*+\Z""")
_FURTHEST_LABEL = 200
_SHARE_OF_A_DUMP = 0.8


def is_named_for_tokens(name: str) -> bool:
    return _TOKEN_NAME.search(name) is not None


def fits_a_vocabulary(lowest: int, highest: int) -> bool:
    """Masks and class labels have too few values to spell with, and phone numbers and times are too large."""
    return lowest >= _IGNORED_LABEL and _LETTERS <= highest < _LARGEST_VOCABULARY


def _runs(data: bytes) -> Iterator[tuple[int, int]]:
    """Long stretches of digits and gaps. Patterns are too slow to see all of a text."""
    likely, end = data.translate(_RUN_BYTES), 0
    if len(data) < _MANY_BYTES and _SHORTEST_RUN not in likely:
        return
    # A run that is long enough covers two of these words.
    full = np.frombuffer(likely, np.uint64, len(likely) // 8) == int.from_bytes(b"\1" * 8)
    for inside in (8 * np.flatnonzero(full[:-1] & full[1:])).tolist():
        if inside >= end:
            start, end = likely.rfind(0, 0, inside) + 1, likely.find(0, inside) % (len(likely) + 1)
            if end - start >= len(_SHORTEST_RUN):
                yield start, end


def _long_lists(data: bytes) -> Iterator[re.Match[bytes]]:
    for start, end in _runs(data):
        yield from _LIST.finditer(data, start, end + 2)


def places_of_lists(data: bytes) -> Iterator[int]:
    """A byte in each record that may have a long list. Nothing parts the records, so a run may span some."""
    for start, end in _runs(data):
        if len(_DIGITS.findall(data, start, end)) >= SHORTEST_TEXT:
            yield from range(start, end, SHORTEST_TEXT)


def _labelled(found: re.Match[bytes]) -> tuple[str, list[int]]:
    before = found.string[max(found.start() - _FURTHEST_LABEL, 0) : found.start()].decode(errors="replace")
    label = _LABEL.search(before)
    return label[1] if label else "", list(map(int, _DIGITS.findall(found[0])))


def labelled_lists(text: str) -> Iterator[tuple[str, list[int]]]:
    yield from map(_labelled, _long_lists(text.encode(errors="replace")))
    if "_ids" in text:
        for short in _SHORT_LIST.finditer(text):
            if len(numbers := list(map(int, re.findall(r"\d+", short[2])))) < SHORTEST_TEXT:
                yield short[1], numbers


def is_said_to_be_tokens(label: str, numbers: list[int]) -> bool:
    named = is_named_for_tokens(label) and (label.endswith(SURE_NAMES) or not _ABOUT_TOKENS.search(label))
    return named and fits_a_vocabulary(0, max(numbers))


def looks_like_tokens(numbers: list[int], *, long: bool) -> bool:
    """Common pieces have low ids and rare ones high ids. In a long text, some come again."""
    ordered = sorted(filter(None, numbers))  # Zeros pad.
    if len(ordered) < (_LONG_TEXT if long else SHORTEST_TEXT) or list(filter(None, numbers)) in (
        ordered,
        ordered[::-1],
    ):
        return False
    distinct = sorted(set(ordered))
    if not _SMALLEST_VOCABULARY <= distinct[-1] < _LARGEST_VOCABULARY:
        return False
    if long:
        return len(distinct) < len(ordered) and 5 * distinct[len(distinct) // 4] <= distinct[-1]
    return 5 * distinct[0] <= distinct[-1]


def may_be_tokens(label: str, numbers: list[int]) -> bool:
    """For a record's field. A label that names something else, such as `product_ids`, is believed of a short list."""
    return is_said_to_be_tokens(label, numbers) or looks_like_tokens(numbers, long=not _TEXT_NAME.fullmatch(label))


def in_running_text(data: bytes) -> bool:
    """Code and manuals are full of numbers. So a list counts only by its label, or where there is little else."""
    listed = 0
    for found in _long_lists(data):
        label, numbers = _labelled(found)
        if is_said_to_be_tokens(label, numbers):
            return True
        listed += len(found[0]) * looks_like_tokens(numbers, long=len(numbers) >= _LONG_TEXT)
    return listed > _SHARE_OF_A_DUMP * len(data)


def spelled(numbers: list[int]) -> str:
    """The text, if they are its bytes or code points, as in a Node.js Buffer's JSON."""
    if not all(number >= 32 or number in (9, 10, 13) for number in numbers) or max(numbers) >= _SMALLEST_VOCABULARY:
        return ""
    try:
        return bytes(numbers).decode()
    except ValueError:
        return "".join(map(chr, numbers))
