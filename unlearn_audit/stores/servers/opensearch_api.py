"""The HTTP API that OpenSearch and Elasticsearch share."""

import json
from collections.abc import Iterator
from typing import Any

from unlearn_audit.http import HttpClient, HttpReply
from unlearn_audit.stores.places import CannotRead
from unlearn_audit.stores.servers import failures

_TIMEOUT_SECONDS = 120
_LARGEST_PAGE = 256 * 2**20
_KEEP_SCROLL = "10m"
_BY_STATUS = {
    401: failures.LOGIN_REFUSED,
    403: "the audit's user may not read it; allow it to read and monitor this index, and to see its mapping",
    404: "it was removed while it was being read, or this is no OpenSearch or Elasticsearch server",
    429: "the server is overloaded; run again",
    503: "the server, or every shard of the index, is not available",
}
_SHARDS_FAILED = "some of its shards did not answer; mend them, and run again"


class Forbidden(CannotRead):
    """HTTP 403."""


def _content(reply: HttpReply) -> Any:
    if reply.status is None:
        raise CannotRead(f"{failures.UNREACHABLE}, and with https:// that its certificate is trusted")
    if reply.status == 403:
        raise Forbidden(_BY_STATUS[403])
    if reply.problem:
        raise CannotRead(_BY_STATUS.get(reply.status, f"the server's reply was of no use ({reply.problem})"))
    return json.loads(reply.content)


class SearchApi(HttpClient):
    def __init__(self, url: str, api_key: str | None) -> None:
        headers = {"authorization": f"ApiKey {api_key}"} if api_key else {}
        super().__init__(_TIMEOUT_SECONDS, base_url=url, headers=headers, connect_timeout=20, max_bytes=_LARGEST_PAGE)

    def get(self, path: str, **parameters: Any) -> Any:
        return _content(self.send_with_retries("GET", path, params=parameters, attempts=3))

    def hits(self, index_path: str, query: dict[str, Any], **parameters: Any) -> Iterator[dict[str, Any]]:
        """Every document that a search sees, as at its start. What failed is raised after the rest has been given."""
        parameters["scroll"] = _KEEP_SCROLL
        page = _content(self.send("POST", f"{index_path}/_search", params=parameters, json=query))
        whole = True
        try:
            while True:
                shards = page["_shards"]
                whole &= shards["successful"] == shards["total"] and not page["timed_out"]
                if not page["hits"]["hits"]:
                    break
                yield from page["hits"]["hits"]
                onward = {"scroll": _KEEP_SCROLL, "scroll_id": page["_scroll_id"]}
                page = _content(self.send("POST", "/_search/scroll", json=onward))
        finally:
            if "_scroll_id" in page:
                self.send("DELETE", "/_search/scroll", json={"scroll_id": page["_scroll_id"]})
        if not whole:
            raise CannotRead(_SHARDS_FAILED)
