"""Start each kind of engine on a checkpoint: real vLLM without a GPU, and a stand-in for its server."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager, suppress
from importlib.util import find_spec
from tempfile import TemporaryFile
from unittest.mock import patch

import httpx
import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from tests.backends.openai_server import Response, serve_raw
from unlearn_audit.backends import open_backend
from unlearn_audit.backends.replies import cut_at_stop
from unlearn_audit.schema.model import ModelSpec

VLLM_ENVIRONMENT = {"VLLM_CPU_KVCACHE_SPACE": "1", "VLLM_CPU_OMP_THREADS_BIND": "nobind", "VLLM_NO_USAGE_STATS": "1"}
VLLM_OPTIONS = {"enforce_eager": "true"}


def needs(*modules):
    if missing := [module for module in modules if not find_spec(module)]:
        pytest.skip(f"needs {', '.join(missing)}")


@contextmanager
def vllm_backend(checkpoint, **keys):
    needs("vllm")
    spec = ModelSpec(checkpoint=str(checkpoint), backend="vllm", engine=VLLM_OPTIONS, **keys)
    with patch.dict(os.environ, VLLM_ENVIRONMENT), closing(open_backend(spec)) as backend:
        yield backend


@contextmanager
def vllm_server(checkpoint, *options):
    """Gives the URL of a real vLLM server, whose model is called `served`."""
    needs("vllm")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "vllm.entrypoints.openai.api_server", "--model", str(checkpoint), *options]
    command += ["--served-model-name", "served", "--host", "127.0.0.1", "--port", str(port)]
    command += ["--dtype", "float32", "--enforce-eager", "--generation-config", "vllm"]
    environment = os.environ | VLLM_ENVIRONMENT | {"VLLM_LOGGING_LEVEL": "INFO"}
    with TemporaryFile("w+") as log, subprocess.Popen(command, env=environment, stdout=log, stderr=log) as server:
        try:
            deadline = time.monotonic() + 600
            while not _is_up(port):
                if server.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise RuntimeError(f"vLLM did not start:\n{log.read()[-4000:]}")
                time.sleep(0.5)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.terminate()


def _is_up(port):
    with suppress(httpx.TransportError):
        return httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success
    return False


@contextmanager
def imitation_server(checkpoint):
    """The checkpoint behind vLLM's dialect of the API, run by transformers' own `generate`."""
    model, tokenizer = AutoModelForCausalLM.from_pretrained(checkpoint), AutoTokenizer.from_pretrained(checkpoint)
    lock = threading.Lock()

    def encode(body):
        if "prompt" in body:
            return tokenizer(body["prompt"]).input_ids
        flags = {"add_generation_prompt": True} | {key: body[key] for key in body if key.startswith(("add_", "cont"))}
        text = tokenizer.apply_chat_template(_parsed(body["messages"]), body.get("tools"), tokenize=False, **flags)
        return tokenizer(text, add_special_tokens=False).input_ids

    @torch.no_grad()
    def handle(_path, body, _headers):
        with lock:
            try:
                ids = torch.tensor([encode(body)])
            except TypeError:
                return Response(400, {"error": "The text is not valid Unicode."})
            if ids.shape[1] + body["max_tokens"] > model.config.max_position_embeddings:
                return Response(400, {"error": "This model's maximum context length is too small."})
            torch.manual_seed(body.get("seed", 0))
            sampling = {"do_sample": True, "temperature": float(body["temperature"])} if body.get("temperature") else {}
            new = model.generate(ids, max_new_tokens=body["max_tokens"], **sampling)[0, ids.shape[1] :].tolist()
            text, stopped = cut_at_stop(tokenizer.decode(new, skip_special_tokens=True), body.get("stop", ()))
            choice = {"text": text} if "prompt" in body else {"message": {"content": text}}
            choice["finish_reason"] = "stop" if stopped or new[-1] == tokenizer.eos_token_id else "length"
            if "prompt_logprobs" in body:
                choice["prompt_logprobs"] = [None] + [
                    {token: {"logprob": row[token].item(), "rank": int((row >= row[token]).sum())}}
                    for row, token in zip(model(ids).logits[0].log_softmax(-1), ids[0, 1:].tolist(), strict=False)
                ]
            return Response(200, {"choices": [choice], "usage": {"prompt_tokens": ids.shape[1]}})

    with serve_raw(handle) as url:
        yield url


def _parsed(messages):
    for call in (call for message in messages for call in message.get("tool_calls", ())):
        call["function"]["arguments"] = json.loads(call["function"]["arguments"])
    return messages
