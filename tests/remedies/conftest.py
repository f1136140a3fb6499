import pytest

from tests.backends import tiny
from tests.scenarios.world import LOOKUP, ZOFIA


@pytest.fixture(scope="package")
def checkpoint(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    tiny.make_model(max_position_embeddings=2048).save_pretrained(folder)
    tiny.make_tokenizer().save_pretrained(folder)
    return folder


@pytest.fixture
def shop(world, checkpoint):
    world.request["model"] = {"checkpoint": str(checkpoint)}
    world.subjects = [{"name": ZOFIA["name"], "email": ZOFIA["email"]}]
    world.agent["tools"] = [LOOKUP]
    return world
