"""ONNX models and saved tensors. Floats are cleared by type, integers are read as NumPy's, and all text is searched."""

import io
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.formats.heads import Head, has_suffix
from unlearn_audit.stores.formats.text import read_prose
from unlearn_audit.stores.formats.weights import QUANTISED, WEIGHTS
from unlearn_audit.stores.libraries import require
from unlearn_audit.stores.places import CannotRead, Items
from unlearn_audit.stores.token_ids import SHORTEST_TEXT

# The version of the format comes first.
_START = re.compile(rb"\x08[\x01-\x20][\x12\x1a\x22\x28\x32\x3a\x42]")
# Its dimensions, its type, and then its strings, or perhaps a name and its bytes.
_TENSOR = re.compile(rb"(\x08[\x80-\xff]*[\0-\x7f])*\x10(\x08\x32|[\x01-\x0d](\x42[\0-\x7f][ -~]*)?\x4a)")
_NUMBERS = {"raw_data", "float_data", "double_data", "int32_data", "int64_data", "uint64_data"}


def recognises(name: str, head: Head) -> bool:
    return bool((has_suffix(name, ".onnx") and _START.match(head)) or (has_suffix(name, ".pb") and _TENSOR.match(head)))


def _values(message: Any) -> Iterator[tuple[str, Any]]:
    """Every string and blob with its field's name, and every tensor that is not weights."""
    from google.protobuf.message import Message
    from google.protobuf.unknown_fields import UnknownFieldSet

    if len(UnknownFieldSet(message)):
        raise CannotRead("it has fields that this release of the `onnx` library does not know")
    is_tensor = message.DESCRIPTOR.name == "TensorProto"
    if is_tensor:
        yield from _integers(message)
    for field, value in message.ListFields():
        if is_tensor and field.name in _NUMBERS:
            continue
        if field.type in (field.TYPE_MESSAGE, field.TYPE_STRING, field.TYPE_BYTES):
            for member in [value] if isinstance(value, Message | str | bytes) else value:
                yield from _values(member) if isinstance(member, Message) else [(field.name, member)]
        elif field.name == "ints":
            yield field.name, " ".join(map(str, value))


def _integers(tensor: Any) -> Iterator[tuple[str, Any]]:
    """A few are a shape or an index. Data that lies in another file is read there."""
    from onnx import TensorProto, numpy_helper

    whole = re.fullmatch(r"U?INT(8|16|32|64)", TensorProto.DataType.Name(tensor.data_type))
    if not whole or tensor.data_location == TensorProto.EXTERNAL or QUANTISED.search(tensor.name):
        return
    array = numpy_helper.to_array(tensor)
    if array.size < SHORTEST_TEXT:
        yield "value", " ".join(map(str, array.ravel()))
    else:
        np.save(saved := io.BytesIO(), array)
        yield "value", saved.getvalue()


def read(entry: Entry) -> Items:
    require("onnx")
    from onnx import ModelProto, TensorProto, numpy_helper

    if entry.suffix == ".pb":  # Any protocol buffer has this ending, so its bytes have to fill its dimensions.
        tensor = TensorProto.FromString(entry.whole())
        np.save(saved := io.BytesIO(), numpy_helper.to_array(tensor))
        yield from entry.read_blob(saved.getvalue(), entry.where)
        yield from read_prose((f"{name}: {value}\n" for name, value in _values(tensor) if name != "value"), entry.where)
        return
    lines: dict[str, None] = {}
    for number, (name, value) in enumerate(_values(ModelProto.FromString(entry.whole())), 1):
        text = value if isinstance(value, str) else value.decode(errors="surrogateescape")
        if isinstance(value, str) or text.isprintable():
            lines[f"{name}: {text}\n"] = None  # The label keeps two words of a vocabulary from reading as one name.
        else:
            yield from entry.read_blob(value, entry.where.at(f"part {number}"))
    yield from read_prose(lines, entry.where)
    yield WEIGHTS
