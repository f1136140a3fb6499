"""MATLAB and IDL workspaces, through SciPy. Their arrays of numbers are judged as NumPy's are."""

import io
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.formats.heads import Head, has_suffix
from unlearn_audit.stores.formats.text import read_raw
from unlearn_audit.stores.libraries import require
from unlearn_audit.stores.number_lists import NumberLists
from unlearn_audit.stores.places import CannotRead, Items, as_residue
from unlearn_audit.stores.records import Pairs, read_record

_IDL = b"SR\0\4"
_IDL_END = b"\0\0\0\6"
_FEW = 7
"""So many numbers are fields of a record, and too few to be text in a tokenizer's code."""


def _plain(value: Any) -> Any:
    """An array of numbers becomes a blob in NumPy's format."""
    if isinstance(value, Mapping):
        return Pairs((key, _plain(member)) for key, member in value.items())
    if hasattr(value, "nnz"):
        return _plain(value.data)
    if isinstance(value, bytes):
        return value.decode("latin-1")
    if not isinstance(value, np.ndarray):
        return value
    array = np.asarray(value).ravel()
    if array.dtype.names:
        return [Pairs((name, _plain(row[name])) for name in array.dtype.names) for row in array]
    if array.dtype.kind in "OUS":
        return [_plain(member) for member in array.tolist()]
    if array.size <= _FEW:
        return NumberLists().searchable(array.tolist())
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def _load(entry: Entry) -> Any:
    from scipy.io import loadmat, readsav

    data = entry.whole()
    if not data.startswith(_IDL):
        return loadmat(io.BytesIO(data))
    if not entry.path:
        raise CannotRead("it is an IDL file inside another; unpack it into the folder")
    if _IDL_END not in data[-20:]:
        raise CannotRead("it is damaged, or data follows its end")
    return readsav(str(entry.path), python_dict=True)


def recognises(name: str, head: Head) -> bool:
    return not head.is_text and (head.startswith((b"MATLAB 5.0 MAT-file", _IDL)) or has_suffix(name, ".mat"))


def read(entry: Entry) -> Items:
    require("scipy")
    with warnings.catch_warnings(record=True, action="always") as complaints:
        variables = _plain(_load(entry))
    yield from read_record(variables, entry.where, entry.read_blob, whole=False)
    # SciPy warns of what it skips, in words that may quote the file.
    if any(issubclass(complaint.category, UserWarning) or complaint.category is Warning for complaint in complaints):
        raise CannotRead("a variable in it could not be read")
    entry.stream.seek(0)
    yield from as_residue(read_raw(entry))
