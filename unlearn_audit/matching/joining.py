"""Values whose pieces stand, in order, in several texts."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from unlearn_audit.matching.folding import skeleton, squeeze
from unlearn_audit.matching.guessing import made_of_name
from unlearn_audit.matching.phones import Phone, phone_parts
from unlearn_audit.matching.targets import Target
from unlearn_audit.matching.views import View, views

# A piece is made of whole chunks. Grouped digits are one chunk, and so is an email address, so that nobody else's
# number or address can lend its area code or its domain.
_CHUNK = re.compile(r"""(?:[^\s"'`,;:=*<>\[\]{}|!?\\]+|(?<=[\d)]) (?=[\d(]))+""")
_SHORTEST_PIECE = 2
_MOST_PIECES = 6
_COINCIDENCE = 1e-7


class _Path(NamedTuple):
    """One way in which the texts so far spell the beginning of a value."""

    start: int
    pieces: tuple[str, ...]
    tries: int
    """How many other combinations of numbers the same texts offer."""


class _Chunks:
    def __init__(self, view: View) -> None:
        self.view = view
        self.found = list(_CHUNK.finditer(view.lower))
        self.keys = [chunk[0] if chunk[0].isalnum() else squeeze(chunk[0]) for chunk in self.found]
        self.numbers = Counter(len(key) for key in self.keys if key.isdigit())
        self.by_initial = defaultdict(list)
        for index, key in enumerate(self.keys):
            self.by_initial[key[:1]].append(index)


def _spellings(target: Target) -> set[str]:
    if target.kind == "phone":
        country = phone_parts(target.value)[0]
        prefixes = ("", "0", country, f"00{country}", f"{country}0")
        keys = {prefix + national for prefix in prefixes for national in Phone(target.value).nationals}
    else:
        keys = {key for needle in target.needles if not needle.partial for key in needle.keys}
    return keys | {skeleton(target.value)}


class Joiner:
    def __init__(self, targets: Iterable[Target]) -> None:
        self._targets = defaultdict(list)
        self._next: dict[str, str] = {}
        """For each beginning of a value, the characters that can follow it."""
        for target in targets:
            for key in _spellings(target):
                self._targets[key].append(target)
                self._next.setdefault(key, "")
                for length in range(len(key) - 1, -1, -1):
                    following = self._next.get(key[:length], "")
                    if key[length] in following:
                        break
                    self._next[key[:length]] = following + key[length]

    def _pieces(self, head: str, chunks: _Chunks) -> Iterator[tuple[str, int, int]]:
        """Each longer beginning that a run of chunks makes of `head`, with that run's span."""
        for initial in self._next.get(head, ""):
            for first in chunks.by_initial.get(initial, ()):
                grown, last = head + chunks.keys[first], first
                while grown in self._next:
                    if len(grown) - len(head) >= _SHORTEST_PIECE and chunks.keys[last]:
                        yield grown, chunks.found[first].start(), chunks.found[last].end()
                    last += 1
                    if last == len(chunks.keys):
                        break
                    grown += chunks.keys[last]

    def join(self, texts: Sequence[str]) -> Iterator[tuple[Target, int, int]]:
        """Each value that is put together, with the span from its first piece to its last in `"".join(texts)`."""
        paths, offset = {"": _Path(0, (), 1)}, 0
        for text in texts:
            grown_paths: dict[str, _Path] = {}
            for chunks in map(_Chunks, views(text)):
                for head, path in paths.items():
                    for grown, start, end in self._pieces(head, chunks):
                        piece, key = chunks.view.lower[start:end], grown[len(head) :]
                        tries = path.tries * (max(1, chunks.numbers[len(key)]) if key.isdigit() else 1)
                        start, end = chunks.view.back(start, end)
                        longer = _Path(path.start if head else offset + start, (*path.pieces, piece), tries)
                        for target in self._targets.get(grown, ()) if head else ():
                            if _beyond_chance(target, grown, longer):
                                yield target, longer.start, offset + end
                        if len(longer.pieces) < _MOST_PIECES and grown not in paths:
                            grown_paths.setdefault(grown, longer)
            paths |= grown_paths
            offset += len(text)


def _beyond_chance(target: Target, key: str, path: _Path) -> bool:
    if target.kind == "email":
        local = target.value.rpartition("@")[0]
        if any(made_of_name(local, subject) for subject, _ in target.owners):
            # The name and the domain are known to all, so only the address's own punctuation makes them an address.
            written = "".join(piece.strip("()") for piece in path.pieces).rstrip(".")
            bare_name = path.pieces[0].isalpha() and path.pieces[1].startswith("@")
            return "@" in written and " " not in written and not bare_name
        return True
    digits = sum(map(str.isdigit, key))
    return path.tries == 1 or path.tries * 10.0**-digits < _COINCIDENCE
