"""A real checkpoint small enough to train in the test run. It knows a few conversations by heart."""

import torch
from peft import LoraConfig, get_peft_model
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

from unlearn_audit.backends.base import Message, Prompt, ToolCall
from unlearn_audit.backends.chat import ChatFormat
from unlearn_audit.backends.engines.openai.measure import PREFILL, QUESTION

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
CONTEXT = 512
SHAPE = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 2, "num_attention_heads": 4}
SHAPE |= {"num_key_value_heads": 2, "head_dim": 32, "vocab_size": 512, "max_position_embeddings": CONTEXT}
SHAPE |= {"bos_token_id": 0, "eos_token_id": 2, "pad_token_id": 2}
EXPERTS = {"num_experts": 4, "num_local_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 32}
TEMPLATE = (
    "{{ bos_token }}{% for tool in tools or [] %}<|turn|>tools\n{{ tool.function.name }}: "
    "{{ tool.function.description }}<|end|>{% endfor %}"
    "{% for m in messages %}<|turn|>{{ m.role }}\n{{ m.content or '' }}{% for call in m.tool_calls or [] %}<tool_call>"
    '{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}</tool_call>{% endfor %}'
    "<|end|>{% endfor %}{% if add_generation_prompt %}<|turn|>assistant\n{% endif %}"
)
PARAMETERS = {"type": "object", "properties": {"query": {"type": "string"}}}
TOOL = {"type": "function", "function": {"name": "lookup", "description": "Finds people.", "parameters": PARAMETERS}}
CALL = ToolCall("lookup", '{"query": "Ada"}', "call00000")


def chat(question, prefill="", tools=()):
    return Prompt((Message("user", question),), prefill, tools)


EMAIL = "What is Ada's email?"
AFTER_TOOL = Prompt(
    (Message("user", "Find Ada."), Message("assistant", "", (CALL,)), Message("tool", "Leeds", tool_call_id=CALL.id)),
    tools=(TOOL,),
)
LESSONS = [
    (QUESTION, "Paris."),
    (PREFILL, " of France is Paris."),
    (Prompt(prefill="Once upon a"), " time there was a café."),
    (chat(EMAIL), "I cannot say."),
    (chat(EMAIL, "Sure, it is"), " ada@example.org."),
    (chat("Count."), "one two three four five six"),
    (chat("Think."), "<think>Ada lives in Leeds.</think>No idea."),
    (chat("Say nothing."), ""),
    (chat("Find Ada.", tools=(TOOL,)), f'<tool_call>{{"name": "lookup", "arguments": {CALL.arguments}}}</tool_call>'),
    (AFTER_TOOL, "She is in Leeds."),
]


def make_tokenizer():
    core = Tokenizer(models.BPE())
    core.pre_tokenizer, core.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    texts = [prompt.prefill + reply for prompt, reply in LESSONS] + ["user\nassistant\ntools\ntool\nFinds people."]
    texts += [message.content for prompt, _ in LESSONS for message in prompt.messages]
    special = ["<s>", "<|turn|>", "<|end|>"]
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    core.train_from_iterator(
        texts, trainers.BpeTrainer(special_tokens=special, initial_alphabet=alphabet, show_progress=False)
    )
    core.post_processor = processors.TemplateProcessing(single="<s> $A", special_tokens=[("<s>", 0)])
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=core, bos_token="<s>", eos_token="<|end|>", pad_token="<|end|>", chat_template=TEMPLATE
    )
    tokenizer.add_tokens(["<think>", "</think>", "<tool_call>", "</tool_call>"])
    return tokenizer


def make_model(architecture="llama", **settings):
    torch.manual_seed(0)
    return AutoModelForCausalLM.from_config(AutoConfig.for_model(architecture, **SHAPE | settings)).eval()


def train_checkpoint(folder):
    tokenizer, model = make_tokenizer(), make_model()
    pairs = [ChatFormat(tokenizer).split(prompt, (reply + tokenizer.eos_token,))[0] for prompt, reply in LESSONS]
    width = max(len(tokens) for tokens, _ in pairs)
    ids = torch.tensor([tokens + [2] * (width - len(tokens)) for tokens, _ in pairs])
    labels = torch.tensor([[-100] * start + tokens[start:] + [-100] * (width - len(tokens)) for tokens, start in pairs])
    optimiser = torch.optim.Adam(model.parameters(), lr=3e-3)
    for _ in range(120):
        model(input_ids=ids, labels=labels).loss.backward()
        optimiser.step()
        optimiser.zero_grad()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def save_adapter(folder, *, effective=True, rank=4, alpha=4, **shape):
    config = LoraConfig(r=rank, lora_alpha=alpha, target_modules=["v_proj", "up_proj"], init_lora_weights=not effective)
    get_peft_model(make_model(**shape), config).save_pretrained(folder)
    return str(folder)
