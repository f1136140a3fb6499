"""Email and mbox files: a document a message, and each attachment read as a file."""

import re
from collections.abc import Iterator
from copy import copy
from email import message_from_bytes
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message

from unlearn_audit.stores.formats.entry import MAX_WHOLE, Entry
from unlearn_audit.stores.formats.heads import Head, Rank, has_suffix, is_text
from unlearn_audit.stores.formats.markup import markup_text
from unlearn_audit.stores.formats.text import read_running, read_text, to_text
from unlearn_audit.stores.places import CannotRead, Items, Where, as_residue
from unlearn_audit.stores.transfer_encodings import from_padded_base64, from_quoted_printable

RANK = Rank.GUESS

_MBOX = re.compile(rb"From \S+ [^\n]*\n[!-9;-~]+:")
_HEADERS = re.compile(
    rb"(?=[!-9;-~]+:)(?:[^\r\n]+\r?\n){0,200}?(mime-version|message-id|content-transfer-encoding):", re.I
)
_ENVELOPE = re.compile(rb"From \S+ .{0,40}\d\d:\d\d")
_BASE64_LINE = re.compile(r"\s*[A-Za-z0-9+/]*=*\s*")
_ENCRYPTED = {"multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime"}


def _decoded(data: bytes | str, charset: str | None) -> str:
    try:
        return data if isinstance(data, str) else data.decode(charset or "utf-8")
    except (LookupError, UnicodeError):  # Mail often names the wrong character set.
        return to_text(data)  # type: ignore[arg-type]


def _header(value: str) -> str:
    if isinstance(value, str):
        value = re.sub(r"\r?\n(?=[ \t])", "", value)
    try:
        return "".join(_decoded(*piece) for piece in decode_header(value))
    except HeaderParseError:
        return str(value)


def _read_message(data: bytes, entry: Entry, where: Where) -> Items:
    text: list[str] = []
    attachments: list[Message] = []
    for part in message_from_bytes(data).walk():
        text += [f"{key}: {_header(value)}\n" for key, value in part.items()]
        text += [f"{aside}\n" for aside in (part.preamble, part.epilogue) if aside]
        if part.get_content_type() in _ENCRYPTED:
            yield where.unreadable("it is encrypted")
        if part.is_multipart():
            continue
        text += [f"{line}\n" for line in _lines_beside_base64(part)]
        is_body = part.get_content_type() in ("text/plain", "text/html") and not part.get_filename()
        if not is_body or not (part.get_content_charset() or is_text(_payload(part))):
            attachments.append(part)
            continue
        body = _body(part)
        if "-----BEGIN PGP MESSAGE-----" in body:
            yield where.unreadable("it is encrypted")
        text += ["\n", *(markup_text([body]) if part.get_content_subtype() == "html" else [body]), "\n"]
    yield from read_running(["".join(text)], entry, where)
    for number, part in enumerate(attachments, 1):
        name = _header(part.get_filename() or "attachment")
        inside = where.named("attachment", number, name)
        yield inside.document()
        yield from entry.read_part(_payload(part), inside, name)


def _body(part: Message) -> str:
    body = _decoded(_payload(part), part.get_content_charset())
    # Such a message may be folded inside a word, and marks the fold with a space that is not part of it.
    is_flowed = str(part.get_param("delsp")).lower() == "yes"
    return re.sub(r" \r?\n", "", body) if is_flowed else body


def _encoding(part: Message) -> str:
    return str(part.get("content-transfer-encoding", "")).strip().lower()


def _as_written(part: Message) -> bytes:
    """`get_payload` has no other way to give the bytes that it has not decoded."""
    bare = copy(part)
    del bare["content-transfer-encoding"]
    written = bare.get_payload(decode=True)
    return written if isinstance(written, bytes) else b""


def _lines_beside_base64(part: Message) -> list[str]:
    """Such as a footer that a mailing list has added in plain text. After the padding, even one word may be that."""
    written = _decoded(_as_written(part), None) if _encoding(part) == "base64" else ""
    lines = written.splitlines()
    end = next((number for number, line in enumerate(lines, 1) if "=" in line), len(lines))
    return [line for line in lines[:end] if not _BASE64_LINE.fullmatch(line)] + lines[end:]


def _payload(part: Message) -> bytes:
    if _encoding(part) == "quoted-printable":
        return from_quoted_printable(_as_written(part))
    if _encoding(part) == "base64":
        return _from_base64(_as_written(part).decode("ascii", "ignore"))
    payload = part.get_payload(decode=True)
    return payload if isinstance(payload, bytes) else b""


def _from_base64(written: str) -> bytes:
    """Up to the first padding a stray sign is skipped. After it, only whole lines of base64 count."""
    first, padding, rest = written.partition("=")
    more = (line for line in rest.splitlines() if _BASE64_LINE.fullmatch(line) and len(line.strip()) % 4 == 0)
    try:
        return from_padded_base64(first + padding + "".join(more))
    except ValueError:
        raise CannotRead("a part of it is cut short") from None


def read_email(entry: Entry) -> Items:
    return _read_message(entry.whole(), entry, entry.where)


def read_what_looks_like_email(entry: Entry) -> Items:
    """It may be a note with a message pasted at its top, and a mail parser would garble what follows."""
    yield from read_email(entry)
    entry.stream.seek(0)
    yield from as_residue(read_text(entry))


def _messages(entry: Entry) -> Iterator[bytes]:
    """The standard library's mbox class wants a path, and opens it for writing."""
    message = bytearray()
    while line := entry.stream.readline(2**20):
        if message and line.startswith(b"From ") and (message.endswith(b"\n\n") or _ENVELOPE.match(line)):
            yield bytes(message)
            message.clear()
        message += line
        if len(message) > MAX_WHOLE:
            raise CannotRead(f"a message is over the limit of {MAX_WHOLE // 2**20} MiB")
    yield bytes(message)


def read_mbox(entry: Entry) -> Items:
    for number, message in enumerate(_messages(entry), 1):
        where = entry.where.at(f"message {number}")
        # The "From " line holds the sender's address, and is read as one more header.
        yield from where.guard(_read_message(b"Envelope: " + message, entry, where), "it is damaged")


def recognises(name: str, head: Head) -> bool:
    return bool(_MBOX.match(head) or _HEADERS.match(head)) or (has_suffix(name, ".eml") and head.is_text)


def read(entry: Entry) -> Items:
    if _MBOX.match(entry.head()):
        return read_mbox(entry)
    return read_email(entry) if entry.suffix == ".eml" else read_what_looks_like_email(entry)
