"""The vLLM back end, in this process. It is handed tokens, so its prompts are the transformers back end's exactly."""

import os
import re
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

from unlearn_audit.backends.base import Prompt
from unlearn_audit.backends.local import ADAPTER_FIX, SAMPLE_TEXT, Decode, LocalBackend, Score, loading
from unlearn_audit.backends.quiet import silent_children
from unlearn_audit.backends.sizes import VLLM_CONTEXT
from unlearn_audit.errors import InputError, MissingExtraError
from unlearn_audit.schema.model import ModelSpec
from unlearn_audit.schema.traces import TokenScores

_LORA_RANKS = (8, 16, 32, 64, 128, 256, 320, 512)


class EngineAbortedError(RuntimeError):
    """vLLM gave up on a request."""


class VllmBackend(LocalBackend):
    def __init__(self, spec: ModelSpec) -> None:
        if not find_spec("vllm"):
            raise MissingExtraError("The vLLM back end", "vllm")
        # A forked engine would inherit our threads' locks and our open database.
        os.environ.setdefault("VLLM_WORKER_MULTIPROC_METHOD", "spawn")
        super().__init__(spec)
        config = self.checkpoint.read_json("config.json")
        self._config = config | (config.get("text_config") or {})
        self._lora: Any = None
        options = self._engine_options()
        fix = "Check `engine`, and lower `context_length` if memory is short. `vllm serve` prints the reason."
        with loading("checkpoint", fix), silent_children():
            from vllm import LLM

            self._engine: Any = LLM(**options)
        self.context_length = self._engine.llm_engine.model_config.max_model_len
        try:
            self._adapter_changes_output = self._attach_adapter() if self.adapter_folder else None
        except BaseException:
            self.close()
            raise

    def adapter_changes_output(self) -> bool | None:
        return self._adapter_changes_output

    def decode_tokens(self, jobs: Sequence[Decode]) -> Sequence[list[int] | Exception]:
        settings = [
            {
                "max_tokens": job.max_tokens,
                "temperature": job.temperature,
                "seed": job.seed if job.temperature > 0 else None,
                "stop": list(job.stop),
                "stop_token_ids": sorted(self.end_tokens),
                "skip_special_tokens": False,
                "spaces_between_special_tokens": False,
            }
            for job in jobs
        ]
        outputs = self._run([job.prompt for job in jobs], settings)
        return [output if isinstance(output, Exception) else list(output.outputs[0].token_ids) for output in outputs]

    def score_tokens(self, jobs: Sequence[Score]) -> Sequence[TokenScores | Exception]:
        settings = {"max_tokens": 1, "temperature": 0, "prompt_logprobs": 0, "detokenize": False}
        outputs = self._run([job.tokens for job in jobs], [settings] * len(jobs))
        return [
            out if isinstance(out, Exception) else _scores(job, out) for job, out in zip(jobs, outputs, strict=True)
        ]

    def close(self) -> None:
        if self._engine is not None:
            self._engine.llm_engine.engine_core.shutdown()
            self._engine = None
        super().close()

    def _run(self, prompts: Sequence[list[int]], settings: Sequence[dict[str, Any]]) -> list[Any]:
        """One request that vLLM rejects fails the whole call, so a call that fails is halved."""
        from vllm import SamplingParams

        if not prompts:
            return []
        try:
            outputs = self._engine.generate(
                [{"prompt_token_ids": tokens} for tokens in prompts],
                [SamplingParams(**setting) for setting in settings],
                lora_request=self._lora,
                use_tqdm=False,
            )
        except Exception as error:
            if len(prompts) == 1 or type(error).__name__ == "EngineDeadError":
                return [error] * len(prompts)
            half = len(prompts) // 2
            return self._run(prompts[:half], settings[:half]) + self._run(prompts[half:], settings[half:])
        return [out if out.outputs[0].finish_reason in ("stop", "length") else EngineAbortedError() for out in outputs]

    def _engine_options(self) -> dict[str, Any]:
        import torch

        spec, trained_for = self.spec, self._config.get("max_position_embeddings")
        on_cpu = not torch.backends.cuda.is_built()
        options: dict[str, Any] = {
            "model": str(self.checkpoint_folder),
            "dtype": "float32" if spec.dtype == "auto" and on_cpu else spec.dtype,
            "trust_remote_code": spec.trust_remote_code,
            "max_model_len": min(spec.context_length or VLLM_CONTEXT, trained_for)
            if trained_for
            else spec.context_length,
            # With Mistral's own tokenizer, vLLM would look for stop strings in other text than ours.
            "tokenizer_mode": "hf",
            "enable_prefix_caching": True,
            # Otherwise the checkpoint's own penalties and sampling options apply.
            "generation_config": "vllm",
            "use_tqdm_on_load": False,
        }
        if on_cpu:
            # That build dies when it splits the prompt of a request with a seed.
            options["enable_chunked_prefill"] = False
        if spec.batch_size:
            options["max_num_seqs"] = spec.batch_size
        if self.adapter_folder:
            rank = self._adapter_rank()
            options |= {"enable_lora": True, "max_lora_rank": next((r for r in _LORA_RANKS if r >= rank), rank)}
        return options | spec.engine

    def _adapter_rank(self) -> int:
        """Also checks the fit. vLLM skips layers that the model lacks, and pads a matrix that is too small."""
        from peft import load_peft_weights

        with loading("adapter", ADAPTER_FIX):
            weights = load_peft_weights(str(self.adapter_folder), device="cpu")
            shapes = {name: tensor.shape for name, tensor in weights.items() if ".lora_A." in name}
            for name, shape in shapes.items():
                layer = re.search(r"(?<!encoder)\.layers\.(\d+)\.", name)
                reads_hidden = layer and re.search(r"\.(q|k|v|up|gate)_proj\.", name)
                if (layer and int(layer[1]) >= self._config.get("num_hidden_layers", 1 << 20)) or (
                    reads_hidden and shape[-1] != self._config.get("hidden_size", shape[-1])
                ):
                    raise InputError("The adapter does not fit the checkpoint.", fix=ADAPTER_FIX, place="model.adapter")
            return int(max(shape[0] for shape in shapes.values()))

    def _attach_adapter(self) -> bool:
        """An adapter whose names match nothing is accepted and does nothing, so its effect is measured."""
        from vllm.lora.request import LoRARequest

        before = self._fingerprint()
        self._lora = LoRARequest("audited", 1, str(self.adapter_folder))
        return any(abs(old - new) > 1e-3 for old, new in zip(before, self._fingerprint(), strict=True))

    def _fingerprint(self) -> tuple[float, ...]:
        with loading("adapter", ADAPTER_FIX):
            (scores,) = self.score_tokens([Score(self.encode(Prompt(prefill=SAMPLE_TEXT)), 1)])
            if isinstance(scores, Exception):
                raise scores
        return scores.logprobs


def _scores(job: Score, output: Any) -> TokenScores:
    entries = [output.prompt_logprobs[at][job.tokens[at]] for at in range(job.start, len(job.tokens))]
    greedy = tuple(entry.rank == 1 for entry in entries) if job.detail else ()
    return TokenScores(logprobs=tuple(entry.logprob for entry in entries), greedy=greedy)


from_spec = VllmBackend
