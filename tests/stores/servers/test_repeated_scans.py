"""A search passes over the parts that it has finished before, which is never right for a server."""

import json

import pytest

from tests.cli.running import run
from tests.stores.people import EMAIL, KEPT_NAME, NAME
from tests.stores.servers.test_mongodb import mongod
from tests.stores.servers.test_redis import connect, redis_server

pytestmark = pytest.mark.stores


def test_each_scan_of_a_ticket_reads_the_servers_as_they_are_now(tmp_path):
    def scan(exits):
        shown = run("scan", tmp_path / "request.yaml", "--json", "--out", tmp_path / "run", exits=exits)
        result, _ = json.JSONDecoder().raw_decode(shown, shown.index("{"))
        return [source["records"] for source in result["sources"]], {each["source"] for each in result["findings"]}

    with redis_server() as redis_port, mongod() as (mongo_port, mongo):
        stores = [
            {"name": "cache", "type": "redis", "url": f"redis://127.0.0.1:{redis_port}", "check": KEPT_NAME},
            {"name": "shop", "type": "mongodb", "url": f"mongodb://127.0.0.1:{mongo_port}", "check": KEPT_NAME},
        ]
        request = {"ticket": "T-1", "forget": [{"name": NAME, "facts": {"email": EMAIL}}], "stores": stores}
        (tmp_path / "request.yaml").write_text(json.dumps(request))
        cache, customers = connect(redis_port), mongo.shop.customers
        cache.set("a", KEPT_NAME)
        customers.insert_one({"name": KEPT_NAME})
        assert scan(exits=0) == ([1, 1], set())
        cache.set("b", EMAIL)
        customers.insert_one({"email": EMAIL})
        assert scan(exits=1) == ([2, 2], {"cache", "shop"})
        # The same number of records, with other contents.
        cache.set("b", "none")
        customers.update_one({"email": EMAIL}, {"$set": {"email": "none"}})
        assert scan(exits=0) == ([2, 2], set())
