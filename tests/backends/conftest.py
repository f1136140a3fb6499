import shutil

import pytest


@pytest.fixture(scope="session")
def checkpoint(tmp_path_factory):
    from tests.backends.tiny import train_checkpoint

    return train_checkpoint(tmp_path_factory.mktemp("tiny"))


@pytest.fixture
def own_checkpoint(checkpoint, tmp_path):
    """A copy that the test may damage."""
    return shutil.copytree(checkpoint, tmp_path / "checkpoint")
