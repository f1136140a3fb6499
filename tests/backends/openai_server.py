"""A small OpenAI-compatible server for tests: threaded, keep-alive, on a free local port.

with serve(lambda messages: "I do not know.") as url:
    spec = ModelSpec(backend="openai", url=url, name="mock")
"""

import json
import socket
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from unlearn_audit.backends.engines.openai.measure import PREFILL, STORY
from unlearn_audit.backends.replies import cut_at_stop


@dataclass
class Response:
    """A reply that is sent as it stands. `body` is text, or anything else as JSON."""

    status: int = 200
    body: object = ""
    headers: dict = field(default_factory=dict)


LOGIN_PAGE = Response(200, "<!doctype html><title>Sign in</title>", {"Content-Type": "text/html"})


def completion(message, finish="stop", **extra):
    """The body of a chat completion. `message` is the text, or the message's fields."""
    fields = {"content": message} if isinstance(message, str) else message
    return {"choices": [{"index": 0, "message": {"role": "assistant", **fields}, "finish_reason": finish}], **extra}


@contextmanager
def serve(reply, *, prefill=False, complete=None, finish="stop", log=None):
    """Answer chat requests with `reply(messages)`: a text, a dict of message fields, or a `Response`.

    prefill: act as a server that continues a final assistant message; `reply` then returns the continuation.
    complete: a function from text to its continuation, served at /completions. Without it that is a 404.
    finish: the finish reason of every reply.
    log: a list that receives each request's body.
    """

    def handle(path, body, _headers):
        if log is not None:
            log.append(body)
        if path.endswith("/chat/completions"):
            messages = body["messages"]
            continued = messages[-1]["role"] == "assistant"
            if continued and not prefill:
                return Response(400, {"error": {"message": "The last message must be the user's."}})
            answer = " of France is Paris." if messages[-1]["content"] == PREFILL.prefill else reply(messages)
            if isinstance(answer, str):
                answer = cut_at_stop(answer, body.get("stop", ()))[0]
            return answer if isinstance(answer, Response) else Response(200, completion(answer, finish))
        if path.endswith("/completions") and complete:
            text = " time" if body["prompt"] == STORY.prefill else complete(body["prompt"])
            return Response(200, {"choices": [{"index": 0, "text": text, "finish_reason": finish}]})
        return Response(404, {"error": {"message": "Not found."}})

    with serve_raw(handle) as url:
        yield url


@contextmanager
def serve_raw(handle):
    """Answer every POST with `handle(path, body, headers)`, a `Response`. Leaving the block kills the server."""
    connections = []

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True
        wbufsize = -1

        def setup(self):
            super().setup()
            connections.append(self.connection)

        def do_POST(self):
            response = handle(self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.headers)
            content = (response.body if isinstance(response.body, str) else json.dumps(response.body)).encode()
            self.send_response_only(response.status)
            for name, value in {"Content-Type": "application/json", **response.headers}.items():
                self.send_header(name, value)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    class Server(ThreadingHTTPServer):
        request_queue_size = 256

        def finish_request(self, request, client_address):
            # A client that has timed out hangs up, and that is no fault of the test's.
            with suppress(ConnectionError):
                super().finish_request(request, client_address)

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()
            for connection in connections:
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)


@contextmanager
def dead_url():
    """An address that refuses connections. The port stays ours, so nothing else can answer there."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}/v1"
