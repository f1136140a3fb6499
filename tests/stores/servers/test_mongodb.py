import gzip
import pickle
import random
from contextlib import contextmanager
from datetime import datetime

import pytest

from tests.stores.people import EMAIL, KEPT_NAME, NAME, fields, found, places, spec
from tests.stores.servers.running import (
    PASSWORD,
    dead_port,
    free_ports,
    printed,
    program,
    reasons,
    running,
    search_at,
    wait_for,
)
from unlearn_audit.errors import InputError
from unlearn_audit.stores.servers import failures, streams

pytestmark = pytest.mark.stores


def connect(port, **login):
    from pymongo import MongoClient

    return MongoClient("127.0.0.1", port, directConnection=True, serverSelectionTimeoutMS=500, **login)


@contextmanager
def mongod(*options):
    [port] = free_ports(1)
    command = [program("mongod"), "--dbpath={folder}", "--bind_ip=127.0.0.1", f"--port={port}", "--nounixsocket"]
    with connect(port) as client, running([*command, *options], lambda: client.admin.command("ping")):
        yield port, client


def search_on(port, login=f"audit:{PASSWORD}@", options="", **keys):
    return search_at("mongodb", f"mongodb://{login}127.0.0.1:{port}/{options}", **keys)


@pytest.fixture(scope="module")
def port():
    with mongod("--auth") as (port, first):
        first.admin.command("createUser", "owner", pwd=PASSWORD, roles=["root"])
        with connect(port, username="owner", password=PASSWORD) as client:
            client.admin.command("createUser", "audit", pwd=PASSWORD, roles=[])
            only = {"resource": {"db": "shop", "collection": "customers"}, "actions": ["find"]}
            client.admin.command("createRole", "customers", privileges=[only], roles=[])
        yield port


@pytest.fixture
def client(port):
    with connect(port, username="owner", password=PASSWORD) as client:
        client.admin.command("updateUser", "audit", roles=["readAnyDatabase"])
        client.shop.customers.insert_many({"_id": number, "name": KEPT_NAME} for number in range(1500))
        yield client
        client.drop_database("shop")
        client.drop_database("archive")


def test_every_database_and_kind_of_collection_is_read(port, client):
    client.shop.create_collection("metrics", timeseries={"timeField": "at"})
    client.shop.create_collection("view", viewOn="customers", pipeline=[])
    clean = search_on(port)
    assert (clean.matches, clean.unreadable, clean.control_found, clean.records) == ((), (), True, 1501)
    client.shop.customers.insert_one({"_id": 1500, "contact": {"first": "Zofia", "age": 40, "last": "Müller"}})
    client.shop.metrics.insert_one({"at": datetime(2025, 1, 1), "by": EMAIL})
    client.shop.create_collection("report", viewOn="customers", pipeline=[{"$match": {"email": EMAIL}}])
    client.archive.create_collection(NAME)
    client.archive["docs.chunks"].insert_one({"n": 1, "data": EMAIL})
    result = search_on(port)
    assert result.unreadable == ()
    assert places(result) == [
        "database archive, collection 1 (name withheld)",
        "database archive, collection 2 (name withheld), record 1",
        "database shop, collection customers, record 1501",
        "database shop, collection metrics, record 1",
        "database shop, collection report",
    ]
    assert result.matches[2].locator == "database shop, collection customers, id 1500"


def test_bson_types(port, client):
    from bson import Binary, Code, DatetimeMS, DBRef, Decimal128, Regex
    from bson.binary import BinaryVectorDtype

    harmless = [
        DatetimeMS(2**62),
        Decimal128("1.5"),
        Binary(bytes(range(16)), 4),
        [0.004417] * 16,
        Binary.from_vector([0.004417] * 16, BinaryVectorDtype.FLOAT32),
    ]
    client.shop.notes.insert_one({"values": harmless})
    clean = search_on(port)
    assert (clean.matches, clean.unreadable, clean.cleared) == ((), (), {"array of floats": 2})
    holders = [
        gzip.compress(EMAIL.encode()),
        Binary(pickle.dumps({"to": EMAIL}), 128),
        Code("send(to)", {"to": EMAIL}),
        DBRef("customers", EMAIL),
        Regex(EMAIL.replace(".", r"\.")),
        {EMAIL: []},
    ]
    client.shop.orders.insert_many({"value": value} for value in holders)
    client.shop.people.insert_one({"name": NAME, "born": datetime(1984, 3, 14)})
    client.shop.payments.insert_one({"card": Binary(b"\x01" + bytes(80), 6)})
    result = search_on(port)
    assert list(map(fields, result.matches)) == [{"email"}] * len(holders) + [{"name", "born"}]
    assert reasons(result) == [("database shop, collection payments, record 1", "a field in it is encrypted")]


def test_a_gridfs_file_is_read_whole_even_without_its_entry(port, client, monkeypatch):
    from gridfs import GridFSBucket

    monkeypatch.setattr(streams, "BLOCK", 100_000)
    draw = random.Random(0)
    lines = [f"{draw.randbytes(20).hex()}@example.com" for _ in range(8000)]
    bucket = GridFSBucket(client.shop, "uploads", chunk_size_bytes=30_000)
    bucket.upload_from_stream("log.txt.gz", gzip.compress("\n".join(lines).encode()))
    clean = search_on(port)
    assert (clean.matches, clean.unreadable) == ((), ())
    lines[draw.randrange(4000, 8000)] = EMAIL
    hers = bucket.upload_from_stream("export.txt.gz", gzip.compress("\n".join(lines).encode()))
    assert "file export.txt.gz" in places(search_on(port))[0]
    client.shop.uploads.files.delete_one({"_id": hers})
    assert found(search_on(port)) == {"email"}
    client.shop.uploads.chunks.delete_one({"files_id": hers, "n": 1})
    assert "chunks are missing" in printed(search_on(port))


def test_a_user_who_may_list_only_some_is_not_enough(port, client):
    client.archive.orders.insert_one({"to": EMAIL})
    client.admin.command("updateUser", "audit", roles=[{"role": "read", "db": "shop"}])
    result = search_on(port)
    assert (result.matches, result.control_found) == ((), True)
    assert "only some databases" in printed(result)
    assert search_on(port, databases=["shop"]).unreadable == ()
    assert [item.place for item in search_on(port, databases=["shop", "archive"]).unreadable] == ["database archive"]

    client.shop.orders.insert_one({"to": EMAIL})
    client.admin.command("updateUser", "audit", roles=["customers"])
    result = search_on(port, databases=["shop"])
    assert (result.matches, result.control_found) == ((), True)
    assert "may not list all of its collections" in printed(result)


def test_the_oplog_and_pre_images_keep_what_was_deleted():
    with mongod("--replSet=shop", "--oplogSize=1") as (port, client):
        members = [{"_id": 0, "host": f"127.0.0.1:{port}"}]
        client.admin.command("replSetInitiate", {"_id": "shop", "members": members})
        wait_for(lambda: client.shop.create_collection("orders", changeStreamPreAndPostImages={"enabled": True}).name)
        client.shop.orders.insert_one({"to": KEPT_NAME})
        clean = search_on(port, "")
        assert (clean.matches, clean.unreadable) == ((), ())
        client.shop.orders.insert_one({"to": EMAIL})
        client.shop.orders.delete_one({"to": EMAIL})
        in_oplog, earlier = search_on(port, "").matches
        assert "oplog.rs" in in_oplog.locator and "replSetResizeOplog" in in_oplog.remedy
        assert earlier.place == "database shop, collection orders, pre-images, record 1"


def test_each_failure_to_connect_is_named(port, client):
    for login in ("audit:another-password@", ""):
        assert reasons(search_on(port, login)) == [("the whole store", failures.LOGIN_REFUSED)]
    with dead_port() as dead:
        result = search_on(dead, options="?serverSelectionTimeoutMS=100")
    assert reasons(result) == [("the whole store", failures.UNREACHABLE)]
    with pytest.raises(InputError, match="not one of MongoDB"):
        search_on(port, "audit:a@b@")


def test_all_hosts_of_the_url_are_known_beforehand():
    assert spec("mongodb", url="mongodb://audit@localhost:1,[::1]:2/?replicaSet=shop").hosts == ("localhost", "::1")
