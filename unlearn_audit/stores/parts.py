"""A store is searched in parts, each by whichever process is free.

    def parts(self):
        for key, version, size in self._listing():
            where = Where().at("an object", f"object {key}")
            yield Part(where, partial(_read_object, self.url, key, version, where), size, version=version)

Small parts are sent out together, so a part may be as small as one file. It should not be far over PART_BYTES.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from unlearn_audit.schema.stores import Cleared, Document, Unreadable
from unlearn_audit.stores.picking import Picker
from unlearn_audit.stores.places import Items, Where

PART_BYTES = 32 * 2**20


@dataclass(frozen=True)
class Part:
    where: Where
    """What is named as unreadable if the part is lost."""
    read: Callable[[Picker | None], Items]
    """Gives what `Store.scan` would of this part. It may be called again, and may leave out what the picker allows."""
    size: int = 0
    """In bytes, for the progress bar. An estimate will do."""
    portable: bool = True
    """Whether `read` can be pickled and run in another process, where it opens its own files and connections."""
    version: str = ""
    """With `files`, proves that `read` will give what it gave before, so that an earlier search of it stands.

    It has to name the store's address and options as well. Leave it empty where nothing proves that.
    """
    files: tuple[Path, ...] = ()
    """Every local file on which `read` depends, also one that would matter if it existed."""
    piece: int = 0
    """Tells apart the parts at one `where`, which follow each other from 0.

    Each counts its lines or rows from 1 and tells `Picker.numbered` how many it has. The search adds them up.
    """

    @classmethod
    def of(cls, *items: Document | Unreadable | Cleared) -> "Part":
        """What the listing itself met: a name, or a failure."""
        return cls(Where(), lambda _: iter(items), portable=False)
