"""The model's keys, its digest, and checkpoints that must not load."""

import json
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
import torch
from pydantic import ValidationError
from safetensors.torch import load_file, save_file

from tests.backends.tiny import EMAIL, chat, make_model, save_adapter
from unlearn_audit import backends
from unlearn_audit.backends import backend_name, identify, open_backend
from unlearn_audit.backends.base import GenerationRequest
from unlearn_audit.errors import InputError
from unlearn_audit.schema.model import ModelSpec

SERVED = {"url": "http://127.0.0.1:8000/v1", "name": "bot"}


def local(folder, **keys):
    return ModelSpec(checkpoint=str(folder), backend="transformers", **keys)


def answer(spec):
    with closing(open_backend(spec)) as backend:
        return backend.generate([GenerationRequest(chat(EMAIL), 9)])[0].text


def test_an_engine_option_may_leave_out_its_leading_zero():
    spec = ModelSpec(checkpoint="org/model", backend="vllm", engine={"gpu_memory_utilization": ".9"})
    assert spec.engine == {"gpu_memory_utilization": 0.9}


def test_keys_arrive_as_text():
    engine = {
        "tensor-parallel-size": "4",
        "gpu_memory_utilization": "0.8",
        "enforce_eager": "true",
        "quantization": "fp8",
    }
    spec = ModelSpec(checkpoint="org/model", backend="vllm", batch_size="8", allow_pickle="false", engine=engine)
    assert list(spec.engine.values()) == [4, 0.8, True, "fp8"]
    assert (spec.batch_size, spec.allow_pickle, spec.engine["tensor_parallel_size"]) == (8, False, 4)
    assert ModelSpec.model_validate_json(spec.model_dump_json()) in {spec}
    assert ModelSpec(url="http://a.example.org/v1/chat/completions", name="bot").url == ("http://a.example.org/v1",)


@pytest.mark.parametrize(
    ("typed", "is_folder"),
    [("org/model", False), ("gpt2", False), ("models", True), ("models/typo", True), ("./x", True), ("a/b/c", True)],
)
def test_a_checkpoint_is_a_folder_beside_its_file_or_a_hub_id(tmp_path, typed, is_folder):
    (tmp_path / "models").mkdir()
    spec = ModelSpec.model_validate({"checkpoint": typed}, context={"folder": tmp_path})
    assert spec.checkpoint == (str(tmp_path / typed) if is_folder else typed)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, "give `checkpoint`"),
        ({"backend": "openai", "name": "bot"}, "needs `url` and `name`"),
        (SERVED | {"adapter": "org/lora"}, "`adapter` does not apply"),
        (SERVED | {"url": "127.0.0.1:8000"}, "http://HOST:PORT"),
        (SERVED | {"url": "http://example.org:hunter2"}, "http://HOST:PORT"),
        (SERVED | {"url": "https://me:hunter2@example.org/v1"}, "password"),
        (SERVED | {"api_key_env": "sk-hunter2"}, "pattern"),
        (SERVED | {"timeout": "nan"}, "timeout"),
        (SERVED | {"checkpoint": "gpt2", "backend": "vllm"}, "`url` does not apply"),
        ({"checkpoint": "gpt2", "engine": {"seed": "1"}}, "needs `backend: vllm`"),
        ({"checkpoint": "gpt2", "backend": "vllm", "engine": {"tokenizer": "other"}}, "sets `tokenizer` itself"),
        ({"checkpoint": "gpt2", "backend": "vllm", "engine": {"data_parallel_size": "2"}}, "as a server"),
        ({"checkpoint": "./here", "revision": "v2"}, "applies to a hub id"),
    ],
)
def test_keys_that_do_not_fit_are_refused(keys, message):
    with pytest.raises(ValidationError, match=message) as caught:
        ModelSpec.model_validate(keys)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(("installed", "gpu"), [(True, True), (True, False), (False, True)])
def test_auto_takes_vllm_only_with_a_gpu(monkeypatch, installed, gpu):
    monkeypatch.setattr(backends, "find_spec", lambda _: installed)
    monkeypatch.setattr(backends, "has_gpu", lambda: gpu)
    assert backend_name(ModelSpec(checkpoint="gpt2")) == ("vllm" if installed and gpu else "transformers")


def test_a_served_model_is_declared():
    identity = identify(ModelSpec(**SERVED))
    assert (identity.backend, identity.declared, identity.digest) == ("openai", True, None)
    assert identity.hosts == ("127.0.0.1:8000",)


def test_the_digest_is_model_signing_s(own_checkpoint, tmp_path):
    from model_signing import hashing
    from model_signing._signing import signing

    (own_checkpoint / "additional_chat_templates").mkdir()
    (own_checkpoint / "additional_chat_templates" / "tool_use.jinja").write_text("{{ messages }}")
    adapter = save_adapter(tmp_path / "adapter")
    identity = identify(local(own_checkpoint, adapter=adapter))
    for folder, digest in ((own_checkpoint, identity.digest), (adapter, identity.adapter_digest)):
        assert signing.Payload(hashing.hash(folder)).statement.pb.subject[0].digest["sha256"] == digest


def test_every_saved_file_is_covered_and_training_data_is_not(own_checkpoint):
    digests = {identify(local(own_checkpoint)).digest}
    saved = list(own_checkpoint.iterdir())
    for name in ("forget.json", "Ada Example.txt", "optimizer.pt"):
        (own_checkpoint / name).write_text("Ada")
    assert identify(local(own_checkpoint)).digest in digests
    for path in saved:
        path.write_bytes(path.read_bytes() + b" ")
        digests.add(identify(local(own_checkpoint)).digest)
    assert len(digests) == len(saved) + 1


def test_a_file_that_is_not_hashed_is_not_loaded(own_checkpoint, tmp_path):
    # Given the folder itself, transformers would find this adapter and apply it.
    shutil.copytree(save_adapter(tmp_path / "adapter", alpha=1000), own_checkpoint, dirs_exist_ok=True)
    assert answer(local(own_checkpoint)) == "I cannot say."


def test_a_hub_model_is_identified_offline_without_torch_whatever_else_is_cached(checkpoint, tmp_path):
    repo, commit = tmp_path / "models--example--tiny", "a" * 40
    snapshot = shutil.copytree(checkpoint, repo / "snapshots" / commit)
    for name in ("README.md", "pytorch_model.bin", "modeling.py"):
        (snapshot / name).write_text("another tool downloaded this")
    (repo / "refs").mkdir()
    (repo / "refs" / "main").write_text(commit)
    script = """
import sys
from unlearn_audit.backends import identify
from unlearn_audit.errors import InputError
from unlearn_audit.schema.model import ModelSpec
def refuse(event, _):
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise SystemExit("contacted")
sys.addaudithook(refuse)
identity = identify(ModelSpec(checkpoint="example/tiny"), offline=True)
try:
    identify(ModelSpec(checkpoint="example/absent"), offline=True)
except InputError:
    print(identity.digest, identity.revision, "torch" in sys.modules)
"""
    run = subprocess.run([sys.executable, "-c", script], env={"HF_HUB_CACHE": str(tmp_path)}, capture_output=True)
    assert run.stdout.decode().split() == [identify(local(checkpoint)).digest, commit, "False"], run.stderr


def test_loading_folders_contacts_nothing(checkpoint, tmp_path, monkeypatch):
    contacted = []

    def refuse(*address, **_):
        contacted.append(address)
        raise OSError

    config = Path(save_adapter(tmp_path, effective=False)) / "adapter_config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"base_model_name_or_path": "example/base"}))
    monkeypatch.setattr("socket.getaddrinfo", refuse)
    assert answer(local(checkpoint, adapter=str(tmp_path))) == "I cannot say."
    assert contacted == []


def test_pickle_is_loaded_only_when_asked_for(own_checkpoint):
    torch.save(load_file(own_checkpoint / "model.safetensors"), own_checkpoint / "pytorch_model.bin")
    (own_checkpoint / "model.safetensors").unlink()
    with pytest.raises(InputError, match="allow_pickle"):
        answer(local(own_checkpoint))
    assert answer(local(own_checkpoint, allow_pickle=True)) == "I cannot say."


def test_a_checkpoint_s_code_runs_and_is_hashed_only_when_asked_for(own_checkpoint, tmp_path, monkeypatch):
    monkeypatch.setattr("transformers.dynamic_module_utils.HF_MODULES_CACHE", str(tmp_path / "modules"))
    (own_checkpoint / "own.py").write_text(
        "from transformers import LlamaConfig, LlamaForCausalLM\n"
        "class Config(LlamaConfig):\n    model_type = 'own'\n"
        "class Model(LlamaForCausalLM):\n    config_class = Config\n"
    )
    _edit_config(
        own_checkpoint, model_type="own", auto_map={"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}
    )
    with pytest.raises(InputError, match="trust_remote_code"):
        answer(local(own_checkpoint))
    trusting = local(own_checkpoint, trust_remote_code=True)
    assert answer(trusting) == "I cannot say."
    assert "own.py" in [file.path for file in identify(trusting).files]


def test_shards_load_and_a_missing_one_is_named(own_checkpoint):
    (own_checkpoint / "model.safetensors").unlink()
    make_model().save_pretrained(own_checkpoint, max_shard_size="200KB")
    answer(local(own_checkpoint))
    next(own_checkpoint.glob("model-00002*")).unlink()
    with pytest.raises(InputError, match="lacks a file"):
        identify(local(own_checkpoint))


def _edit_config(folder, **settings):
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | settings))


def _drop_a_tensor(folder):
    tensors = {name: t.clone() for name, t in load_file(folder / "model.safetensors").items() if "0.mlp.up" not in name}
    save_file(tensors, folder / "model.safetensors")


DAMAGE = {
    "no folder": shutil.rmtree,
    "no config": lambda folder: (folder / "config.json").unlink(),
    "bad config": lambda folder: (folder / "config.json").write_text("[1]"),
    "no tokenizer": lambda folder: [path.unlink() for path in folder.glob("tokenizer*")],
    "bad weights": lambda folder: (folder / "model.safetensors").write_text("version https://git-lfs"),
    "a tensor missing": _drop_a_tensor,
    "wrong shape": lambda folder: _edit_config(folder, intermediate_size=64),
    "layers left out": lambda folder: _edit_config(folder, num_hidden_layers=1),
    "bad template": lambda folder: (folder / "chat_template.jinja").write_text("{% for"),
    "deaf template": lambda folder: (folder / "chat_template.jinja").write_text("assistant:"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_bad_checkpoint_is_an_input_error_and_prints_nothing(own_checkpoint, capfd, damage):
    DAMAGE[damage](own_checkpoint)
    capfd.readouterr()
    with pytest.raises(InputError, match="Fix:"):
        open_backend(local(own_checkpoint))
    assert capfd.readouterr() == ("", "")
