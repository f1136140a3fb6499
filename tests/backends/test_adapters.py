"""I6: an adapter that does not fit must never be served as the base model."""

from contextlib import closing, contextmanager
from pathlib import Path

import pytest
import torch
from peft import PeftModel
from safetensors.torch import load_file, save_file
from transformers import AutoModelForCausalLM

from tests.backends.engines import vllm_backend
from tests.backends.tiny import save_adapter
from unlearn_audit.backends import open_backend
from unlearn_audit.backends.base import Prompt, ScoreRequest
from unlearn_audit.errors import InputError
from unlearn_audit.schema.model import ModelSpec


@pytest.fixture(params=["transformers", pytest.param("vllm", marks=pytest.mark.engines)])
def with_adapter(request, checkpoint):
    @contextmanager
    def start(adapter):
        if request.param == "vllm":
            with vllm_backend(checkpoint, adapter=adapter) as backend:
                yield backend
        else:
            spec = ModelSpec(checkpoint=str(checkpoint), adapter=adapter, backend="transformers")
            with closing(open_backend(spec)) as backend:
                yield backend

    return start


def test_an_adapter_is_applied_as_peft_applies_it(with_adapter, checkpoint, tmp_path):
    adapter = save_adapter(tmp_path, rank=32, alpha=64)
    with with_adapter(adapter) as backend:
        assert backend.adapter_changes_output() is True
        ids = torch.tensor(backend.encode(Prompt(prefill="Once upon a time there was a café.")))
        ((score,),) = backend.score([ScoreRequest(Prompt(), ("Once upon a time there was a café.",))])
    base = AutoModelForCausalLM.from_pretrained(checkpoint)

    def logprobs(model):
        return model(ids[None]).logits[0, :-1].log_softmax(-1).gather(1, ids[1:, None])[:, 0].tolist()

    assert score.logprobs != pytest.approx(logprobs(base), abs=0.5)
    assert score.logprobs == pytest.approx(logprobs(PeftModel.from_pretrained(base, adapter)), abs=1e-3)


def test_i6_an_adapter_that_changes_nothing_says_so(with_adapter, tmp_path):
    with with_adapter(save_adapter(tmp_path, effective=False)) as backend:
        assert backend.adapter_changes_output() is False


def test_i6_an_adapter_whose_names_match_nothing_is_caught(with_adapter, tmp_path):
    weights = Path(save_adapter(tmp_path)) / "adapter_model.safetensors"
    renamed = {name.replace(".layers.", ".language_model.layers."): t.clone() for name, t in load_file(weights).items()}
    save_file(renamed, weights)
    try:
        with with_adapter(str(tmp_path)) as backend:
            assert backend.adapter_changes_output() is False
    except InputError as error:
        assert error.place == "model.adapter"


@pytest.mark.parametrize("shape", [{"num_hidden_layers": 3}, {"hidden_size": 32}], ids=["deeper", "narrower"])
def test_i6_an_adapter_for_another_model_is_refused(with_adapter, tmp_path, shape):
    with pytest.raises(InputError, match="trained on"), with_adapter(save_adapter(tmp_path, **shape)):
        pass
