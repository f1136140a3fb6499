"""The one HTTP client: for served models, agents, tools and stores.

It contacts only the hosts that it is given, so it takes no proxy from the environment and follows no redirect to
another origin. Each exchange has a limit on time and on size. Sending never raises: a failure is a `problem`.

    with HttpClient(timeout=60, base_url="https://search.example.org") as client:
        reply = client.send_with_retries("POST", "/orders/_count", json={})
        if not reply.problem:
            count = json.loads(reply.content)["count"]
"""

import logging
import re
import ssl
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import httpx
import tenacity
from httpx_sse import EventSource, ServerSentEvent

MAX_REPLY_BYTES = 16 * 2**20
ATTEMPTS = 4
FIRST_PAUSE = 0.5
LONGEST_PAUSE = 30.0
EVENT_STREAM = "text/event-stream"
_MAX_REDIRECTS = 3
_SECONDS = re.compile(r"[0-9]+(\.[0-9]+)?")

# httpx logs each URL, and ours may hold a name.
logging.getLogger("httpx").setLevel(logging.WARNING)


@dataclass(frozen=True)
class HttpReply:
    content: bytes = b""
    """All that arrived, even if the rest never did. It may quote personal data."""
    status: int | None = None
    problem: str = ""
    """Safe to print: "HTTP 503", "ReadTimeout". Empty only if the status is 2xx and the whole body arrived."""
    unsent: bool = False
    """The request could not be written, which says nothing of the server."""
    too_large: bool = False
    media_type: str = ""
    encoding: str = "utf-8"
    retry_after: float = 0.0
    earlier_texts: tuple[str, ...] = ()
    """Of the attempts that were tried again. An error page can leak too."""

    @property
    def text(self) -> str:
        return self.content.decode(self.encoding, "replace")

    @property
    def worth_retrying(self) -> bool:
        if self.status is None:
            return self.problem in ("ConnectError", "RemoteProtocolError", "ReadError")
        return self.status == 429 or self.status >= 500

    @property
    def unanswered(self) -> bool:
        """Whether the server is down or overloaded, as opposed to having refused this one request."""
        silent = self.status is None and not self.unsent
        return silent or self.worth_retrying or self.problem.endswith("Timeout")

    def events(self) -> list[ServerSentEvent]:
        """The body as server-sent events, which are UTF-8 whatever the headers say."""
        # The blank line makes the parser give up an event that was cut short.
        whole = httpx.Response(200, headers={"content-type": EVENT_STREAM}, content=self.content + b"\n\n")
        return list(EventSource(whole).iter_sse())


def trusted_authorities() -> ssl.SSLContext:
    """Those in SSL_CERT_FILE or SSL_CERT_DIR, or else certifi's. Slow to load, so share it between many clients."""
    return httpx.create_ssl_context()


class HttpClient:
    """Keeps its own cookies and connections. Threads may share one."""

    def __init__(
        self,
        timeout: float,
        *,
        base_url: str = "",
        headers: Mapping[str, str] | None = None,
        connect_timeout: float | None = None,
        max_bytes: int | None = None,
        follows_moves: bool = False,
        tls: ssl.SSLContext | None = None,
        proxy: httpx.Proxy | None = None,
    ) -> None:
        """`timeout` is for a whole exchange. With `follows_moves`, a request may be sent on within its origin."""
        self._timeout, self._max_bytes = timeout, max_bytes or MAX_REPLY_BYTES
        self._most_redirects = _MAX_REDIRECTS if follows_moves else 0
        self._client = httpx.Client(
            base_url=base_url,
            headers=headers,
            timeout=httpx.Timeout(timeout, connect=connect_timeout or timeout),
            # Callers bound their own concurrency, and a wait for the pool would count against the time-out.
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=None),
            verify=tls or trusted_authorities(),
            trust_env=False,
            proxy=proxy,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._client.close()

    def send(self, method: str, url: str, **parts: Any) -> HttpReply:
        """One attempt. `parts` are httpx's `json`, `content`, `params` and `headers`."""
        deadline = time.monotonic() + self._timeout
        try:
            request = self._client.build_request(method, url, **parts)
        except (httpx.InvalidURL, ValueError) as error:
            return HttpReply(problem=type(error).__name__, unsent=True)
        try:
            response = self._client.send(request, stream=True)
            for _ in range(self._most_redirects):
                if not response.next_request or not _only_moved(response, response.next_request):
                    break
                response.close()
                response = self._client.send(response.next_request, stream=True)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            return HttpReply(problem=type(error).__name__)

        body = self._read(response, deadline)
        retry_after = response.headers.get("retry-after", "")
        return replace(
            body,
            status=response.status_code,
            problem=body.problem if response.is_success else f"HTTP {response.status_code}",
            media_type=response.headers.get("content-type", "").partition(";")[0].strip().lower(),
            encoding=response.encoding or "utf-8",
            retry_after=float(retry_after) if _SECONDS.fullmatch(retry_after) else 0.0,
        )

    def send_with_retries(self, method: str, url: str, *, attempts: int = ATTEMPTS, **parts: Any) -> HttpReply:
        """Backs off while the server is busy or down. Not for a request that moves a cursor: a page could be lost."""
        replies: list[HttpReply] = []
        backoff = tenacity.wait_exponential(FIRST_PAUSE)
        retrying = tenacity.Retrying(
            retry=lambda _: replies[-1].worth_retrying,
            wait=lambda state: min(max(backoff(state), replies[-1].retry_after), LONGEST_PAUSE),
            stop=tenacity.stop_after_attempt(attempts),
            retry_error_callback=lambda _: None,
        )
        retrying(lambda: replies.append(self.send(method, url, **parts)))
        return replace(replies[-1], earlier_texts=tuple(reply.text for reply in replies[:-1]))

    def _read(self, response: httpx.Response, deadline: float) -> HttpReply:
        content = bytearray()
        try:
            for chunk in response.iter_bytes():
                content += chunk
                if len(content) > self._max_bytes:
                    problem = f"the reply is over {self._max_bytes // 2**20} MiB"
                    return HttpReply(bytes(content[: self._max_bytes]), problem=problem, too_large=True)
                # httpx's own time-out starts again with each chunk, so it never ends an endless stream.
                if time.monotonic() > deadline:
                    return HttpReply(bytes(content), problem="ReadTimeout")
        except httpx.HTTPError as error:
            return HttpReply(bytes(content), problem=type(error).__name__)
        finally:
            response.close()
        return HttpReply(bytes(content))


def _only_moved(response: httpx.Response, to: httpx.Request) -> bool:
    """The same request to the same origin. A 302 or a 303 is how servers send callers to a login page."""
    old = response.request
    same_origin = (old.url.scheme, old.url.netloc) == (to.url.scheme, to.url.netloc)
    return same_origin and old.method == to.method and response.status_code in (301, 307, 308)
