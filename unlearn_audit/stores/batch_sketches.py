"""Sketches of an Arrow batch's rows, for `Picker`, made without a Python object for each value."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from unlearn_audit.matching.sifting import Batch
from unlearn_audit.stores.number_lists import as_written
from unlearn_audit.stores.picking import sketch_of

_NOTHING = pa.scalar("", pa.large_string())
_SPELLED_ALIKE = (
    pa.types.is_string,
    pa.types.is_large_string,
    pa.types.is_string_view,
    pa.types.is_integer,
    pa.types.is_boolean,
    pa.types.is_null,
    pa.types.is_timestamp,
    pa.types.is_date,
    pa.types.is_time,
    pa.types.is_decimal,
    pa.types.is_float32,
    pa.types.is_float64,
)


def is_flat(column: pa.Array) -> bool:
    """Whether Arrow writes its values with the letters and digits that a record's text has."""
    kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    return any(test(kind) for test in _SPELLED_ALIKE)


def sketches(batch: pa.RecordBatch, others: dict[int, list[Any]]) -> Batch:
    """`others` has the values of each column that is not flat."""
    pieces = []
    for index, (name, column) in enumerate(zip(batch.schema.names, batch.columns, strict=True)):
        texts = _of_values(others[index]) if index in others else _of_flat(column)
        pieces += [pa.scalar(f"\n{name} ", pa.large_string()), texts]
    # A null makes the whole line null, and so empty.
    lines = pc.binary_join_element_wise(*pieces, _NOTHING).fill_null(_NOTHING)
    _, offsets, data = lines.buffers()
    edges = np.frombuffer(offsets, np.int64)[lines.offset : lines.offset + len(lines) + 1].copy()
    return Batch(data.to_pybytes() if data else b"", edges)


def _of_values(values: list[Any]) -> pa.Array:
    """Null for a value that cannot be sketched."""
    texts = [("" if value is None else sketch_of([" ", value]) or None) for value in values]
    return pa.array([text and text.encode(errors="replace") for text in texts], pa.large_string())


def _of_flat(column: pa.Array) -> pa.Array:
    column = column.dictionary_decode() if pa.types.is_dictionary(column.type) else column
    texts = column.cast(pa.large_string()).fill_null(_NOTHING)
    if not pa.types.is_floating(column.type):
        return texts
    # Arrow and Python go over to an exponent at different sizes.
    size = np.abs(column.to_numpy(zero_copy_only=False))
    odd = (size >= 1e9) | ((size < 1e-3) & (size > 0))
    if not odd.any():
        return texts
    written = [str(as_written(float(text))) for text in texts.filter(odd).to_pylist()]
    return pc.replace_with_mask(texts, pa.array(odd), pa.array(written, pa.large_string()))


def taken(column: pa.Array, indices: list[int]) -> pa.Array:
    if len(indices) == len(column):
        return column
    # Arrow cannot take from an array of views.
    return (column.cast(pa.large_string()) if pa.types.is_string_view(column.type) else column).take(indices)
