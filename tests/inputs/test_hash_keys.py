import pytest

from unlearn_audit.errors import InputError
from unlearn_audit.inputs import load_job


def test_an_unset_key_is_refused_at_its_place_and_not_quoted(world, monkeypatch):
    monkeypatch.setenv("AD_KEY", "a key")
    world.request["hash_keys"] = ["AD_KEY", "typed-the-secret-itself"]
    with pytest.raises(InputError, match="not set") as raised:
        load_job(world.save())
    assert "request.yaml" in str(raised.value)
    assert "line" in raised.value.place
    assert "secret-itself" not in str(raised.value)
