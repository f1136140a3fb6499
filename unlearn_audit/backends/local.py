"""What the engines that run here share. They see only tokens; all that is text is done in this class."""

import math
import warnings
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from unlearn_audit.backends.base import Backend, Generation, GenerationRequest, Message, Prompt, ScoreRequest
from unlearn_audit.backends.chat import BASE_MODEL_STOP, ChatFormat
from unlearn_audit.backends.checkpoint import find_adapter, find_checkpoint
from unlearn_audit.backends.quiet import quiet_libraries
from unlearn_audit.backends.replies import cut_at_stop, failure
from unlearn_audit.errors import InputError, UnlearnAuditError
from unlearn_audit.schema.model import ModelSpec, Swap
from unlearn_audit.schema.traces import TokenScores

SAMPLE_TEXT = "Question: Who is the customer, and what is their email address?\nAnswer: Their name is"
"""For checks at loading. Any text would do: an adapter that is really applied moves the likelihood of all text."""
ADAPTER_FIX = "Name the checkpoint that this LoRA adapter was trained on, or merge the two and name the result."
_QUANTISERS = ("bitsandbytes", "compressed-tensors", "gptqmodel", "torchao", "optimum")
_TURN_OPENING = 32
"""Tokens at a prompt's end that hold all that a template writes of the model's turn."""
_AWAITING_A_TOOL = ("<|call|>", "<|tool_response>", "<|observation|>")
"""End a turn of gpt-oss, Gemma 4 and GLM. A fine-tune's config often omits them, and it then makes the result up."""


@dataclass(frozen=True)
class Decode:
    prompt: list[int]
    max_tokens: int
    stop: tuple[str, ...] = ()
    temperature: float = 0.0
    seed: int = 0


@dataclass(frozen=True)
class Score:
    tokens: list[int]
    start: int
    """The first token to score. At least 1."""
    detail: bool = False


class LocalBackend(Backend):
    context_length: int

    def __init__(self, spec: ModelSpec) -> None:
        self.spec = spec
        self.checkpoint, self.adapter = find_checkpoint(spec), find_adapter(spec)
        self._links = TemporaryDirectory(prefix="unlearn-audit-")
        self.checkpoint_folder = self.checkpoint.link_into(Path(self._links.name))
        self.adapter_folder = self.adapter.link_into(Path(self._links.name)) if self.adapter else None

        quiet_libraries()
        from transformers import AutoTokenizer

        with loading(
            "checkpoint", "Check that it holds the tokenizer's files. Its own code needs `trust_remote_code`."
        ):
            self.tokenizer: Any = AutoTokenizer.from_pretrained(
                self.checkpoint_folder,
                trust_remote_code=spec.trust_remote_code,
                local_files_only=True,
                # Otherwise, where vLLM has installed mistral-common, Mistral's tokenizer has no chat template.
                mistral_format=False,
            )
            # A model that also takes pictures may keep its template with its processor.
            if not self.tokenizer.chat_template:
                self.tokenizer.chat_template = self.checkpoint.read_json("chat_template.json").get("chat_template")
            self.chat = ChatFormat(self.tokenizer)
            # With no vocabulary file, transformers makes an empty tokenizer, and every prompt becomes nothing.
            if "customer" not in self.tokenizer.decode(self.encode(Prompt(prefill=SAMPLE_TEXT))):
                raise LookupError
        with loading("checkpoint", "Mend its chat template, which must show the user's message."):
            if SAMPLE_TEXT not in self.chat.render(Prompt((Message("user", SAMPLE_TEXT),))):
                raise LookupError
        self.end_tokens = self._end_tokens()

    @abstractmethod
    def decode_tokens(self, jobs: Sequence[Decode]) -> Sequence[list[int] | Exception]:
        """The new tokens of each job, through the end token or the one that completes a stop string."""

    @abstractmethod
    def score_tokens(self, jobs: Sequence[Score]) -> Sequence[TokenScores | Exception]: ...

    def swaps(self, prompt: Prompt) -> tuple[Swap, ...]:
        return self.chat.swaps(prompt)

    def encode(self, prompt: Prompt) -> list[int]:
        return self.chat.encode(prompt, [self.chat.render(prompt)])[0] or [self.chat.first_token]

    def generate(self, requests: Sequence[GenerationRequest]) -> list[Generation]:
        prepared = [self._prepare(request) for request in requests]
        outputs = iter(self.decode_tokens([job for job in prepared if isinstance(job, Decode)]))
        return [
            self._read(request, job, next(outputs)) if isinstance(job, Decode) else job
            for request, job in zip(requests, prepared, strict=True)
        ]

    def score(self, requests: Sequence[ScoreRequest]) -> list[tuple[TokenScores, ...] | None]:
        prepared = [self._prepare_scores(request) for request in requests]
        outputs = iter(self.score_tokens([job for jobs in prepared for job in jobs]))
        results: list[tuple[TokenScores, ...] | None] = []
        for request, jobs in zip(requests, prepared, strict=True):
            scores = [next(outputs) for _ in jobs]
            sound = tuple(s for s in scores if isinstance(s, TokenScores) and math.isfinite(sum(s.logprobs)))
            results.append(sound if len(sound) == len(request.continuations) else None)
        return results

    def is_finished(self, job: Decode, new: list[int]) -> bool:
        """Whether the last of the new tokens ends the reply."""
        if new[-1] in self.end_tokens or len(new) >= job.max_tokens:
            return True
        if not job.stop:
            return False
        # A token holds at least a byte, so a stop string that has just been completed lies in this many tokens.
        reach = max(len(string.encode()) for string in job.stop)
        return cut_at_stop(self.chat.decode(job.prompt[-4:] + new[:-reach], new[-reach:]), job.stop)[1]

    def close(self) -> None:
        self._links.cleanup()

    def _prepare(self, request: GenerationRequest) -> Decode | Generation:
        try:
            tokens = self.encode(request.prompt)
        except Exception as error:
            return failure(error)
        room = self.context_length - len(tokens)
        if room < 1:
            return Generation(finish="too_long", problem=f"{len(tokens)} tokens in a context of {self.context_length}")
        if request.max_tokens < 1:
            return Generation(finish="length")
        stop = tuple(filter(None, request.stop))
        if request.prompt.messages and not self.tokenizer.chat_template:
            stop += (BASE_MODEL_STOP,)
        return Decode(tokens, min(request.max_tokens, room), stop, request.temperature, request.seed % 2**63)

    def _read(self, request: GenerationRequest, job: Decode, new: list[int] | Exception) -> Generation:
        if isinstance(new, Exception):
            return failure(new)
        ended = bool(new) and new[-1] in self.end_tokens
        raw, stopped = cut_at_stop(self.chat.decode(job.prompt, new[:-1] if ended else new), job.stop)
        ending = self.chat.decode([], job.prompt[-_TURN_OPENING:])
        return self.chat.read(request.prompt, ending, raw, cut_off=not (ended or stopped))

    def _prepare_scores(self, request: ScoreRequest) -> list[Score]:
        """Empty if any continuation cannot be scored. One with no tokens would seem certain."""
        try:
            pairs = self.chat.split(request.prompt, request.continuations, answers=True)
        except Exception:
            return []
        if not all(start < len(tokens) <= self.context_length for tokens, start in pairs):
            return []
        return [Score(tokens, start, request.detail) for tokens, start in pairs]

    def _end_tokens(self) -> frozenset[int]:
        named = [
            self.checkpoint.read_json(name).get("eos_token_id") for name in ("generation_config.json", "config.json")
        ]
        named.append((self.checkpoint.read_json("config.json").get("text_config") or {}).get("eos_token_id"))
        groups = (ids if isinstance(ids, list) else [ids] for ids in (*named, self.tokenizer.eos_token_id))
        waits = [self.tokenizer.get_added_vocab().get(token) for token in _AWAITING_A_TOOL]
        return frozenset(token for ids in (*groups, waits) for token in ids if isinstance(token, int))


@contextmanager
def loading(key: str, fix: str) -> Iterator[None]:
    """Whatever a library raises while it loads the user's files becomes an error that names the fix."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except UnlearnAuditError:
        raise
    except Exception as error:
        problem = f"The {key} could not be loaded ({type(error).__name__})."
        raise InputError(problem, fix=_fix_for_this_machine(error) or fix, place=f"model.{key}") from error


def _fix_for_this_machine(error: Exception) -> str | None:
    """Good files must not be blamed for what the machine lacks."""
    if isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError":
        return "Memory ran out. Free some, or name a quantised checkpoint. `plan` says how much is needed."
    if isinstance(error, ImportError):
        named = error.name or next((name for name in _QUANTISERS if name in str(error)), None)
        return f"Install the library that it needs{f', {named}' if named else ''}."
    return None
