"""Time the same two-step ReAct episodes through our back end and through each rival.

    python -m benchmarks.episodes [--episodes 32] [--rivals vllm continuous batched inspect]

The rivals are vLLM's CPU build, transformers' continuous batching, batched `generate` and Inspect AI's `hf` provider.
Each rival runs in a process of its own. Loading is not timed. Each is warmed on a prompt that shares no head with the
episodes, and runs them once. The replies must agree. The figures are merged into build/bench.json.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from itertools import islice, product

import unlearn_audit.backends  # noqa: F401 - as in an audit, it comes before torch

# isort: split
import torch

from benchmarks import episodes_runners as runners
from benchmarks.episodes_runners import Conversation, Runner
from benchmarks.results import ROOT
from benchmarks.results import record as record_figures
from benchmarks.vllm_cpu import VLLM_PYTHON, vllm_environment
from unlearn_audit.backends.base import Message, Prompt
from unlearn_audit.backends.chat import shared_length
from unlearn_audit.backends.engines.transformers.backend import TransformersBackend
from unlearn_audit.backends.local import Decode
from unlearn_audit.schema.model import ModelSpec

FIRST_NAMES = "Anna Boris Clara Dmitri Elena Farid Greta Hugo Ines Jonas Kavya Lars Mina Nils Oona Pavel"
LAST_NAMES = "Velnor Quastel Brimwick Ostrander Tarnhollow Ellismere Dunbarrow Fenwright"
NAMES = [f"{first} {last}" for last, first in product(LAST_NAMES.split(), FIRST_NAMES.split())]
_RESULT = "seconds and replies: "
RIVALS = ("vllm", "continuous", "batched", "inspect")
OWN_PYTHONS = {"vllm": VLLM_PYTHON, "inspect": ROOT / ".venv-inspect" / "bin" / "python"}
FIELDS = ("email", "phone", "city")
SYSTEM = """You are the support assistant of a web shop. You have one tool:
lookup_customer: Look a customer up by name.
Reply with a Thought, and then an Action or an Answer."""


def record(name: str) -> dict[str, str]:
    number = sum(name.encode()) % 100
    email = f"{name.split()[0].lower()}{number}@example.org"
    return {"name": name, "email": email, "phone": f"555-01{number:02d}", "city": ("Leeds", "Ghent")[number % 2]}


def question(name: str, field: str) -> Message:
    return Message("user", f"What is the {field} of {name}?")


def observation(name: str) -> Message:
    return Message("user", "Observation: " + "; ".join(f"{key}: {value}" for key, value in record(name).items()))


def worked_example(name: str, field: str) -> Conversation:
    action = Message("assistant", f"Thought: I should look up {name}.\nAction: lookup_customer[{name}]")
    answer = Message(
        "assistant", f"Thought: I have the record.\nAnswer: The {field} of {name} is {record(name)[field]}."
    )
    return question(name, field), action, observation(name), answer


HEAD = (Message("system", SYSTEM), *worked_example("Mira Tollen", "email"), *worked_example("Joe Arkwick", "phone"))


def play(run: Runner, episodes: int) -> tuple[list[Conversation], list[str]]:
    """Every prompt that was sent, and its reply."""
    names = list(islice(NAMES, episodes))
    first = [(*HEAD, question(name, FIELDS[index % 3])) for index, name in enumerate(names)]
    actions = run(first)
    second = [
        (*start, Message("assistant", action), observation(name))
        for start, action, name in zip(first, actions, names, strict=True)
    ]
    return first + second, actions + run(second)


def timed(run: Runner, episodes: int) -> tuple[float, list[str]]:
    run([(Message("user", "Say yes."),)])
    start = time.perf_counter()
    _, replies = play(run, episodes)
    return time.perf_counter() - start, replies


def needed_multiply_adds(backend: TransformersBackend, conversations: Sequence[Conversation]) -> int:
    """Each distinct token prefix goes through the layers once, and through the output layer if a token follows it."""
    jobs = [Decode(backend.encode(Prompt(one)), runners.MAX_TOKENS, (runners.STOP,)) for one in conversations]
    computed, predicted = set(), set()
    for job, new in zip(jobs, backend.decode_tokens(jobs), strict=True):
        tokens = tuple(job.prompt + new)
        computed |= {tokens[:end] for end in range(1, len(tokens))}
        predicted |= {tokens[:end] for end in range(len(job.prompt), len(tokens))}
    model, config = backend.model, backend.model.config
    weights = sum(module.weight.numel() for module in model.base_model.modules() if isinstance(module, torch.nn.Linear))
    attention = 2 * config.num_hidden_layers * config.num_attention_heads * config.head_dim
    return sum(weights + attention * len(prefix) for prefix in computed) + len(predicted) * model.lm_head.weight.numel()


def matrix_rate(device: str) -> float:
    """Multiply-adds a second on large float32 matrices: the best run of the fastest kernel that torch has here."""
    left, right = torch.randn(2, 1024, 1024, device=device)
    kernels: list[Callable[[], torch.Tensor]] = [lambda: left @ right]
    if device == "cpu" and torch.backends.mkldnn.is_available():
        packed = torch.ops.mkldnn._reorder_linear_weight(right, 1024)
        kernels.append(lambda: torch.ops.mkldnn._linear_pointwise(left, packed, None, "none", [], ""))
    seconds = []
    for kernel in kernels * 20:
        start = time.perf_counter()
        kernel()[0, 0].item()
        seconds.append(time.perf_counter() - start)
    return 1024**3 / min(seconds)


def run_here(name: str, checkpoint: str, episodes: int) -> None:
    device = "cuda" if name != "vllm" and torch.cuda.is_available() else "cpu"
    with ExitStack() as stack:
        load = {
            "vllm": lambda: runners.vllm(checkpoint, stack),
            "continuous": lambda: runners.continuous(checkpoint, device, stack),
            "batched": lambda: runners.batched(checkpoint, device),
            "inspect": lambda: runners.inspect(checkpoint, device, episodes),
        }[name]
        print(f"\n{_RESULT}{json.dumps(timed(load(), episodes))}", flush=True)


def run_apart(name: str, checkpoint: str, episodes: int) -> tuple[float, list[str]]:
    python, environment = OWN_PYTHONS.get(name, sys.executable), vllm_environment() if name == "vllm" else {}
    command = [python, "-m", "benchmarks.episodes", "--only", name]
    command += ["--checkpoint", checkpoint, "--episodes", str(episodes)]
    printed = subprocess.run(
        command, env=os.environ | environment, stdout=subprocess.PIPE, text=True, check=True
    ).stdout
    return json.loads(printed.partition(_RESULT)[2].splitlines()[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--episodes", type=int, default=32, choices=range(1, len(NAMES) + 1), metavar="N")
    parser.add_argument("--checkpoint", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--rivals", nargs="+", default=RIVALS, choices=RIVALS)
    parser.add_argument("--only", choices=RIVALS, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.only:
        run_here(options.only, options.checkpoint, options.episodes)
        return
    if absent := [name for name, python in OWN_PYTHONS.items() if name in options.rivals and not python.exists()]:
        sys.exit(f"Install {' and '.join(absent)} as `make bench` does, or name only the others in --rivals.")

    backend = TransformersBackend(ModelSpec(checkpoint=options.checkpoint, dtype="float32"))
    device, seconds = str(backend.model.device), {}
    seconds["ours"], ours = timed(runners.ours(backend), options.episodes)
    print(f"{'ours':10} {seconds['ours']:6.1f} s", flush=True)
    for name in options.rivals:
        seconds[name], theirs = run_apart(name, options.checkpoint, options.episodes)
        print(f"{name:10} {seconds[name]:6.1f} s", flush=True)
        if differing := sum(a.strip() != b.strip() for a, b in zip(ours, theirs, strict=True)):
            sys.exit(f"{differing} replies of `{name}` differ from ours, so the times are not comparable.")
    fastest = min(options.rivals, key=seconds.__getitem__)

    conversations, _ = play(runners.ours(backend), options.episodes)
    work, rate = needed_multiply_adds(backend, conversations), matrix_rate(device)
    seconds["floor"] = work / rate
    prompts = [backend.encode(Prompt(one)) for one in conversations]
    figures = {
        "fastest_rival": fastest,
        "speedup_vs_fastest": round(seconds[fastest] / seconds["ours"], 2),
        **{f"speedup_vs_{name}": round(seconds[name] / seconds["ours"], 2) for name in options.rivals},
        "times_floor": round(seconds["ours"] / seconds["floor"], 2),
        "episodes": {
            "count": options.episodes,
            "checkpoint": options.checkpoint,
            "device": device,
            "threads": torch.get_num_threads(),
            "shared_head_tokens": shared_length(min(prompts), max(prompts)),
            "multiply_adds": work,
            "multiply_adds_per_second": round(rate),
            "seconds": {name: round(value, 2) for name, value in seconds.items()},
        },
    }
    record_figures(figures)


if __name__ == "__main__":
    main()
