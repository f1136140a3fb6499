"""A git repository, bare or not. Its objects are a format of their own; this adds what only the whole can tell."""

import os
import re
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from unlearn_audit.stores.formats import git_objects, read_entry, read_file
from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.formats.git_objects import PRUNE
from unlearn_audit.stores.formats.text import read_text
from unlearn_audit.stores.places import CannotRead, Items, Where
from unlearn_audit.stores.versions.git_origins import LFS_POINTER, GitOrigins
from unlearn_audit.stores.versions.history import History, Kept

_OBJECTS = re.compile(r"objects/([0-9a-f]{2}/[0-9a-f]{38,62}|pack/.*\.pack)")
_REMEDIES = {
    re.compile(r"(worktrees/[^/]+/)?logs/.*"): f"run {PRUNE}",
    re.compile(r"(worktrees/[^/]+/)?index"): "unstage the file with `git rm --cached`",
    re.compile(r"refs/.*|packed-refs"): "rename or delete the branch or tag",
    re.compile(
        r"[A-Z_]+(MSG|_HEAD)|rr-cache/.*|lost-found/.*|filter-repo/.*"
    ): "delete this file; git does not need it",
}
_PRUNE_LFS = "rewrite the history without the file, then run `git lfs prune --force`; the LFS server keeps a copy too"


class GitHistory(History):
    def __init__(self, root: Path, source: Path, followed: frozenset[Path] = frozenset()) -> None:
        super().__init__(root, source)
        self._followed = followed | {root.resolve()}

    @staticmethod
    def is_at(folder: Path) -> bool:
        return (folder / "HEAD").is_file() and (folder / "objects").is_dir() and (folder / "refs").is_dir()

    @cached_property
    def _origins(self) -> GitOrigins:
        return GitOrigins(self.root)

    def about(self, path: Path) -> Kept:
        inside = path.relative_to(self.root).as_posix()
        if _OBJECTS.fullmatch(inside):
            return Kept(reader=self._read_objects)
        if inside.startswith("lfs/objects/"):
            return Kept("git LFS", _PRUNE_LFS, self._read_large_file)
        if inside == "objects/info/alternates":
            return Kept(reader=self._read_alternates)
        return Kept(remedy=next((remedy for name, remedy in _REMEDIES.items() if name.fullmatch(inside)), ""))

    def _read_objects(self, entry: Entry) -> Items:
        return git_objects.read(replace(entry, reader=self._read_blob), self._origins)

    def _read_blob(self, entry: Entry) -> Items:
        """The file that a pointer stands for is read where it lies."""
        pointer = LFS_POINTER.match(entry.head())
        name = pointer[1].decode() if pointer else ""
        if not name:
            return read_entry(replace(entry, reader=read_entry))
        if not (self.root / "lfs/objects" / name[:2] / name[2:4] / name).is_file():
            raise CannotRead("it points to a file that is only on the LFS server; run `git lfs fetch --all`")
        return read_text(entry)

    def _read_large_file(self, entry: Entry) -> Items:
        origin = self._origins(entry.name.encode())
        where = entry.where.at(origin.version, f"{origin.version} {origin.path}")
        return read_entry(replace(entry, name=origin.path, where=where))

    def _read_alternates(self, entry: Entry) -> Items:
        """The objects that it borrows from other repositories are its own to anyone who runs git in it."""
        assert entry.path
        for line in os.fsdecode(entry.whole()).splitlines():
            yield entry.where.document(line)
            if line and not line.startswith("#"):
                other = (entry.path.parent.parent / line).resolve().parent
                yield from read_linked(other, "objects", self.source, entry, self._followed)


def read_linked(root: Path, part: str, source: Path, link: Entry, followed: frozenset[Path] = frozenset()) -> Items:
    """A repository that a file points to is followed as a link would be, unless the search comes to it anyway."""
    if not GitHistory.is_at(root):
        raise CannotRead("it points to a git repository that is missing")
    if root in followed or root.is_relative_to(source.resolve()):
        return
    history = GitHistory(root, source, followed)
    for number, path in enumerate(_files(root / part), 1):
        where = link.where.named("linked file", number, os.fsencode(path.relative_to(root)).decode(errors="replace"))
        yield where.document()
        yield from where.guard(_read_file(history.about(path), path, where, link), "it is damaged or cannot be opened")


def _files(folder: Path) -> list[Path]:
    """Unlike `rglob`, it raises at a folder that it may not list."""
    children = sorted(folder.iterdir())
    return [path for child in children for path in (_files(child) if child.is_dir() else [child]) if path.is_file()]


def _read_file(kept: Kept, path: Path, where: Where, link: Entry) -> Items:
    yield from kept.with_remedy(read_file(path, kept.at(where), link.encoding, kept.reader or read_entry, link.picker))


class LinkedWorkTree(History):
    """A work tree or submodule, whose `.git` is a file that says where the repository is."""

    @staticmethod
    def is_at(folder: Path) -> bool:
        return (folder / ".git").is_file()

    def about(self, path: Path) -> Kept:
        return Kept(reader=self._read_link) if path == self.root / ".git" else Kept()

    def _read_link(self, entry: Entry) -> Items:
        yield from entry.reader(entry)
        entry.stream.seek(0)
        if target := re.match(rb"gitdir: (.+)", entry.head()):
            root = self.root / os.fsdecode(target[1].strip())
            if (root / "commondir").is_file():
                root /= os.fsdecode((root / "commondir").read_bytes().strip())
            yield from read_linked(root.resolve(), "", self.source, entry)
