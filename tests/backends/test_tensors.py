import numpy as np
from safetensors.numpy import save_file

from unlearn_audit.backends.tensors import tensors_digest
from unlearn_audit.schema.model import ModelSpec


def digest(folder, shards, metadata=None):
    folder.mkdir()
    (folder / "config.json").write_text("{}")
    for number, tensors in enumerate(shards):
        save_file(tensors, folder / f"model-{number}.safetensors", metadata)
    return tensors_digest(ModelSpec(checkpoint=str(folder)))


def test_only_a_change_to_the_numbers_changes_it(tmp_path):
    up, down = np.arange(6.0), np.ones(4)
    whole = digest(tmp_path / "whole", [{"up": up, "down": down}])
    assert digest(tmp_path / "split", [{"down": down}, {"up": up}], {"note": "saved again"}) == whole
    assert digest(tmp_path / "trained", [{"up": up + 1e-6, "down": down}]) != whole
