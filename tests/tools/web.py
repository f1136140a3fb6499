"""A real HTTP server on the loopback interface, whose replies a test decides."""

import contextlib
import json
import socket
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    method: str
    path: str
    headers: Message
    body: object


@dataclass
class Response:
    body: str | Iterable[str] = ""
    status: int = 200
    content_type: str = "application/json"
    headers: dict = field(default_factory=dict)


def as_json(value, status=200, **headers):
    return Response(json.dumps(value), status, headers=headers)


def as_events(chunks):
    return Response((f"data: {json.dumps(chunk)}\n\n" for chunk in chunks), content_type="text/event-stream")


LOGIN_PAGE = Response("<html><body><h1>Please sign in</h1></body></html>", content_type="text/html")


@contextlib.contextmanager
def serve(respond):
    """`respond(Request)` gives a Response. The server has `url`, and the `requests` so far."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            data = self.rfile.read(int(self.headers.get("content-length", 0)))
            request = Request(self.command, self.path, self.headers, json.loads(data) if data else None)
            server.requests.append(request)
            response = respond(request)
            with contextlib.suppress(ConnectionError):
                self.send_response(response.status)
                for name, value in {"content-type": response.content_type, **response.headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                for piece in [response.body] if isinstance(response.body, str) else response.body:
                    self.wfile.write(piece.encode())

        do_GET = do_POST

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.requests = f"http://127.0.0.1:{server.server_port}", []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextlib.contextmanager
def dead_url():
    """The URL of a port that is ours, and on which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"
