import gzip

import gguf
import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from tests.stores.customers import FIRST, LAST, reasons, searched
from tests.stores.people import NAME, found


def tensors():
    layers = torch.nn.Sequential(torch.nn.Linear(64, 64), torch.nn.BatchNorm1d(64)).state_dict()
    return layers | {
        "half": torch.randn(99).bfloat16(),
        "position_ids": torch.arange(512),
        "layer.qweight": torch.randint(-100, 100, (999,), dtype=torch.int8),
    }


def write_gguf(path, note):
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_description(note)
    writer.add_token_list([FIRST, LAST, "the"])
    writer.add_tensor("weight", np.random.default_rng(0).normal(size=(9, 7)).astype(np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


WRITERS = {
    "safetensors": lambda path, note: save_file(tensors(), path, {"note": note}),
    "torch": lambda path, note: torch.save({"model": tensors(), "note": note}, path),
    "gguf": write_gguf,
}


@pytest.mark.parametrize("name", WRITERS)
def test_weights_are_cleared_and_their_metadata_is_searched(tmp_path, name):
    WRITERS[name](tmp_path / "model.bin", "Tuned on tickets")
    result = searched(tmp_path)
    assert (result.matches, result.unreadable, result.cleared["model weights"]) == ((), (), 1)
    WRITERS[name](tmp_path / "model.bin", f"Tuned on the tickets of {NAME}")
    assert found(searched(tmp_path)) == {"name"}
    (tmp_path / "model.bin").write_bytes(gzip.compress((tmp_path / "model.bin").read_bytes()))
    result = searched(tmp_path)
    assert (found(result), result.unreadable) == ({"name"}, ())


@pytest.mark.parametrize("name", ["safetensors", "gguf"])
def test_bytes_after_the_last_tensor(tmp_path, name):
    WRITERS[name](path := tmp_path / "model.bin", "")
    path.write_bytes(path.read_bytes() + bytes(range(99)))
    assert "no tensor" in reasons(searched(tmp_path))


@pytest.mark.parametrize("save", [save_file, torch.save])
def test_a_tokenised_dataset_is_not_weights(tmp_path, save):
    save({"input_ids": torch.tensor([[57, 9412, 544, 337, 21076]]), "scores": torch.ones(3)}, tmp_path / "data.bin")
    assert "token ids" in reasons(searched(tmp_path))
