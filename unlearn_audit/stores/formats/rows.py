"""A database's row as a document."""

from collections.abc import Iterable, Sequence
from typing import Any

from unlearn_audit.stores.formats.packed import from_msgpack, from_pickle
from unlearn_audit.stores.places import CannotRead, Items, Where
from unlearn_audit.stores.records import BlobReader, Pairs, read_record

# LangGraph's tables keep a serialised value in one of these columns, and the name of its format in `type`.
_SERIALISED = ("checkpoint", "value", "blob")
_UNPACK = {"msgpack": from_msgpack, "pickle": from_pickle}


def _read_row(row: dict[str, Any], where: Where, read_blob: BlobReader) -> Items:
    for column in _SERIALISED:
        if isinstance(row.get(column), bytes | memoryview) and isinstance(row.get("type"), str):
            form, _, cipher = row["type"].partition("+")
            if cipher and form in (*_UNPACK, "json", "bytes"):
                yield where.at("value").unreadable("it is encrypted")
                row[column] = None
            elif form in _UNPACK:
                try:
                    row[column] = _UNPACK[form](bytes(row[column]))
                except Exception:
                    yield from read_record(row, where, read_blob)
                    raise CannotRead("its serialised value is damaged") from None
    yield from read_record(Pairs(row.items()), where, read_blob)


def read_table(
    rows: Iterable[Sequence[Any]],
    columns: Sequence[str],
    key: Sequence[str],
    table: Where,
    read_blob: BlobReader,
    first: int = 1,
) -> Items:
    for number, values in enumerate(rows, first):
        row = dict(zip(columns, values, strict=True))
        named = ", ".join(f"{column} = {row[column]}" for column in key)
        where = table.at(f"row {number}", named or None)
        yield from where.guard(_read_row(row, where, read_blob), "it could not be read")
