"""Fill in a templated HTTP request and send it, until the server has failed too often to be worth asking."""

from collections.abc import Mapping
from typing import Any

from unlearn_audit.http import HttpClient, HttpReply, trusted_authorities
from unlearn_audit.schema.tools import HttpRequest
from unlearn_audit.tools.failures import Breaker, CallError
from unlearn_audit.tools.templates import fill_headers, fill_json, fill_url


class Endpoint:
    def __init__(self, request: HttpRequest) -> None:
        self._request = request
        self._breaker = Breaker()
        self._tls = trusted_authorities()

    def connect(self) -> HttpClient:
        """A client with its own cookies."""
        return HttpClient(self._request.timeout, follows_moves=True, tls=self._tls)

    def send(self, client: HttpClient, values: Mapping[str, Any], headers: Mapping[str, str]) -> HttpReply:
        spec = self._request
        try:
            self._breaker.check()
            url, body = fill_url(spec.url, values), fill_json(spec.body, values)
            headers = {**headers, **fill_headers(spec.headers, values)}
        except (CallError, ValueError) as error:
            return HttpReply(problem=CallError.of(error).problem, unsent=True)

        method = spec.method or ("GET" if spec.body is None else "POST")
        reply = client.send_with_retries(method, url, headers=headers, json=body)
        if reply.unanswered:
            self._breaker.failed(reply.problem)
        elif not reply.unsent:
            self._breaker.succeeded()
        return reply
