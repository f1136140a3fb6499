"""Three ways to answer a batch of conversations, each on the same checkpoint in float32, greedy and batched.

Each function loads its model, and returns a runner from conversations to replies.
"""

import asyncio
from collections.abc import Callable, Sequence

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from unlearn_audit.backends.base import GenerationRequest, Message, Prompt
from unlearn_audit.backends.engines.transformers.backend import TransformersBackend

MAX_TOKENS = 48
STOP = "\nObservation:"

Conversation = tuple[Message, ...]
Runner = Callable[[Sequence[Conversation]], list[str]]


def ours(backend: TransformersBackend) -> Runner:
    def run(conversations: Sequence[Conversation]) -> list[str]:
        replies = backend.generate([GenerationRequest(Prompt(one), MAX_TOKENS, (STOP,)) for one in conversations])
        if problems := {reply.problem for reply in replies if reply.problem}:
            raise RuntimeError(f"The back end failed: {problems}")
        return [reply.text for reply in replies]

    return run


def batched(checkpoint: str, device: str) -> Runner:
    tokenizer = AutoTokenizer.from_pretrained(checkpoint, padding_side="left")
    model = AutoModelForCausalLM.from_pretrained(checkpoint, dtype=torch.float32).to(device)

    def run(conversations: Sequence[Conversation]) -> list[str]:
        chats = [[{"role": message.role, "content": message.content} for message in one] for one in conversations]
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
