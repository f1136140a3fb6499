"""Types that are known and cannot be searched. Asked after every real reader, it only gives a better reason."""

import re

from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.formats.heads import Head, Rank, has_suffix
from unlearn_audit.stores.places import CannotRead, Items

RANK = Rank.GUESS

_ENCRYPTED = re.compile(
    rb"Salted__|U2FsdGVkX1|age-encryption\.org/|\$ANSIBLE_VAULT|\s*-----BEGIN (PGP MESSAGE|AGE ENC|PKCS7|CMS)"
)
_LARGE_FILE_POINTER = b"version https://git-lfs.github.com/spec/"
# A file with such a name that no reader recognised is not what it says, even if it looks like text.
_NEEDS_SIGNATURE = (
    ".zip",
    ".gz",
    ".tgz",
    ".bz2",
    ".xz",
    ".pdf",
    ".docx",
    ".xlsx",
    ".pptx",
    ".sqlite",
    ".sqlite3",
)


def _reason(name: str, head: Head) -> str | None:
    if _ENCRYPTED.match(head):
        return "it is encrypted"
    if head.startswith(_LARGE_FILE_POINTER):
        return "it only points to a file in Git LFS; run `git lfs pull`"
    if head.mime.startswith(("audio/", "video/")):
        return "it is sound or video, which is not searched"
    if head.mime.startswith("image/"):
        return "it is a picture in a format that cannot be opened; convert it to PNG"
    if head and has_suffix(name, *_NEEDS_SIGNATURE):
        return "it is damaged or encrypted"
    return None


def recognises(name: str, head: Head) -> bool:
    return _reason(name, head) is not None


def read(entry: Entry) -> Items:
    raise CannotRead(_reason(entry.name, entry.head()))
