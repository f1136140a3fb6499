import gzip
import io
import json
import pickle
import random
import uuid
import zipfile
from email.header import Header

import pytest
from pydantic import ValidationError

from tests.stores.people import EMAIL, FORGET, KEPT_NAME, NAME, RETAIN, found, places, search, spec
from tests.stores.servers.running import PASSWORD, dead_port, free_ports, is_free, printed, program, reasons, running
from unlearn_audit.errors import InputError
from unlearn_audit.stores import open_store, search_store
from unlearn_audit.stores.servers import failures, streams
from unlearn_audit.stores.servers.clouds import CloudStore
from unlearn_audit.stores.servers.s3 import Bucket

pytestmark = pytest.mark.stores
USERS = {"owner": ["Admin"], "audit": ["Read", "List"], "lister": ["List"]}


def owner(endpoint):
    import boto3
    from botocore.config import Config

    config = Config(retries={"total_max_attempts": 1})
    return boto3.Session("owner", PASSWORD).client("s3", "us-east-1", endpoint_url=endpoint, config=config)


@pytest.fixture(scope="module", autouse=True)
def nothing_from_this_machine(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in ("AWS_PROFILE", "AWS_SESSION_TOKEN", "AWS_ENDPOINT_URL_S3"):
            patch.delenv(name, raising=False)
        for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"):
            patch.setenv(name, str(tmp_path_factory.getbasetemp() / "none"))
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("AWS_ACCESS_KEY_ID", "audit")
        patch.setenv("AWS_SECRET_ACCESS_KEY", PASSWORD)
        patch.setenv("AWS_MAX_ATTEMPTS", "1")
        yield patch


@pytest.fixture(scope="module", autouse=True)
def endpoint(tmp_path_factory, nothing_from_this_machine):
    identities = [
        {"name": name, "credentials": [{"accessKey": name, "secretKey": PASSWORD}], "actions": actions}
        for name, actions in USERS.items()
    ]
    users = tmp_path_factory.mktemp("seaweedfs") / "users.json"
    users.write_text(json.dumps({"identities": identities}))
    flags = [f"-{part}.port" for part in ("s3", "master", "volume", "filer")]
    # Each part also listens 10,000 higher, and the others look for it there whatever they are told.
    ports = [port - 10_000 for port in free_ports(20) if is_free(port - 10_000)][: len(flags)]
    command = [program("weed"), "server", "-dir={folder}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3"]
    command += [f"-s3.config={users}", "-s3.port.iceberg=0", "-master.telemetry=false", "-master.peers=none"]
    command += ["-volume.max=500", "-master.volumeSizeLimitMB=1000", "-volume.minFreeSpace=0"]
    command += ["-filer.localSocket={folder}/filer", "-s3.localSocket={folder}/s3"]
    command += [f"{flag}={port}" for flag, port in zip(flags, ports, strict=True)]
    url = f"http://127.0.0.1:{ports[0]}"
    nothing_from_this_machine.setenv("AWS_ENDPOINT_URL", url)
    client = owner(url)
    with running(command, client.list_buckets, WEED_MASTER_VOLUME_GROWTH_COPY_1="1"):
        yield url


class Shop:
    """A new bucket that holds the control."""

    def __init__(self, endpoint):
        self.client, self.name = owner(endpoint), f"shop-{uuid.uuid4().hex}"
        self.call("create_bucket")
        self.put("exports/customers.txt", KEPT_NAME)

    def call(self, operation, **arguments):
        return getattr(self.client, operation)(Bucket=self.name, **arguments)

    def put(self, key, body, **more):
        return self.call("put_object", Key=key, Body=body, **more).get("VersionId")

    def keep_versions(self):
        self.call("put_bucket_versioning", VersioningConfiguration={"Status": "Enabled"})
        self.put("exports/customers.txt", KEPT_NAME)

    def search(self, folder="exports", **keys):
        return search("files", source=f"s3://{self.name}/{folder}", **keys)


@pytest.fixture
def shop(endpoint):
    return Shop(endpoint)


def refusing(monkeypatch, **codes):
    """Answers these operations with AWS's error codes, for what SeaweedFS cannot be made to refuse."""
    from botocore.awsrequest import AWSResponse

    def answer(model, **_):
        if model.name in codes:
            return AWSResponse("", 403, {}, None), {"Error": {"Code": codes[model.name], "Message": EMAIL}}
        return None

    hooked(monkeypatch, "before-call.s3", answer)


def hooked(monkeypatch, event, handler):
    real = Bucket.client

    def client(self, **settings):
        made = real(self, **settings)
        made.meta.events.register(event, handler)
        return made

    monkeypatch.setattr(Bucket, "client", client)


def test_objects_go_through_the_readers_of_files(shop, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK", 100_000)
    shop.put("exports-old/notes.txt", EMAIL)
    shop.put("exports/empty.txt", "")
    clean = shop.search()
    assert (clean.matches, clean.unreadable, clean.control_found) == ((), (), True)
    draw, archive = random.Random(0), io.BytesIO()
    lines = [f"{draw.randbytes(20).hex()}@example.com" for _ in range(8000)]
    lines[draw.randrange(4000, 8000)] = EMAIL
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as opened:
        opened.writestr("orders.txt", "\n".join(lines))
    shop.put("exports/backup.zip", archive.getvalue())
    shop.put("exports/log.txt.gz", gzip.compress("\n".join(lines).encode()))
    shop.put(f"exports/{NAME} + 100%?.txt", "hello")
    result = shop.search()
    assert result.unreadable == ()
    assert {place.split(",")[0] for place in places(result)} == {
        "file backup.zip",
        "file log.txt.gz",
        "file 1 (name withheld)",
    }
    assert places(shop.search("exports-old/notes.txt"))[0].startswith("file notes.txt")


def test_old_versions_and_delete_markers_hold_her_until_each_is_removed(shop, monkeypatch):
    hooked(monkeypatch, "provide-client-params.s3.ListObjectVersions", lambda params, **_: params.update(MaxKeys=2))
    shop.keep_versions()
    old = shop.put("exports/orders.txt", EMAIL)
    for number in range(4):
        shop.put("exports/orders.txt", f"order {number}")
    marked = shop.put(f"exports/{NAME}.txt", "hello")
    marker = shop.call("delete_object", Key=f"exports/{NAME}.txt")["VersionId"]
    shop.call("delete_object", Key=f"exports/{NAME}.txt", VersionId=marked)
    result = shop.search()
    assert [", ".join(place.split(", ")[:2]) for place in places(result)] == [
        f"file 1 (name withheld), delete marker {marker}",
        f"file orders.txt, old version {old}",
    ]
    assert all("delete-object" in document.remedy for document in result.matches)
    shop.call("delete_object", Key="exports/orders.txt", VersionId=old)
    shop.call("delete_object", Key=f"exports/{NAME}.txt", VersionId=marker)
    clean = shop.search()
    assert (clean.matches, clean.unreadable, clean.control_found) == ((), (), True)


def test_metadata_tags_and_unfinished_uploads(shop):
    shop.put("exports/a.txt", "a", Metadata={"owner": Header(NAME, "utf-8").encode()})
    shop.put("exports/b.txt", "b", Tagging=f"to={EMAIL}")
    upload = shop.call("create_multipart_upload", Key="exports/dump.csv")["UploadId"]
    shop.call("upload_part", Key="exports/dump.csv", UploadId=upload, PartNumber=1, Body=EMAIL)
    result = shop.search()
    assert [document.locator for document in result.matches] == ["file a.txt, metadata", "file b.txt, metadata, tags"]
    [(place, reason)] = reasons(result)
    assert place == "unfinished uploads, file dump.csv"
    assert "abort-multipart-upload" in reason
    shop.call("abort_multipart_upload", Key="exports/dump.csv", UploadId=upload)
    assert shop.search().unreadable == ()


def test_parts_run_elsewhere_and_only_unchanged_content_keeps_its_stamp(shop):
    def stamped():
        return [part for part in open_store(spec("files", source=f"s3://{shop.name}")).parts() if part.version]

    [before] = stamped()
    assert [part.version for part in stamped()] == [before.version]
    assert KEPT_NAME in next(pickle.loads(pickle.dumps(before.read))(None)).text
    shop.put("exports/customers.txt", KEPT_NAME.upper())
    assert stamped()[0].version != before.version
    assert "changed while" in list(before.read(None))[-1].reason


@pytest.mark.parametrize(
    ("codes", "place", "words"),
    [
        ({"ListObjectVersions": "AccessDenied"}, "old versions", "s3:ListBucketVersions"),
        ({"ListObjectVersions": "NotImplemented"}, "old versions", "cannot list"),
        ({"ListMultipartUploads": "AccessDenied"}, "unfinished uploads", "s3:ListBucketMultipartUploads"),
        ({"GetObjectTagging": "AccessDenied"}, "file customers.txt", "s3:GetObjectTagging"),
        ({"GetObject": "InvalidObjectState"}, "file customers.txt", "archived"),
    ],
)
def test_what_the_server_withholds_is_unreadable(shop, monkeypatch, codes, place, words):
    shop.keep_versions()
    refusing(monkeypatch, **codes)
    [(where, reason), *_] = reasons(shop.search())
    assert where.startswith(place)
    assert words in reason


def test_a_bucket_that_never_kept_versions_needs_no_listing_of_them(shop, monkeypatch):
    refusing(monkeypatch, ListObjectVersions="NotImplemented")
    result = shop.search()
    assert (result.unreadable, result.control_found) == ((), True)


def test_each_failure_to_connect_is_named(shop, monkeypatch):
    assert "no bucket of that name" in printed(search("files", source="s3://typo"))
    with dead_port() as port:
        assert reasons(shop.search(endpoint=f"http://127.0.0.1:{port}")) == [("the whole store", failures.UNREACHABLE)]
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "lister")
    assert "lack s3:GetObject " in printed(shop.search())
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "another-password")
    assert "refused the credentials" in printed(shop.search())
    with pytest.raises(InputError, match="ProfileNotFound"):
        shop.search(profile="typo")


def test_the_host_is_known_beforehand_and_a_wrong_address_is_refused():
    assert spec("files", source="s3://shop/exports").hosts == ("127.0.0.1",)
    assert spec("files", source="s3://shop", endpoint="http://localhost:9").hosts == ("localhost",)
    for source in ("ftp://shop", "s3://", "s3://key:secret@shop"):
        with pytest.raises(ValidationError, match="s3://"):
            spec("files", source=source)


def test_another_cloud_is_searched_and_never_cleared_in_silence(monkeypatch):
    from fsspec.implementations.memory import MemoryFileSystem

    monkeypatch.setattr(MemoryFileSystem, "store", {})
    MemoryFileSystem().pipe({"/shop/old/orders.txt.gz": gzip.compress(EMAIL.encode()), "/shop/a": KEPT_NAME.encode()})
    result = search_store(CloudStore("store", "memory://shop", None, None), FORGET, RETAIN)
    assert (found(result), result.control_found) == ({"email"}, True)
    assert [item.place for item in result.unreadable] == ["old versions"]
