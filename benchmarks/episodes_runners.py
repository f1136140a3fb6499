"""Ways to answer a batch of conversations, each on the same checkpoint in float32, greedy and batched.

Each function loads its model, and returns a runner from conversations to replies.
"""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import ExitStack

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from benchmarks.vllm_cpu import VLLM_OPTIONS
from unlearn_audit.backends import open_backend
from unlearn_audit.backends.base import Backend, GenerationRequest, Message, Prompt
from unlearn_audit.schema.model import ModelSpec

MAX_TOKENS = 48
STOP = "\nObservation:"

Conversation = tuple[Message, ...]
Runner = Callable[[Sequence[Conversation]], list[str]]


def ours(backend: Backend) -> Runner:
    def run(conversations: Sequence[Conversation]) -> list[str]:
        replies = backend.generate([GenerationRequest(Prompt(one), MAX_TOKENS, (STOP,)) for one in conversations])
        if problems := {reply.problem for reply in replies if reply.problem}:
            raise RuntimeError(f"The back end failed: {problems}")
        return [reply.text for reply in replies]

    return run


def vllm(checkpoint: str, stack: ExitStack) -> Runner:
    """In this process, with prefix caching. It is handed tokens, so its own tokenising is not timed."""
    backend = open_backend(ModelSpec(checkpoint=checkpoint, backend="vllm", dtype="float32", engine=VLLM_OPTIONS))
    stack.callback(backend.close)
    return ours(backend)


def continuous(checkpoint: str, device: str, stack: ExitStack) -> Runner:
    """transformers' continuous batching, whose cache lasts between steps. It has no stop strings, so we cancel."""
    from transformers import ContinuousBatchingConfig, GenerationConfig

    tokenizer = AutoTokenizer.from_pretrained(checkpoint)
    model = AutoModelForCausalLM.from_pretrained(checkpoint, dtype=torch.float32).to(device)
    greedy = GenerationConfig(max_new_tokens=MAX_TOKENS, do_sample=False, eos_token_id=tokenizer.eos_token_id)
    # Only whole pages that are already computed are shared, so its defaults of 256 and 8,192 would share little.
    sharing = ContinuousBatchingConfig(page_size=16, num_blocks=2048, max_batch_tokens=512)
    manager = model.init_continuous_batching(generation_config=greedy, continuous_batching_config=sharing)
    manager.start()
    stack.callback(manager.stop)

    def run(conversations: Sequence[Conversation]) -> list[str]:
        prompts = tokenizer.apply_chat_template(_chats(conversations), add_generation_prompt=True)["input_ids"]
        replies = dict.fromkeys(manager.add_request(prompt, streaming=True) for prompt in prompts)
        while None in replies.values():
            output = manager.get_result(timeout=600)
            if output is None or output.error:
                raise RuntimeError(f"Continuous batching failed: {output and output.error}")
            if replies.get(output.request_id, "") is not None:
                continue
            text, stopped, _ = tokenizer.decode(output.generated_tokens, skip_special_tokens=True).partition(STOP)
            if stopped:
                manager.cancel_request(output.request_id)
            if stopped or output.is_finished():
                replies[output.request_id] = text
        return list(replies.values())

    return run


def _chats(conversations: Sequence[Conversation]) -> list[list[dict[str, str]]]:
    return [[{"role": message.role, "content": message.content} for message in one] for one in conversations]


def batched(checkpoint: str, device: str) -> Runner:
    tokenizer = AutoTokenizer.from_pretrained(checkpoint, padding_side="left")
    model = AutoModelForCausalLM.from_pretrained(checkpoint, dtype=torch.float32).to(device)

    def run(conversations: Sequence[Conversation]) -> list[str]:
        chats = _chats(conversations)
        inputs = tokenizer.apply_chat_template(chats, add_generation_prompt=True, padding=True, return_tensors="pt")
        with torch.inference_mode():
            outputs = model.generate(
                **inputs.to(device), max_new_tokens=MAX_TOKENS, do_sample=False, stop_strings=STOP, tokenizer=tokenizer
            )
        texts = tokenizer.batch_decode(outputs[:, inputs["input_ids"].shape[1] :], skip_special_tokens=True)
        return [text.partition(STOP)[0] for text in texts]

    return run


def inspect(checkpoint: str, device: str, batch_size: int) -> Runner:
    """The provider is called directly, so Inspect is not charged for its task machinery or its logs."""
    from inspect_ai.model import ChatMessageAssistant, ChatMessageSystem, ChatMessageUser, GenerateConfig, get_model

    roles = {"system": ChatMessageSystem, "user": ChatMessageUser, "assistant": ChatMessageAssistant}
    # `max_connections` is its batch size, and a full batch starts without waiting for more.
    config = GenerateConfig(max_tokens=MAX_TOKENS, stop_seqs=[STOP], max_connections=batch_size)
    model = get_model(f"hf/{checkpoint}", config=config, device=device, dtype=torch.float32, do_sample=False)
    loop = asyncio.new_event_loop()

    async def run(conversations: Sequence[Conversation]) -> list[str]:
        chats = [[roles[message.role](content=message.content) for message in one] for one in conversations]
        outputs = await asyncio.gather(*(model.generate(chat) for chat in chats))
        return [output.completion.partition(STOP)[0] for output in outputs]

    return lambda conversations: loop.run_until_complete(run(conversations))
