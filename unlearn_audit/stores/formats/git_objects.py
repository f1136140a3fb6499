"""Git's loose objects, packs and bundles, wherever they lie. Every object is read, and each blob as the file it is."""

import hashlib
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain
from typing import IO, Any, NamedTuple

from unlearn_audit.stores.formats.compressed import GIT_OBJECT, inflated, zlib_start
from unlearn_audit.stores.formats.entry import MAX_WHOLE, Allowance, Entry
from unlearn_audit.stores.formats.heads import Head
from unlearn_audit.stores.formats.text import BLOCK, read_prose, to_text
from unlearn_audit.stores.formats.unpacking import Unpacked
from unlearn_audit.stores.places import CannotRead, Items, Where, with_remedy

PRUNE = "`git reflog expire --expire=now --all && git gc --prune=now`"
REWRITE = (
    "rewrite the history with `git filter-repo` (`--invert-paths --path` for a file, `--replace-text` for text in one, "
    f"`--replace-message` for messages, `--mailmap` for authors), then run {PRUNE}; do the same in every clone"
)
_PACK = re.compile(rb"PACK\0\0\0[\2\3]")
_BUNDLE = re.compile(rb"# v[23] git bundle\n")
_KINDS = {1: "commit", 2: "tree", 3: "blob", 4: "tag"}
_OFFSET_DELTA, _ID_DELTA = 6, 7


class Origin(NamedTuple):
    """What a repository knows of one object."""

    path: str = ""
    version: str = ""
    remedy: str = REWRITE


Origins = Callable[[bytes], Origin]
"""By an object's id in hex."""


def recognises(name: str, head: Head) -> bool:
    return bool(_PACK.match(head) or _BUNDLE.match(head) or GIT_OBJECT.match(zlib_start(head)))


def object_format(stream: IO[bytes]) -> Any:
    """SHA-1 or SHA-256, whichever gives the checksum that ends the file."""
    from dulwich.object_format import SHA1, SHA256

    for candidate in (SHA1, SHA256):
        stream.seek(0)
        digest, last = hashlib.new(candidate.name), b""
        while block := stream.read(BLOCK):
            block = last + block
            digest.update(block[: -digest.digest_size])
            last = block[-digest.digest_size :]
        if last in (digest.digest(), bytes(digest.digest_size)):  # With `index.skipHash` it is all zeros.
            stream.seek(0)
            return candidate
    raise CannotRead("it is damaged or was never finished")


class _Objects:
    def __init__(self, entry: Entry, origins: Origins, id_size: int) -> None:
        self._entry, self._origins, self._id_size = entry, origins, id_size
        self._names: set[bytes] = set()

    def read(self, kind: str, identifier: bytes, content: IO[bytes], size: int) -> Items:
        origin = self._origins(identifier)
        where = self._entry.where.at(origin.version) if origin.version else self._entry.where
        # An object's id is a hash of its content, so it is not printed.
        where = where.at(f"a git {kind}", f"{kind} {identifier.decode()} {origin.path}".rstrip())
        # Deltas make a pack far smaller than its objects, so one on disk has no allowance as a whole.
        holder = self._entry if self._entry.depth else replace(self._entry, allowance=Allowance.for_size(size))
        items = self._content(kind, holder, content, origin.path, where)
        yield from with_remedy(where.guard(items, "it is damaged"), origin.remedy)
        holder.allowance.spend()

    def _content(self, kind: str, holder: Entry, content: IO[bytes], path: str, where: Where) -> Items:
        from dulwich.objects import parse_tree

        member = holder.member(content, path, where)
        if kind == "blob":
            yield where.document()
            yield from member.reader(member)
        elif kind == "tree":
            for name, _, _ in parse_tree(member.whole(), self._id_size):
                if name not in self._names:
                    self._names.add(name)
                    yield where.at("a file's name", f"name {to_text(name)}").document()
        else:
            data = member.whole()
            encoding = re.search(rb"^encoding (\S+)$", data.partition(b"\n\n")[0], re.M)
            yield from read_prose([to_text(data, encoding[1].decode() if encoding else None)], where)


def _read_loose(entry: Entry, origins: Origins) -> Items:
    header = GIT_OBJECT.match(zlib_start(entry.head()))
    if not header:
        raise CannotRead("it is not a git object, or is damaged")

    def content() -> Iterator[bytes]:
        entry.stream.seek(0)
        blocks = inflated(entry.stream)
        yield from chain([next(blocks)[header.end() :]], blocks)
        if entry.stream.read(1):
            raise CannotRead("it has bytes after its object")

    name = entry.name.rpartition("/")[2]
    identifier = (entry.path.parent.name if entry.path else "") + name
    objects = _Objects(entry, origins, 32 if len(name) == 62 else 20)
    yield from objects.read(header[1].decode(), identifier.encode(), Unpacked(content).stream, int(header[2]))


def _number(stream: IO[bytes]) -> list[int]:
    """The bytes of one of git's numbers of variable length."""
    found = [stream.read(1)[0]]
    while found[-1] & 0x80:
        found.append(stream.read(1)[0])
    return found


def _check_sizes(stream: IO[bytes], id_size: int) -> None:
    """dulwich holds each object whole, and would allocate whatever size a pack declares."""
    for _ in range(int.from_bytes(stream.read(12)[8:])):
        kind = _number(stream)[0] >> 4 & 7
        if kind == _OFFSET_DELTA:
            _number(stream)
        elif kind == _ID_DELTA:
            stream.read(id_size)
        blocks = inflated(stream)
        start = next(blocks)
        size = len(start) + sum(map(len, blocks))
        if kind in (_OFFSET_DELTA, _ID_DELTA):
            delta = io.BytesIO(start)
            _number(delta)
            size = max(size, sum((byte & 0x7F) << 7 * place for place, byte in enumerate(_number(delta))))
        if size > MAX_WHOLE:
            raise CannotRead(f"an object in it is over the limit of {MAX_WHOLE // 2**20} MiB")
    stream.seek(0)


def _read_pack(entry: Entry, stream: IO[bytes], origins: Origins) -> Items:
    from dulwich.pack import PackData, UnpackedObjectIterator

    ids = object_format(stream)
    _check_sizes(stream, ids.oid_length)
    objects = _Objects(entry, origins, ids.oid_length)
    with PackData("pack", ids, stream) as pack:
        for found in UnpackedObjectIterator.for_pack_data(pack):
            kind, data = _KINDS[found.obj_type_num or 0], b"".join(found.obj_chunks or ())
            identifier = hashlib.new(ids.name, f"{kind} {len(data)}\0".encode() + data).hexdigest()
            yield from objects.read(kind, identifier.encode(), io.BytesIO(data), len(data))


def read(entry: Entry, origins: Origins = lambda identifier: Origin()) -> Items:
    head = entry.head()
    if _BUNDLE.match(head):
        references, _, pack = entry.whole().partition(b"\n\n")
        yield from read_prose([to_text(references)], entry.where)
        yield from _read_pack(entry, io.BytesIO(pack), origins)
    elif _PACK.match(head):
        yield from _read_pack(entry, entry.stream if entry.path else io.BytesIO(entry.whole()), origins)
    else:
        yield from _read_loose(entry, origins)
