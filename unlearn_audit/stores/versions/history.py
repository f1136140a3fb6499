"""What a table or repository knows about one of its files."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.places import Items, Where, with_remedy


@dataclass(frozen=True)
class Kept:
    """How to read a file, and what to say of a match in it. `Kept()` is an ordinary file."""

    version: str = ""
    """Which versions hold it, safe to print."""
    remedy: str = ""
    reader: Callable[[Entry], Items] | None = None
    """For a file that only its keeper understands. Any other is read by its format."""

    def at(self, where: Where) -> Where:
        return where.at(self.version) if self.version else where

    def with_remedy(self, items: Items) -> Items:
        return with_remedy(items, self.remedy) if self.remedy else items


def span(first: int, last: int) -> str:
    return f"versions {first} to {last}" if first < last else f"version {first}"


class History(ABC):
    """A folder that keeps old versions. It reads its own metadata once, and may raise if that is damaged."""

    def __init__(self, root: Path, source: Path) -> None:
        self.root, self.source = root, source

    @staticmethod
    @abstractmethod
    def is_at(folder: Path) -> bool:
        """Asked of every folder in a store, so it has to be quick."""

    @abstractmethod
    def about(self, path: Path) -> Kept:
        """Of any file below `root`, also one that no version lists."""

    def check_present(self, current: Iterable[Path], where: Where) -> Items:
        """A shallow clone, or a table whose data lies apart from its metadata, has rows that a search never meets."""
        if not all(map(self._is_searched, current)):
            yield where.unreadable("the table has data files that are missing, or lie outside of this store")

    def _is_searched(self, path: Path) -> bool:
        below = path.is_relative_to(self.root) and ".." not in path.relative_to(self.root).parts
        return path.is_file() and (below or path.resolve().is_relative_to(self.source.resolve()))
