"""An S3 bucket: every version of every object, with delete markers, metadata, tags and unfinished uploads."""

import re
from collections.abc import Iterator
from email.header import decode_header, make_header
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

from unlearn_audit.stores.parts import Part
from unlearn_audit.stores.picking import Picker
from unlearn_audit.stores.places import CannotRead, Items, Where
from unlearn_audit.stores.records import read_record
from unlearn_audit.stores.servers import failures
from unlearn_audit.stores.servers.base import ServerStore
from unlearn_audit.stores.servers.streams import by_ranges, read_stream, with_remedy

_DELETE = "aws s3api delete-object --bucket BUCKET --key KEY --version-id VERSION"
_ABORT = "aws s3api abort-multipart-upload --bucket BUCKET --key KEY --upload-id UPLOAD"
_PRINTABLE_ID = re.compile(r"[\w.+/=-]{1,80}", re.ASCII)
_HEADERS = ("ContentDisposition", "WebsiteRedirectLocation")
_LOGIN_REFUSED = "the server refused the credentials; check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or `profile`"
_RIGHTS = {
    "ListObjectsV2": "s3:ListBucket",
    "ListObjectVersions": "s3:ListBucketVersions",
    "ListMultipartUploads": "s3:ListBucketMultipartUploads",
    "GetObjectTagging": "s3:GetObjectTagging or s3:GetObjectVersionTagging",
}
_TO_READ = "s3:GetObject or s3:GetObjectVersion, or kms:Decrypt on its key"
_BY_CODE = {
    **dict.fromkeys(["InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken", "InvalidToken"], _LOGIN_REFUSED),
    **dict.fromkeys(
        ["NoSuchKey", "NoSuchVersion", "PreconditionFailed", "InvalidRange", "404", "412"],
        "it changed while it was being read; run again",
    ),
    "NoSuchBucket": "the server has no bucket of that name",
    "InvalidObjectState": "it is archived; restore it with `aws s3api restore-object`, and run again",
    "NotImplemented": "the server cannot list them",
}


class Bucket(NamedTuple):
    name: str
    folder: str
    """The key of one object, or what all keys start with up to a slash. It may be empty."""
    endpoint: str | None
    profile: str | None

    def relative(self, key: str) -> str | None:
        """None for `exports-old/a` in the folder `exports`."""
        if key == self.folder:
            return key.rpartition("/")[2]
        start = f"{self.folder}/" if self.folder else ""
        return key.removeprefix(start) if key.startswith(start) else None

    def client(self, **settings: Any) -> Any:
        import boto3
        from botocore.config import Config

        config = Config(connect_timeout=20, retries={"mode": "standard"}, **settings)
        return boto3.Session(profile_name=self.profile).client("s3", endpoint_url=self.endpoint, config=config)


def _code(error: Exception) -> str:
    return str((getattr(error, "response", None) or {}).get("Error", {}).get("Code", ""))


def _cause(error: Exception) -> str | None:
    from botocore import exceptions

    if _code(error) in ("AccessDenied", "403"):
        return f"the audit's credentials lack {_RIGHTS.get(getattr(error, 'operation_name', ''), _TO_READ)}"
    if isinstance(error, exceptions.NoCredentialsError | exceptions.PartialCredentialsError):
        return "there are no credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or name a `profile`"
    if isinstance(error, exceptions.SSLError):
        return failures.NO_TLS
    if isinstance(error, exceptions.ConnectionError | exceptions.HTTPClientError):
        return failures.UNREACHABLE
    return _BY_CODE.get(_code(error))


def _version_at(file: Where, listed: dict[str, Any], versioned: bool | None) -> tuple[Where, str]:
    """Its place, and what removes it where a plain delete would not."""
    version = listed.get("VersionId") or "null"
    shown = version if _PRINTABLE_ID.fullmatch(version) else "with an odd id"
    if "Size" not in listed:
        return file.at(f"delete marker {shown}", f"delete marker {version}"), _DELETE
    if not listed.get("IsLatest", True):
        return file.at(f"old version {shown}", f"old version {version}"), _DELETE
    if version != "null" or (versioned and "VersionId" in listed):
        return file.at(f"current version {shown}", f"current version {version}"), _DELETE
    return file, ""


class S3Store(ServerStore):
    may_be_vast = True
    cause = staticmethod(_cause)
    most_workers = None

    def __init__(self, name: str, bucket: Bucket, check: str | None, encoding: str | None) -> None:
        self.name, self.check, self._bucket, self._encoding = name, check, bucket, encoding

    @cached_property
    def _client(self) -> Any:
        return self._bucket.client()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_client"}

    def _listed(self, operation: str, *lists: str) -> Iterator[dict[str, Any]]:
        """In the order of their keys."""
        page: dict[str, Any] = {}
        pages = self._client.get_paginator(operation).paginate(Bucket=self._bucket.name, Prefix=self._bucket.folder)
        for page in pages:
            entries = [entry for name in lists for entry in page.get(name, [])]
            inside = [entry for entry in entries if self._bucket.relative(entry["Key"]) is not None]
            yield from sorted(inside, key=lambda entry: entry["Key"])
        if page.get("IsTruncated"):
            raise CannotRead("the server cut its listing short")

    def listing(self) -> Iterator[Part]:
        from botocore.exceptions import ClientError

        versioned = self._versioned()
        try:
            yield from self._objects(self._listed("list_object_versions", "Versions", "DeleteMarkers"), versioned)
        except ClientError as error:
            if _code(error) not in ("AccessDenied", "NotImplemented"):
                raise
            yield from self._objects(self._listed("list_objects_v2", "Contents"), versioned)
            if versioned is not False:
                yield Part.of(Where().at("old versions").unreadable(str(_cause(error))))
        yield self.part(Where().at("unfinished uploads"), self._read_uploads)

    def _versioned(self) -> bool | None:
        """Whether versioning was ever turned on. None if the server does not say."""
        from botocore.exceptions import ClientError

        try:
            return "Status" in self._client.get_bucket_versioning(Bucket=self._bucket.name)
        except ClientError:
            return None

    def _objects(self, listed: Iterator[dict[str, Any]], versioned: bool | None) -> Iterator[Part]:
        for number, (key, versions) in enumerate(groupby(listed, key=lambda entry: entry["Key"]), 1):
            file = Where().named("file", number, str(self._bucket.relative(key)))
            for entry in versions:
                where, remedy = _version_at(file, entry, versioned)
                yield Part.of(*with_remedy(iter([where.document()]), remedy))
                if "Size" in entry:
                    yield from self._version(entry, remedy, where)

    def _version(self, entry: dict[str, Any], remedy: str, where: Where) -> Iterator[Part]:
        address = {"Bucket": self._bucket.name, "Key": entry["Key"]}
        # A version's id pins its content. A plain object needs its ETag for that, and no right to read versions.
        if remedy:
            address["VersionId"] = entry["VersionId"]
        else:
            address["IfMatch"] = entry["ETag"]
        # Tags change with no trace in the listing, so only the content has a stamp.
        yield self.part(where.at("metadata"), self._read_metadata, address, remedy)
        if size := entry["Size"]:
            endpoint = self._client.meta.endpoint_url
            stamp = repr((endpoint, address, entry["ETag"], entry["LastModified"].isoformat(), self._encoding))
            yield self.file_part(where, self._read_object, address, size, remedy, size=size, version=stamp)

    def _read_object(
        self, address: dict[str, str], size: int, remedy: str, where: Where, picker: Picker | None
    ) -> Items:
        def fetch(start: int, end: int) -> bytes:
            with self._client.get_object(**address, Range=f"bytes={start}-{end - 1}")["Body"] as body:
                return bytes(body.read(end - start + 1))

        items = read_stream(by_ranges(fetch, size), size, address["Key"], where, self._encoding, picker)
        yield from with_remedy(items, remedy)

    def _read_metadata(self, address: dict[str, str], remedy: str, where: Where) -> Items:
        from botocore.exceptions import ClientError

        address = {name: value for name, value in address.items() if name != "IfMatch"}
        head = self._client.head_object(**address)
        # S3 sends what is not ASCII as a mail's header would.
        values = {name: str(make_header(decode_header(value))) for name, value in head["Metadata"].items()}
        values |= {name: head[name] for name in _HEADERS if name in head}
        yield from with_remedy(read_record(values, where), remedy)
        if head.get("MissingMeta"):
            yield where.unreadable("the server cannot send some of it")
        try:
            tags = self._client.get_object_tagging(**address)["TagSet"]
        except ClientError as error:
            if _code(error) != "NotImplemented":  # Such a server has no tags.
                raise
        else:
            yield from with_remedy(read_record({tag["Key"]: tag["Value"] for tag in tags}, where.at("tags")), remedy)

    def _read_uploads(self, uploads: Where) -> Items:
        for number, upload in enumerate(self._listed("list_multipart_uploads", "Uploads"), 1):
            where = uploads.named("file", number, str(self._bucket.relative(upload["Key"])))
            yield from with_remedy(iter([where.document()]), _ABORT)
            yield where.unreadable(f"its parts are kept and cannot be read; finish it, or run `{_ABORT}`")
