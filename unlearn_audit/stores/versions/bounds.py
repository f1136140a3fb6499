"""A table's statistics: the least and the greatest value of each column of a file."""

from typing import Any

from unlearn_audit.stores.formats.text import to_text
from unlearn_audit.stores.places import Items, Where
from unlearn_audit.stores.records import leaves


def read_bounds(bounds: Any, where: Where) -> Items:
    """Each value stands alone, since the greatest first name and the greatest last name are seldom one person's."""
    where = where.at("statistics")
    for _, value in leaves(bounds):
        if isinstance(value, bytes):  # Iceberg's form for any type.
            if len(value) in (4, 8):
                yield where.document(str(int.from_bytes(value, "little")), residue=True)
            value = to_text(value)
        if value:
            yield where.document(str(value), residue=True)
