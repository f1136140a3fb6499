"""What Chroma and Qdrant share.

Their own clients lock, migrate or create a local folder, and Qdrant's unpickles it. So a folder is read as the SQLite
files that it is made of, and a server through its HTTP API. Neither client, nor its telemetry, is ever loaded.
"""

import json
from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from unlearn_audit.http import HttpClient
from unlearn_audit.schema.stores import ChromaStoreSpec, QdrantStoreSpec
from unlearn_audit.stores.base import Store
from unlearn_audit.stores.kinds.sql import from_environment
from unlearn_audit.stores.places import CannotRead, Items, Where

PAGE = 250
_TIMEOUT_SECONDS = 120
_LARGEST_PAGE = 512 * 2**20

Ask = Callable[..., Any]
"""GETs a path, or POSTs it the JSON body given, and returns the JSON reply."""


def _ask(client: HttpClient, path: str, body: object = None) -> Any:
    reply = client.send_with_retries("GET" if body is None else "POST", path, json=body, attempts=3)
    if reply.status is None:
        raise CannotRead(f"it cannot be opened; check its address and credentials ({reply.problem})")
    if reply.status != 200:
        raise CannotRead(f"the server answered HTTP {reply.status}")
    if reply.problem:
        raise CannotRead(f"the server's reply did not arrive whole ({reply.problem})")
    return json.loads(reply.content)


class VectorStore(Store):
    key_headers: ClassVar[dict[str, str]]
    """Header names, each with a template for the API key."""

    def __init__(self, spec: ChromaStoreSpec | QdrantStoreSpec) -> None:
        self.name, self.check, self.folder = spec.name, spec.check, spec.source
        self.url = from_environment(spec.url_env, spec.name) if spec.url_env else spec.url
        key = spec.api_key_env and from_environment(spec.api_key_env, spec.name)
        self.headers = {name: form.format(key) for name, form in self.key_headers.items()} if key else {}

    def read(self) -> Items:
        items = self.read_folder(self.folder) if self.folder else self._connect()
        return Where().guard(items, "it cannot be opened; check its address and credentials")

    def _connect(self) -> Items:
        with self.asking() as ask:
            yield from self.read_server(ask)

    @contextmanager
    def asking(self) -> Iterator[Ask]:
        with HttpClient(
            _TIMEOUT_SECONDS, base_url=str(self.url), headers=self.headers, max_bytes=_LARGEST_PAGE
        ) as client:
            yield partial(_ask, client)

    @abstractmethod
    def read_folder(self, folder: Path) -> Items: ...

    @abstractmethod
    def read_server(self, ask: Ask) -> Items: ...
