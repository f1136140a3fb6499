"""Git's index of staged paths, and its tables of object ids, which hold no text."""

import io
import re

from unlearn_audit.schema.stores import Cleared
from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.formats.git_objects import object_format
from unlearn_audit.stores.formats.heads import Head
from unlearn_audit.stores.formats.text import read_bytes, to_text
from unlearn_audit.stores.places import Items, as_residue

_STAGED = re.compile(rb"DIRC\0\0\0[\x02-\x04]")
# A pack's index, reverse index, times and bitmap; the index of several packs; the commit graph.
_OF_IDS = re.compile(
    rb"\xfftOc\0\0\0\x02|RIDX\0\0\0\x01|MTME\0\0\0\x01|BITM\0\x01|MIDX[\x01\x02][\x01\x02]|CGPH\x01[\x01\x02]"
)


def recognises(name: str, head: Head) -> bool:
    return bool(_STAGED.match(head) or _OF_IDS.match(head))


def read(entry: Entry) -> Items:
    from dulwich.index import read_index_dict_with_version

    staged, ids = _STAGED.match(entry.head()), object_format(entry.stream)
    if not staged:
        yield Cleared(kind="table of git's object ids")
        return
    data = entry.whole()
    paths, _, _ = read_index_dict_with_version(io.BytesIO(data), ids)
    for path in paths:
        yield entry.where.at("a staged path", f"path {to_text(path)}").document()
    # Its extensions keep, in plain text, the names of untracked files and of those that were in conflict.
    yield from as_residue(read_bytes([data], entry.where))
