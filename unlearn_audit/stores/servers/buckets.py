"""A `files` store whose `source` is in a cloud, such as s3://bucket/prefix."""

import os
import re
from importlib.util import find_spec
from typing import Self
from urllib.parse import urlsplit

from pydantic import field_validator, model_validator

from unlearn_audit.errors import InputError
from unlearn_audit.schema.base import Text
from unlearn_audit.schema.stores import FilesStoreSpec
from unlearn_audit.stores.base import Store
from unlearn_audit.stores.servers.base import require_extra
from unlearn_audit.stores.servers.clouds import CloudStore
from unlearn_audit.stores.servers.s3 import Bucket, S3Store

_S3 = ("s3", "s3a")
_PACKAGES = {"gs": "gcsfs", "gcs": "gcsfs", "az": "adlfs", "abfs": "adlfs", "abfss": "adlfs"}


class FilesOrBucketSpec(FilesStoreSpec):
    endpoint: Text | None = None
    """The URL of an S3 server, where AWS_ENDPOINT_URL does not give it."""
    profile: Text | None = None
    """The AWS profile with the credentials, where the environment's are not the right ones."""

    @field_validator("endpoint")
    @classmethod
    def _plain_url(cls, endpoint: str | None) -> str | None:
        if endpoint and (not endpoint.startswith(("https://", "http://")) or "@" in endpoint):
            raise ValueError("give a URL such as https://s3.example.org, with no credentials in it")
        return endpoint

    @model_validator(mode="after")
    def _known_cloud(self) -> Self:
        if self._scheme not in ("", *_S3, *_PACKAGES):
            raise ValueError("`source` is a path, or a bucket that starts with s3://, gs:// or az://")
        if self._scheme in _S3 and (not self._bucket.name or {":", "@"} & set(self._bucket.name)):
            raise ValueError("write `source` as s3://bucket/prefix, with no credentials in it")
        if self._scheme not in _S3 and (self.endpoint or self.profile):
            raise ValueError("`endpoint` and `profile` go with a `source` that starts with s3://")
        return self

    @property
    def _scheme(self) -> str:
        return self.source.partition("://")[0] if isinstance(self.source, str) else ""

    @property
    def _bucket(self) -> Bucket:
        name, _, folder = str(self.source).partition("://")[2].partition("/")
        return Bucket(name, folder.removesuffix("/"), self.endpoint, self.profile)

    @property
    def hosts(self) -> tuple[str, ...]:
        if self._scheme in _S3:
            return (urlsplit(self._s3_endpoint()).hostname or "",)
        if _PACKAGES.get(self._scheme) == "adlfs":
            in_url = self._bucket.name.partition("@")[2].partition(".")[0]
            return (f"{in_url or os.environ.get('AZURE_STORAGE_ACCOUNT_NAME', '*')}.blob.core.windows.net",)
        return ("storage.googleapis.com",) if self._scheme else ()

    def _s3_endpoint(self) -> str:
        """A client that signs nothing looks for no credentials, and so contacts nobody."""
        require_extra("boto3", "A store in S3", "s3")
        from botocore import UNSIGNED
        from botocore.exceptions import BotoCoreError

        try:
            return str(self._bucket.client(signature_version=UNSIGNED).meta.endpoint_url)
        except (BotoCoreError, ValueError) as error:
            problem = f"The settings for S3 cannot be used ({type(error).__name__})."
            fix = "Check its `profile` and `endpoint`, the AWS_* variables and AWS's configuration files."
            raise InputError(problem, fix=fix, place=f"store {self.name}") from None

    def open_bucket(self) -> Store:
        if self._scheme in _S3:
            bucket, endpoint = self._bucket, self._s3_endpoint()
            # A worker on another machine may lack AWS_ENDPOINT_URL. AWS's own address follows the bucket's region.
            if not re.search(r"\.amazonaws\.com(\.cn)?$", endpoint):
                bucket = bucket._replace(endpoint=endpoint)
            return S3Store(self.name, bucket, self.check, self.encoding)
        package = _PACKAGES[self._scheme]
        if not find_spec(package):
            problem = f"A store at {self._scheme}:// needs the package {package}, which is not installed."
            raise InputError(problem, fix=f"Run: pip install {package}", place=f"store {self.name}")
        return CloudStore(self.name, str(self.source), self.check, self.encoding)
