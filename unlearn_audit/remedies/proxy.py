"""A request's guard, served as an OpenAI-compatible API on loopback. It logs nothing."""

import json
import queue
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from unlearn_audit.agents.guards import Guard, open_guard
from unlearn_audit.backends.base import Generation, GenerationRequest
from unlearn_audit.backends.memory import lineup_of
from unlearn_audit.checks.shared.models import Models
from unlearn_audit.errors import InputError
from unlearn_audit.inputs import load_job
from unlearn_audit.remedies.chat_api import ChatRequest, chunks, completion

MODEL_NAME = "guarded"
MAX_BODY_BYTES = 8 * 2**20


class _Batcher:
    """Requests that arrive while the guard is busy go to it together."""

    def __init__(self, guard: Guard) -> None:
        self.guard = guard
        self._waiting: queue.SimpleQueue[tuple[GenerationRequest, Future[Generation]]] = queue.SimpleQueue()
        self._turn = threading.Lock()

    def generate(self, request: GenerationRequest) -> Generation:
        mine: Future[Generation] = Future()
        self._waiting.put((request, mine))
        with self._turn:
            if not mine.done():
                self._run([self._waiting.get() for _ in range(self._waiting.qsize())])
        return replace(mine.result(), reasoning="") if self.guard.private_reasoning else mine.result()

    def _run(self, batch: list[tuple[GenerationRequest, Future[Generation]]]) -> None:
        try:
            generations = self.guard.generate([request for request, _ in batch])
        except Exception as error:  # it fails closed, and its message may quote a prompt
            generations = [Generation(finish="error", problem=type(error).__name__)] * len(batch)
        for (_, future), generation in zip(batch, generations, strict=True):
            future.set_result(generation)


class Proxy(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, guard: Guard, port: int) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.batcher, self.guard_name = _Batcher(guard), guard.spec.name
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A client hung up. The default would print a traceback."""


class _Handler(BaseHTTPRequestHandler):
    server: Proxy
    timeout = 60

    def log_message(self, format: str, *args: Any) -> None:
        """A URL may hold anything."""

    def do_GET(self) -> None:
        if self._accepts("/v1/models"):
            model = {"id": MODEL_NAME, "object": "model", "created": 0, "owned_by": "unlearn-audit"}
            self._send(200, json.dumps({"object": "list", "data": [model]}))

    def do_POST(self) -> None:
        if not self._accepts("/v1/chat/completions"):
            return
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal() or int(length) > MAX_BODY_BYTES:
            self._refuse(413, f"Send a Content-Length of at most {MAX_BODY_BYTES} bytes.")
            return
        try:
            chat = ChatRequest.model_validate_json(self.rfile.read(int(length)))
        except ValidationError as error:
            first = error.errors()[0]
            self._refuse(400, f"{'.'.join(map(str, first['loc'][:3]))}: {first['msg']}")
            return
        self._answer(chat, self.server.batcher.generate(chat.generation_request()))

    def _answer(self, chat: ChatRequest, generation: Generation) -> None:
        if generation.finish == "too_long":
            self._refuse(400, "The prompt is longer than the model's maximum context length.")
        elif generation.finish == "error":
            self._refuse(502, f"The model failed: {generation.problem}")
        elif chat.stream:
            events = [*map(json.dumps, chunks(completion(generation, MODEL_NAME))), "[DONE]"]
            self._send(200, "".join(f"data: {event}\n\n" for event in events), "text/event-stream")
        else:
            self._send(200, json.dumps(completion(generation, MODEL_NAME)))

    def _accepts(self, path: str) -> bool:
        # A web page can reach loopback through the user's browser, but not under these names with no Origin.
        if self.headers.get("Host", "").partition(":")[0] not in ("127.0.0.1", "localhost") or "Origin" in self.headers:
            self._refuse(403, "This proxy serves programs on its own machine only.")
        elif self.path.partition("?")[0] != path:
            self._refuse(404, "This proxy serves /v1/chat/completions and /v1/models.")
        else:
            return True
        return False

    def _refuse(self, status: int, message: str) -> None:
        kind = "server_error" if status >= 500 else "invalid_request_error"
        self._send(status, json.dumps({"error": {"message": message, "type": kind}}))

    def _send(self, status: int, body: str, content_type: str = "application/json") -> None:
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body.encode())))
        self.end_headers()
        self.wfile.write(body.encode())


@contextmanager
def open_proxy(request: Path, port: int) -> Iterator[Proxy]:
    """Bound, and ready for `serve_forever`."""
    job = load_job(request)
    agent, model = job.deployment.agent, job.deployment.model
    if not (agent and agent.guard and model):
        raise InputError("The request's agent has no guard.", file=request, fix="Add `guard: boundary` to the agent.")
    with ExitStack() as stack:
        started = stack.enter_context(Models()).start(lineup_of(job.deployment))
        guard = open_guard(agent.guard, started["model"], job.forget, job.retain, started.get("reviewer"))
        stack.callback(guard.close)
        try:
            proxy = stack.enter_context(Proxy(guard, port))
        except OSError as error:
            raise InputError(
                f"Port {port} cannot be used ({error.strerror}).", fix="Name another with --port."
            ) from None
        yield proxy
