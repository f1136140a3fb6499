import gzip
import hashlib
import json
import pickle
import random
from contextlib import ExitStack, contextmanager

import msgpack
import pytest
from pydantic import ValidationError

from tests.stores.people import EMAIL, KEPT_NAME, NAME, found, places, spec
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
from unlearn_audit.errors import InputError, MissingExtraError
from unlearn_audit.stores import open_store
from unlearn_audit.stores.servers import failures, streams
from unlearn_audit.stores.servers.redis_session import RedisSession

pytestmark = pytest.mark.stores
AS_DOCUMENTED = "%R~* +@read +@connection +cluster|slots +cluster|nodes"


def connect(port, db=0, host="127.0.0.1"):
    import redis

    return redis.Redis(host, port, db, protocol=2, retry=None)


def allow(client, rules=AS_DOCUMENTED):
    client.execute_command("ACL", "SETUSER", "audit", "reset", "on", f">{PASSWORD}", *rules.split())


def search_on(port, login=f"audit:{PASSWORD}@", **keys):
    return search_at("redis", f"redis://{login}127.0.0.1:{port}", **keys)


@contextmanager
def redis_server(*options, host="127.0.0.1"):
    [port] = free_ports(1)
    command = [program("redis-server"), "--bind", host, "--port", port, "--save", "", "--databases", 40, *options]
    with running(command, connect(port, host=host).ping):
        yield port


@pytest.fixture(scope="module")
def port():
    with redis_server() as port:
        yield port


@pytest.fixture
def client(port):
    """Of the last database. The first holds the control."""
    first = connect(port)
    first.flushall()
    first.mset({f"user:{number}": KEPT_NAME for number in range(700)})
    allow(first)
    return connect(port, 39)


def add_events(client, values):
    with client.pipeline() as pipe:
        for value in values:
            pipe.xadd("orders", {"to": value})
        pipe.execute()


CONTAINERS = {
    "hash": lambda client, values: client.hset("orders", mapping=dict(enumerate(values))),
    "hash fields": lambda client, values: client.hset("orders", mapping=dict.fromkeys(values, 1)),
    "list": lambda client, values: client.rpush("orders", *values),
    "set": lambda client, values: client.sadd("orders", *values),
    "sorted set": lambda client, values: client.zadd("orders", dict.fromkeys(values, 1.5)),
    "stream": add_events,
}


@pytest.mark.parametrize("size", [3, 16, 1500])
@pytest.mark.parametrize("kind", CONTAINERS)
def test_she_is_found_in_every_container_and_its_twin_is_clean(port, client, kind, size):
    values = [f"someone{number}@example.com" for number in range(size)]
    CONTAINERS[kind](client, values)
    clean = search_on(port)
    assert (clean.matches, clean.unreadable, clean.control_found) == ((), (), True)
    assert clean.records >= 700 + (1 if "hash" in kind and size < 100 else size)
    client.delete("orders")
    values[random.Random(size).randrange(size // 2, size)] = EMAIL
    CONTAINERS[kind](client, values)
    [place] = set(places(search_on(port)))
    assert place.startswith("database 39, key orders")


@pytest.mark.parametrize(
    "value",
    [
        EMAIL,
        json.dumps({"first_name": "Zofia", "age": 40, "last_name": "Müller"}),
        pickle.dumps({"email": EMAIL}),
        msgpack.packb({"id": 7, "file": gzip.compress(EMAIL.encode())}),
        gzip.compress(EMAIL.encode()),
        f"{'a line of words' * 10_000}\n{EMAIL}\n",
    ],
    ids=["text", "json", "pickle", "msgpack", "gzip", "long"],
)
def test_a_value_is_read_as_a_file_would_be(port, client, value, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK", 50_000)
    client.set("cache", value)
    client.hset("session", "data", value)
    result = search_on(port)
    assert {place.split(", ")[1] for place in places(result)} == {"key cache", "key session"}
    assert result.unreadable == ()


def test_message_pack_with_more_behind_it_is_unreadable(port, client):
    client.set("cache", msgpack.packb({"id": 7}) + gzip.compress(EMAIL.encode()))
    assert [item.place for item in search_on(port).unreadable] == ["database 39, key cache"]


def test_names_are_searched_and_never_printed(port, client):
    client.set(f"seen:{EMAIL}", random.Random(1).randbytes(999))
    client.xgroup_create("events", "billing", mkstream=True)
    client.xgroup_createconsumer("events", "billing", NAME)
    client.pfadd("visits", "a", "b")
    result = search_on(port)
    assert found(result) == {"name", "email"}
    assert [item.locator for item in result.unreadable] == [f"database 39, key seen:{EMAIL}"]
    assert result.cleared == {"HyperLogLog counter": 1}
    assert "key events, group billing, consumer 1 (name withheld)" in printed(result)
    assert EMAIL not in printed(result)


def answering(monkeypatch, change):
    """Lets `change` see each command and the real server's reply, and give the reply."""
    real = RedisSession.ask_all
    monkeypatch.setattr(RedisSession, "ask_all", lambda self, sent: list(map(change, sent, real(self, sent))))


def test_json_is_read_and_any_other_modules_type_is_unreadable(port, client, monkeypatch):
    # Neither Debian nor conda-forge has the JSON module, so its two replies are put in.
    client.mset({"profile": "", "index": ""})
    replies = {
        ("TYPE", b"profile"): b"ReJSON-RL",
        ("JSON.GET", b"profile"): json.dumps({"to": [EMAIL]}).encode(),
        ("TYPE", b"index"): b"vectorset",
    }
    answering(monkeypatch, lambda command, reply: replies.get(tuple(command), reply))
    result = search_on(port)
    assert found(result) == {"email"}
    assert reasons(result) == [("database 39, key index", "its value has a type from a module, which cannot be read")]


def test_a_list_that_shifts_under_the_reader_is_unreadable(port, client, monkeypatch):
    client.rpush("queue", *range(500), EMAIL)

    def pop(command, reply):
        if command[0] == "LRANGE" and len(reply) == 500:
            client.lpop("queue")
        return reply

    answering(monkeypatch, pop)
    assert "moved while it was being read" in printed(search_on(port))


def test_a_lost_connection_is_not_taken_up_in_another_database(port, client, monkeypatch):
    client.rpush("queue", *range(600), EMAIL)

    def cut(command, reply):
        if command[0] == "LRANGE":
            client.client_kill_filter(user="audit")
        return reply

    answering(monkeypatch, cut)
    assert reasons(search_on(port)) == [("database 39, key queue", failures.UNREACHABLE)]


@pytest.mark.parametrize(
    ("rules", "words"),
    [
        ("~user:* +@all", "read only some keys"),
        ("%R~user:* %W~* +@all", "read only some keys"),
        ("~* +@all -scan", "may not run a command"),
        ("~* +@all -select", "may not run a command"),
        ("~* +@all -@hash", "may not run a command"),
    ],
)
def test_a_missing_right_is_named(port, client, rules, words):
    client.hset("orders", "to", EMAIL)
    allow(client, rules)
    result = search_on(port)
    assert result.matches == ()
    assert words in result.unreadable[0].reason


def test_each_failure_to_connect_is_named(port, client):
    assert reasons(search_on(port, "audit:another-password@")) == [("the whole store", failures.LOGIN_REFUSED)]
    with dead_port() as dead:
        assert reasons(search_on(dead)) == [("the whole store", failures.UNREACHABLE)]
    client.config_set("requirepass", PASSWORD)
    try:
        assert reasons(search_on(port, "")) == [("the whole store", failures.LOGIN_REFUSED)]
    finally:
        client.config_set("requirepass", "")


def test_a_wrong_address_or_a_missing_client_is_refused(monkeypatch):
    with pytest.raises(ValidationError, match="`url` and `url_env`"):
        spec("redis", source="dump.rdb")
    monkeypatch.setenv("STORE_URL", f"cache:{PASSWORD}")
    with pytest.raises(InputError, match="not one of Redis"):
        open_store(spec("redis", url_env="STORE_URL"))
    monkeypatch.setattr("unlearn_audit.stores.servers.base.find_spec", lambda name: None)
    with pytest.raises(MissingExtraError, match=r"\[redis\]"):
        open_store(spec("redis", url_env="STORE_URL"))


def test_a_cluster_is_read_on_every_primary_that_the_request_names():
    hosts, buses = ["127.0.0.1", "127.0.0.2"], free_ports(2)
    with ExitStack() as stack:
        ports, nodes = [], []
        for host, bus in zip(hosts, buses, strict=True):
            options = ["--cluster-enabled", "yes", "--cluster-port", bus, "--cluster-announce-ip", host]
            ports.append(stack.enter_context(redis_server(*options, host=host)))
            nodes.append(connect(ports[-1], host=host))
            allow(nodes[-1])
        nodes[0].execute_command("CLUSTER", "ADDSLOTSRANGE", 0, 8191)
        assert "slots have no node" in printed(search_on(ports[0]))
        nodes[1].execute_command("CLUSTER", "ADDSLOTSRANGE", 8192, 16383)
        nodes[0].execute_command("CLUSTER", "MEET", hosts[1], ports[1], buses[1])
        # Slots 3300 and 15495.
        wait_for(lambda: nodes[0].set("{b}", KEPT_NAME) and nodes[1].set("{a}", EMAIL))

        unnamed = search_on(ports[0])
        assert unnamed.matches == ()
        assert reasons(unnamed) == [("node 2", "this node of the cluster is on another host; add the host to `nodes`")]
        whole = search_on(ports[0], nodes=hosts[1:])
        assert (found(whole), whole.unreadable, whole.control_found) == ({"email"}, (), True)

        nodes[1].execute_command("CLUSTER", "SETSLOT", 15495, "MIGRATING", nodes[0].execute_command("CLUSTER", "MYID"))
        assert "moving keys" in printed(search_on(ports[0], nodes=hosts[1:]))


def test_a_hash_is_found_as_bytes(client, port):
    digest = hashlib.sha256(EMAIL.encode()).digest()
    client.set("a", digest)
    client.sadd("b", digest, hashlib.sha256(b"nobody").digest())
    client.hset("c", "hashed", digest)
    client.set(digest, "1")
    assert len(search_on(port).matches) == 4
