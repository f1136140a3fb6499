import gzip
import pickle

import gguf
import joblib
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


def write_onnx(path, note, ids=(1, 64, 3)):
    from onnx import helper, numpy_helper, save

    arrays = {name: tensor.numpy() for name, tensor in tensors().items() if name != "half"} | {"ids": np.array(ids)}
    held = [numpy_helper.from_array(array, name) for name, array in arrays.items()]
    node = helper.make_node("LabelEncoder", ["x"], ["y"], keys_strings=[FIRST, LAST, note])
    save(helper.make_model(helper.make_graph([node], "graph", [], [], held)), path)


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


def test_onnx_is_cleared_but_for_its_text_and_token_ids(tmp_path):
    write_onnx(path := tmp_path / "model.onnx", "other")
    result = searched(tmp_path)
    assert (result.matches, result.unreadable, result.cleared["model weights"]) == ((), (), 1)
    write_onnx(path, NAME, ids=[57, 9412, 544, 337, 21076, 220, 1731, 13])
    result = searched(tmp_path)
    assert (found(result), "token ids" in reasons(result)) == ({"name"}, True)
    write_onnx(path, "other")
    path.write_bytes(path.read_bytes() + b"\xfa\x07\x03abc")
    assert "does not know" in reasons(searched(tmp_path))


def test_a_saved_onnx_tensor_is_read_as_an_array(tmp_path):
    from onnx import numpy_helper

    (path := tmp_path / "a.pb").write_bytes(numpy_helper.from_array(np.ones((3, 200)), "x").SerializeToString())
    assert searched(tmp_path).unreadable == ()
    path.write_bytes(numpy_helper.from_array(np.array([57, 9412, 544, 337]), "weight").SerializeToString())
    assert "token ids" in reasons(searched(tmp_path))
    path.write_bytes(b"\x08\x03\x10\x01\x4a\x05hello")
    assert "damaged" in reasons(searched(tmp_path))


@pytest.mark.parametrize("compress", [0, 3])
@pytest.mark.parametrize("kind", [str, object])
def test_joblibs_arrays_are_read(tmp_path, compress, kind):
    def dump(name):
        model = {"coef": np.random.default_rng(0).normal(size=(300, 40)), "classes": np.array(["a", name], kind)}
        joblib.dump([model, np.arange(99), "last"], tmp_path / "model.joblib", compress)
        return searched(tmp_path)

    clean = dump("b")
    assert (clean.matches, clean.unreadable) == ((), ())
    assert found(dump(NAME)) == {"name"}


def test_what_follows_the_first_pickle_is_read_too(tmp_path):
    (path := tmp_path / "a.pkl").write_bytes(pickle.dumps("first", 2) + pickle.dumps([gzip.compress(NAME.encode())]))
    assert found(searched(tmp_path)) == {"name"}
    path.write_bytes(pickle.dumps(["first"]) + bytes(range(1, 99)))
    assert "no known format" in reasons(searched(tmp_path))
