import base64
import gzip
import json
import random
import time
from dataclasses import replace

import httpx
import pytest

from tests.stores.people import EMAIL, KEPT_NAME, NAME, found, places
from tests.stores.servers.running import (
    PASSWORD,
    dead_port,
    free_ports,
    installed_for_anyone,
    printed,
    reasons,
    running,
    search_at,
    wait_for,
)
from unlearn_audit.http import HttpReply
from unlearn_audit.stores.servers import failures
from unlearn_audit.stores.servers.opensearch_api import SearchApi

pytestmark = pytest.mark.stores


class Cluster:
    def __init__(self, port):
        self.url = f"http://127.0.0.1:{port}"
        self._client = httpx.Client(base_url=self.url, timeout=60, trust_env=False)

    def send(self, request, body=None, **more):
        return self._client.request(*request.split(), json=body, **more).raise_for_status().json()

    def add(self, index, *documents, refresh="true"):
        lines = "".join(f'{{"create": {{}}}}\n{json.dumps(document)}\n' for document in documents)
        headers = {"content-type": "application/x-ndjson"}
        reply = self.send(f"POST /{index}/_bulk?refresh={refresh}", content=lines, headers=headers)
        assert not reply["errors"]
        return [item["create"]["_id"] for item in reply["items"]]

    def search(self, **keys):
        return search_at("opensearch", self.url, **keys)


@pytest.fixture(scope="module")
def server():
    port, transport = free_ports(2)
    settings = {
        "discovery.type": "single-node",
        "network.host": "127.0.0.1",
        "http.port": port,
        "transport.port": transport,
        "path.data": "{folder}/data",
        "path.logs": "{folder}/logs",
        "cluster.routing.allocation.disk.threshold_enabled": "false",
        "cluster.default_number_of_replicas": 0,
    }
    cluster = Cluster(port)
    with installed_for_anyone("opensearch") as prefix:
        # It writes to its own configuration, and logs into its own folder unless told not to.
        start = 'cp -rL "$0/config" . && sed -i /Xlog/d config/jvm.options && exec "$0/bin/opensearch" "$@"'
        command = ["sh", "-c", start, prefix / "libexec" / "opensearch"]
        with running(
            [*command, *(f"-E{name}={value}" for name, value in settings.items())],
            lambda: cluster.send("GET /_cluster/health?wait_for_status=green"),
            refuses_root=True,
            OPENSEARCH_JAVA_HOME=prefix / "lib" / "jvm",
            OPENSEARCH_JAVA_OPTS="-Xms512m -Xmx512m -XX:TieredStopAtLevel=1 -XX:-AlwaysPreTouch",
            OPENSEARCH_PATH_CONF="{folder}/config",
            OPENSEARCH_TMPDIR="{folder}",
        ):
            yield cluster


@pytest.fixture
def cluster(server):
    server.add("customers", {"name": KEPT_NAME})
    yield server
    server.send("DELETE /_data_stream/*")
    server.send("DELETE /*?expand_wildcards=all")


def test_every_index_is_read_to_its_end(cluster):
    types = {"items": {"type": "nested"}, "file": {"type": "binary"}}
    cluster.send("PUT /orders", {"settings": {"number_of_shards": 3}, "mappings": {"properties": types}})
    order = {"items": [{"sku": "a"}, {"sku": "b"}], "embedding": [0.004417] * 8}
    cluster.add("orders", *[order] * 2500)
    clean = cluster.search()
    assert (clean.matches, clean.unreadable, clean.control_found) == ((), (), True)
    assert clean.records == 2501 + 2  # The two mappings.

    [key] = cluster.add("orders", {"file": base64.b64encode(gzip.compress(EMAIL.encode())).decode()})
    cluster.send("PUT /.archive", {"settings": {"hidden": True, "max_result_window": 1}})
    cluster.add(".archive", {"to": "nobody"}, {"first": "Zofia", "age": 40, "last": "Müller"})
    cluster.send("PUT /_index_template/logs", {"index_patterns": ["logs"], "data_stream": {}})
    cluster.add("logs", {"@timestamp": "2025-01-01", "message": f"Login by {EMAIL}"})
    cluster.send("PUT /customers/_alias/report", {"filter": {"term": {"name": NAME}}})
    result = cluster.search()
    assert result.unreadable == ()
    assert [place.partition(", record")[0] for place in places(result)] == [
        "index .archive",
        "index 2 (name withheld)",
        "index customers, aliases and mapping",
        "index orders",
    ]
    assert result.matches[-1].locator == f"index orders, id {key}"
    assert places(cluster.search(indexes=["logs", "rep*"])) == places(result)[1:3]
    assert "matches no index" in printed(cluster.search(indexes=["customers", "typo"]))


@pytest.mark.parametrize("source", [{"enabled": False}, {"excludes": ["to"]}, {"includes": ["other"]}])
def test_a_source_that_is_not_kept_whole_is_unreadable(cluster, source):
    cluster.send("PUT /orders", {"mappings": {"_source": source}})
    cluster.add("orders", {"to": EMAIL, "other": 1})
    [(place, reason)] = reasons(cluster.search())
    assert place == "index orders"
    assert "`_source`" in reason


def test_a_closed_index_and_missing_shards_are_unreadable(cluster):
    cluster.add("archive", {"to": EMAIL})
    cluster.send("POST /archive/_close")
    one_of_two = {"number_of_shards": 2, "routing.allocation.total_shards_per_node": 1}
    cluster.send("PUT /orders?wait_for_active_shards=0", {"settings": one_of_two})
    wait_for(lambda: cluster.send("GET /_cluster/health/orders")["active_shards"])
    closed, partial = reasons(cluster.search())
    assert closed == ("index archive", "it is closed; open it, and run again")
    assert partial[0] == "index orders"
    assert "shards" in partial[1]


def test_documents_that_await_a_refresh_are_waited_for_or_unreadable(cluster):
    cluster.send("PUT /orders", {"settings": {"refresh_interval": "-1"}})
    cluster.add("orders", {"to": EMAIL}, refresh="false")
    assert "_refresh" in printed(cluster.search())
    cluster.send("POST /orders/_flush")
    assert "_refresh" in printed(cluster.search())
    cluster.send("DELETE /orders")
    cluster.send("PUT /orders", {"settings": {"refresh_interval": "2s"}})
    cluster.add("orders", {"to": EMAIL}, refresh="false")
    result = cluster.search()
    assert (found(result), result.unreadable) == ({"email"}, ())


def test_a_deleted_document_is_unreadable_until_it_is_merged_away(cluster):
    draw = random.Random(0)
    hers, *_ = cluster.add("orders", {"to": EMAIL}, *({"to": draw.randbytes(9).hex()} for _ in range(200)))
    cluster.send(f"DELETE /orders/_doc/{hers}?refresh=true")
    result = cluster.search()
    assert (result.matches, [item.place for item in result.unreadable]) == ((), ["index orders, deleted documents"])

    def mended():
        time.sleep(2)  # The server holds on to deletions for its replicas, for up to half a minute.
        cluster.send("POST /orders/_flush")
        cluster.send("POST /orders/_forcemerge?max_num_segments=1")
        cluster.send("POST /orders/_refresh")
        return not cluster.search().unreadable

    wait_for(mended, seconds=90)


def through_roles(monkeypatch, change):
    """This build has no security plug-in, so `change` does to the real server's replies what a role would."""
    real = SearchApi.send

    def send(self, method, url, **parts):
        reply = real(self, method, url, **parts)
        body = json.loads(reply.content)
        status = change(url, body)
        return (
            HttpReply(status=status, problem=f"HTTP {status}") if status else replace(reply, content=json.dumps(body))
        )

    monkeypatch.setattr(SearchApi, "send", send)


def hide_documents(url, body):
    if url == "/orders/_search":
        body["hits"]["hits"].pop()


def hide_field(url, body):
    if url == "/orders":
        del body["orders"]["mappings"]["properties"]["to"]


@pytest.mark.parametrize(
    ("change", "place", "words"),
    [
        (hide_documents, "index orders", "document-level security"),
        (hide_field, "index orders", "field-level security"),
        (lambda url, _: url.startswith("/orders") and 403, "index orders", "may not read it"),
        (lambda url, _: url.startswith("/_cluster") and 403, "the whole store", "only some indexes"),
    ],
)
def test_what_a_role_hides_is_unreadable(cluster, monkeypatch, change, place, words):
    cluster.add("orders", {"to": "nobody"}, {"to": EMAIL})
    through_roles(monkeypatch, change)
    result = cluster.search()
    [unreadable] = result.unreadable
    assert (unreadable.place, result.control_found) == (place, True)
    assert words in unreadable.reason


def test_a_login_is_sent_and_each_failure_to_connect_is_named(cluster, monkeypatch):
    with dead_port() as port:
        assert failures.UNREACHABLE in printed(Cluster(port).search())
    sent = []

    def refuse(_, request):
        sent.append(request.headers["authorization"])
        return httpx.Response(401)

    with monkeypatch.context() as patch:
        patch.setattr(httpx.HTTPTransport, "handle_request", refuse)
        patch.setenv("SEARCH_KEY", PASSWORD)
        assert reasons(cluster.search(api_key_env="SEARCH_KEY")) == [("the whole store", failures.LOGIN_REFUSED)]
        search_at("opensearch", cluster.url.replace("//", "//audit:a%40b@"))
    assert sent == [f"ApiKey {PASSWORD}", f"Basic {base64.b64encode(b'audit:a@b').decode()}"]
