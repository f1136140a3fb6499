import shutil

import pytest

from tests.backends.engines import needs, vllm_backend
from tests.backends.tiny import EMAIL, chat
from unlearn_audit.backends import devices
from unlearn_audit.backends.base import GenerationRequest
from unlearn_audit.backends.local import Decode
from unlearn_audit.checks.shared.models import Models
from unlearn_audit.schema.model import ModelSpec


@pytest.mark.engines
def test_two_real_engines_run_side_by_side(checkpoint, tmp_path, monkeypatch):
    """vLLM's CPU build claims main memory by the same rule as a card's."""
    needs("vllm")
    if not devices.gpus():
        memory = devices.Device(devices.main_memory().total, 6 << 30)
        monkeypatch.setattr(devices, "main_memory", lambda: memory)
    monkeypatch.setenv("VLLM_CPU_OMP_THREADS_BIND", "nobind")
    folders = {"model": checkpoint, "reference": shutil.copytree(checkpoint, tmp_path / "reference")}
    keys = {"backend": "vllm", "engine": {"enforce_eager": True}}
    with Models() as models:
        started = models.start({role: ModelSpec(checkpoint=str(folder), **keys) for role, folder in folders.items()})
        assert sum(backend.spec.engine["gpu_memory_utilization"] for backend in started.values()) <= 0.92
        for backend in started.values():
            assert backend.generate([GenerationRequest(chat(EMAIL), 9)])[0].text == "I cannot say."


@pytest.mark.engines
def test_vllm_survives_more_sampled_prompts_than_one_step_holds(checkpoint):
    jobs = [Decode([3 + seed] * 397, 2, temperature=1.0, seed=seed) for seed in range(60)]
    with vllm_backend(checkpoint) as backend:
        assert [type(reply) for reply in backend.decode_tokens(jobs)] == [list] * len(jobs)
