"""Send a templated HTTP request to the one host that it names, with back-off and limits on time and size."""

import logging
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import httpx
import tenacity

from unlearn_audit.schema.tools import HttpRequest
from unlearn_audit.tools.failures import Breaker, CallError
from unlearn_audit.tools.templates import fill_headers, fill_json, fill_url

MAX_REPLY_BYTES = 16 * 2**20
ATTEMPTS = 4
FIRST_PAUSE = 0.5
LONGEST_PAUSE = 30.0
_MAX_REDIRECTS = 3


@dataclass(frozen=True)
class Response:
    body: str = ""
    """All that arrived, even if the rest never did."""
    media_type: str = ""
    status: int | None = None
    problem: str = ""
    retry_after: float = 0.0
    earlier_bodies: tuple[str, ...] = ()
    """Of the attempts that were tried again. An error page can leak too."""

    @property
    def worth_retrying(self) -> bool:
        if self.status is None:
            return self.problem in ("ConnectError", "RemoteProtocolError", "ReadError")
        return self.status == 429 or self.status >= 500


class Endpoint:
    def __init__(self, request: HttpRequest) -> None:
        self._request = request
        self._breaker = Breaker()
        self._tls = httpx.create_ssl_context()
        # httpx logs each URL, and ours may hold a name.
        logging.getLogger("httpx").setLevel(logging.WARNING)

    def connect(self) -> httpx.Client:
        """A client with its own cookies. It ignores proxy settings, which name hosts that the request does not."""
        return httpx.Client(verify=self._tls, timeout=self._request.timeout, trust_env=False)

    def send(self, client: httpx.Client, values: Mapping[str, Any], headers: Mapping[str, str]) -> Response:
        spec = self._request
        try:
            self._breaker.check()
            request = client.build_request(
                spec.method or ("GET" if spec.body is None else "POST"),
                fill_url(spec.url, values),
                headers={**headers, **fill_headers(spec.headers, values)},
                json=fill_json(spec.body, values),
            )
        except (CallError, httpx.InvalidURL, ValueError) as error:
            return Response(problem=CallError.of(error).problem)

        attempts: list[Response] = []
        backoff = tenacity.wait_exponential(FIRST_PAUSE)
        tenacity.Retrying(
            retry=lambda _: attempts[-1].worth_retrying,
            wait=lambda state: min(max(backoff(state), attempts[-1].retry_after), LONGEST_PAUSE),
            stop=tenacity.stop_after_attempt(ATTEMPTS),
            retry_error_callback=lambda _: None,
        )(lambda: attempts.append(self._attempt(client, request)))

        last = attempts[-1]
        if last.worth_retrying or last.status is None or last.problem.endswith("Timeout"):
            self._breaker.failed(last.problem)
        else:
            self._breaker.succeeded()
        return replace(last, earlier_bodies=tuple(attempt.body for attempt in attempts[:-1]))

    def _attempt(self, client: httpx.Client, request: httpx.Request) -> Response:
        deadline = time.monotonic() + self._request.timeout
        try:
            response = client.send(request, stream=True)
            for _ in range(_MAX_REDIRECTS):
                if not response.next_request or not _only_moved(response, response.next_request):
                    break
                response.close()
                response = client.send(response.next_request, stream=True)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            return Response(problem=type(error).__name__)

        body, problem = _read(response, deadline)
        retry_after = response.headers.get("retry-after", "")
        return Response(
            body=body.decode(response.encoding or "utf-8", "replace"),
            media_type=response.headers.get("content-type", "").partition(";")[0].strip().lower(),
            status=response.status_code,
            problem=problem if response.is_success else f"HTTP {response.status_code}",
            retry_after=float(retry_after) if retry_after.isdecimal() else 0.0,
        )


def _only_moved(response: httpx.Response, to: httpx.Request) -> bool:
    """The same request to the same origin. A 302 or a 303 is how servers send callers to a login page."""
    old = response.request
    same_origin = (old.url.scheme, old.url.netloc) == (to.url.scheme, to.url.netloc)
    return same_origin and old.method == to.method and response.status_code in (301, 307, 308)


def _read(response: httpx.Response, deadline: float) -> tuple[bytes, str]:
    body = bytearray()
    try:
        for chunk in response.iter_bytes():
            body += chunk
            if len(body) > MAX_REPLY_BYTES:
                return bytes(body[:MAX_REPLY_BYTES]), f"the reply is over {MAX_REPLY_BYTES // 2**20} MiB"
            # httpx's own time-out starts again with each chunk, so it never ends an endless stream.
            if time.monotonic() > deadline:
                return bytes(body), "ReadTimeout"
    except httpx.HTTPError as error:
        return bytes(body), type(error).__name__
    finally:
        response.close()
    return bytes(body), ""
