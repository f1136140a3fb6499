"""base64 and quoted-printable, decoded to their end. The standard library drops text from both, and says nothing."""

import base64
import quopri
import re


def from_padded_base64(text: str) -> bytes:
    """`b64decode` stops at the first padding. What follows it must be more base64, or this raises ValueError."""
    first, *later = re.split("=+", text)
    rest = ("".join(piece.split()) for piece in later)
    decoded = (base64.b64decode(piece + "=" * (-len(piece) % 4), validate=True) for piece in rest)
    return base64.b64decode(first + "==") + b"".join(decoded)


def from_quoted_printable(data: bytes) -> bytes:
    """After `=` and a bare carriage return, `quopri` skips all up to the next line feed."""
    return quopri.decodestring(re.sub(rb"=\r(?!\n)", b"=\r\n", data))
