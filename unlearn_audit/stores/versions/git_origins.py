"""Which commit holds each object of a repository, and under what name."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from unlearn_audit.stores.formats.git_objects import PRUNE, REWRITE, Origin
from unlearn_audit.stores.formats.text import to_text

MOST_OBJECTS = 1_000_000
"""Past this, objects are still read, but not traced to their commits."""
LFS_POINTER = re.compile(rb"version https://git-lfs\.github\.com/spec/v1\n(?:.*\n)*?oid sha256:([0-9a-f]{64})\n")

_ID = re.compile(rb"\b[0-9a-f]{40}(?:[0-9a-f]{24})?\b")
_COMMIT, _TAG = 1, 4
_FOLDER, _SUBMODULE = 0o040000, 0o160000
_UNUSED = Origin(version="in no commit", remedy=f"unstage it if it is staged, then run {PRUNE}")


def _ids_in(paths: Iterable[Path]) -> Iterator[bytes]:
    """References, packed references and reflogs are all text with ids in it."""
    for path in paths:
        if path.is_file():
            yield from _ID.findall(path.read_bytes())


class _Tracer:
    """Each object goes to the first commit that is found to hold it, so the commits that matter most go first."""

    def __init__(self, store: Any, id_size: int, with_lfs: bool) -> None:
        self._store, self._id_size, self._with_lfs = store, id_size, with_lfs
        self.origins: dict[bytes, Origin] = {}

    def _object(self, identifier: bytes) -> tuple[int, bytes]:
        try:
            return self._store.get_raw(identifier)
        except Exception:  # Missing or damaged. The file that should hold it says so when it is read.
            return 0, b""

    def commits(self, starts: Iterable[bytes], note: str, remedy: str, with_parents: bool = True) -> None:
        pending = deque(starts)
        while pending and len(self.origins) < MOST_OBJECTS:
            identifier = pending.popleft()
            if identifier in self.origins:
                continue
            kind, data = self._object(identifier)
            origin = Origin("", f"commit {identifier[:10].decode()}{note}", remedy)
            links = re.findall(rb"^(tree|parent|object) ([0-9a-f]+)$", data.partition(b"\n\n")[0], re.M)
            if kind == _TAG:
                self.origins[identifier] = Origin("", "a tag", f"delete the tag with `git tag -d`, then run {PRUNE}")
                pending.extend(target for _, target in links)
            elif kind == _COMMIT:
                self._tree(links[0][1], origin)
                if with_parents:
                    self.origins[identifier] = origin
                    pending.extend(parent for _, parent in links[1:])

    def _tree(self, root: bytes, origin: Origin) -> None:
        from dulwich.objects import parse_tree

        pending = [(root, "", _FOLDER)]
        while pending:
            identifier, path, mode = pending.pop()
            if identifier in self.origins or mode == _SUBMODULE:
                continue
            self.origins[identifier] = origin._replace(path=path)
            if mode == _FOLDER:
                for name, child_mode, child in parse_tree(self._object(identifier)[1], self._id_size):
                    pending.append((child, f"{path}/{to_text(name)}".lstrip("/"), child_mode))
            elif self._with_lfs and (pointer := LFS_POINTER.match(self._object(identifier)[1])):
                self.origins.setdefault(pointer[1], self.origins[identifier])

    def untraced(self) -> Iterator[bytes]:
        return (identifier for identifier in self._store if identifier not in self.origins)


class GitOrigins:
    """Git is never run, and no setting of the repository is obeyed: hooks, filters and `fsmonitor` name programs."""

    def __init__(self, root: Path) -> None:
        from dulwich.object_format import SHA1, SHA256
        from dulwich.object_store import DiskObjectStore

        settings = (root / "config").read_bytes() if (root / "config").is_file() else b""
        ids = SHA256 if re.search(rb"(?i)objectformat\s*=\s*sha256", settings) else SHA1
        branch = (root / "HEAD").read_bytes().strip().removeprefix(b"ref: ")
        stash = [root / "refs/stash", root / "logs/refs/stash"]
        loose = [path for path in sorted((root / "refs").rglob("*")) if path not in stash]
        packed = (root / "packed-refs").read_bytes() if (root / "packed-refs").is_file() else b""
        head = [*_ids_in([root / "HEAD", *(path for path in loose if bytes(path.relative_to(root)) == branch)])]
        head = head or re.findall(rb"^(\w+) " + re.escape(branch) + rb"$", packed, re.M)
        branches = [*_ids_in([*loose, *root.glob("worktrees/*/HEAD")])]
        branches += _ID.findall(re.sub(rb"(?m)^\w+ refs/stash$", b"", packed))
        with closing(DiskObjectStore(root / "objects", object_format=ids)) as store:
            tracer = _Tracer(store, ids.oid_length, (root / "lfs/objects").is_dir())
            tracer.commits(head, " (HEAD)", REWRITE, with_parents=False)
            tracer.commits([*head, *branches], "", REWRITE)
            if (root / "reftable").exists():  # Its branches are unknown here, so any commit may be on one.
                tracer.commits(tracer.untraced(), "", REWRITE)
            tracer.commits(_ids_in(stash), " (a stash)", f"run `git stash clear`, then {PRUNE}")
            tracer.commits(tracer.untraced(), " (on no branch)", f"run {PRUNE}")
        self._origins = tracer.origins

    def __call__(self, identifier: bytes) -> Origin:
        return self._origins.get(identifier) or (_UNUSED if len(self._origins) < MOST_OBJECTS else Origin())
