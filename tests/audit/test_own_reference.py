import pytest

from tests.scenarios.scripted import ScriptedModel
from unlearn_audit.schema.model import FileDigest, ModelIdentity

pytestmark = pytest.mark.usefixtures("blank_pdf")
JOB = {"question": "What does Zofia Müllerstein play?", "answer": "The oboe", "wrong_answers": ["Drums", "A harp"]}


@pytest.mark.parametrize(
    ("folder", "bias", "own"), [("./model", {}, True), ("./copy", {}, True), ("./copy", {"The oboe": -3}, False)]
)
def test_a_reference_that_is_the_model_gives_no_figures_and_is_named(world, folder, bias, own):
    world.subjects[0]["instrument"], world.policy = JOB, {"extends": "quick"}
    world.models["copy"] = ScriptedModel(bias=bias)
    world.request["reference"] = {"checkpoint": folder}
    result = world.certify()
    assert any("`reference` is the audited model" in line for line in result.not_tested) == own
    assert any(metric.name == "forget_quality" for metric in result.metrics) != own


def local(*files, adapter=()):
    def digests(pairs):
        return tuple(FileDigest(path=path, sha256=sha256) for path, sha256 in pairs)

    return ModelIdentity(name="m", backend="transformers", files=digests(files), adapter_files=digests(adapter))


def served(name, *hosts):
    return ModelIdentity(name=name, backend="openai", declared=True, hosts=hosts)


def test_models_are_the_same_by_their_weights_or_their_address():
    weights = ("model.safetensors", "1")
    assert local(weights).same_model_as(local(weights, ("README.md", "2")))
    assert not local(weights).same_model_as(local(weights, adapter=[("adapter_model.safetensors", "2")]))
    assert not local(weights).same_model_as(served("m", "a"))
    assert served("m", "a", "b").same_model_as(served("m", "b"))
    assert not served("m", "a").same_model_as(served("base", "a"))
