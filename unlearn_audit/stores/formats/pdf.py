"""PDF files, with what a viewer no longer shows: earlier revisions, and objects that nothing uses."""

import logging

from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.formats.heads import Head
from unlearn_audit.stores.places import Items

# pypdf logs damage and carries on. Its messages may quote the file.
logging.getLogger("pypdf").addHandler(logging.NullHandler())
logging.getLogger("pypdf").propagate = False


def recognises(name: str, head: Head) -> bool:
    return head[:1024].lstrip().startswith(b"%PDF-")


def read(entry: Entry) -> Items:
    from unlearn_audit.stores.pdf.revisions import read_revisions

    return read_revisions(entry)
