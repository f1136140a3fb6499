"""ZIP and tar archives, read in memory."""

import re
import tarfile
from zipfile import ZIP_BZIP2, ZIP_LZMA, ZipFile, ZipInfo

from unlearn_audit.stores.formats.entry import Entry
from unlearn_audit.stores.formats.heads import Head
from unlearn_audit.stores.formats.office import is_office, read_office
from unlearn_audit.stores.formats.text import to_text
from unlearn_audit.stores.formats.zip_gaps import read_gaps
from unlearn_audit.stores.places import CannotRead, Items, Where

_ZIP = re.compile(rb"PK(\x03\x04|\x05\x06)")
_TAR = re.compile(rb".{257}ustar(\x0000|  \0)", re.S)


def _zip_name(info: ZipInfo) -> str:
    """Many programs write UTF-8 names and leave out the flag that says so."""
    try:
        return info.filename if info.flag_bits & 0x800 else info.filename.encode("cp437").decode()
    except UnicodeError:
        return info.filename


def _read_zip_member(entry: Entry, archive: ZipFile, info: ZipInfo, where: Where) -> Items:
    if info.flag_bits & 1:
        raise CannotRead("it is encrypted")
    with archive.open(info) as stream:
        yield from entry.read_member(stream, info.filename, where)


def read_zip(entry: Entry) -> Items:
    stream = entry.random_access()
    with ZipFile(stream) as archive:
        if sum(info.file_size for info in archive.infolist()) > entry.allowance.size:
            raise CannotRead("it unpacks to more than the limit; unpack it into the folder")
        # zipfile unpacks the other methods without a bound, whatever size a member declares.
        if any(info.compress_type in (ZIP_BZIP2, ZIP_LZMA) for info in archive.infolist()):
            raise CannotRead("it is compressed in a way that cannot be opened safely; unpack it into the folder")
        yield from read_gaps(entry, archive, stream)
        if is_office(archive):
            yield from read_office(entry, archive, stream)
            return
        yield entry.where.at("comment").document(to_text(archive.comment))
        for number, info in enumerate(archive.infolist(), 1):
            where = entry.where.named("member", number, _zip_name(info))
            yield where.document(to_text(info.comment))
            yield from where.guard(_read_zip_member(entry, archive, info, where), "it is damaged")
            entry.allowance.spend()


def read_tar(entry: Entry) -> Items:
    with tarfile.open(fileobj=entry.stream, mode="r:") as archive:
        for number, info in enumerate(archive, 1):
            where = entry.where.named("member", number, info.name)
            yield where.document(info.linkname)
            if info.isfile() and (stream := archive.extractfile(info)):
                yield from where.guard(entry.read_member(stream, info.name, where), "it is damaged")
            entry.allowance.spend(members=0 if info.isfile() else 1)
        # tarfile takes a damaged header for the archive's end, and says nothing.
        entry.stream.seek(archive.offset)
        while block := entry.stream.read(2**20):
            if block.strip(b"\0"):
                raise CannotRead("it is damaged part-way")


def recognises(name: str, head: Head) -> bool:
    return bool(_ZIP.match(head) or _TAR.match(head))


def read(entry: Entry) -> Items:
    return read_zip(entry) if _ZIP.match(entry.head()) else read_tar(entry)
