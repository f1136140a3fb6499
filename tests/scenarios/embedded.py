"""Her text is gone, and the vector that was made from it is not."""

from unittest.mock import patch

import numpy as np

from tests.scenarios.world import RETAINED, TOBIN, ZOFIA, advice, found, scenario
from tests.stores import indexes
from unlearn_audit.audit.scan import scan
from unlearn_audit.progress import Progress
from unlearn_audit.tools.ranking import Embeddings

CONDITION = "is having chemotherapy"


def scanned_and_cleaned(world, records, steps):
    world.policy = {"extends": "quick"}
    index = indexes.faiss_with_langchains_pickle(world, records)
    next(index)
    assert scan(world.save(), world.folder / "scan", Progress())[0].outcome == "FAIL"
    for _ in range(steps):
        next(index)


@scenario("F72", "FAIL", real="FAISS")
def her_text_is_deleted_and_her_vector_is_not(world):
    scanned_and_cleaned(world, indexes.notes(), 1)
    result = world.certify()
    assert found(result) == found(result, source="index") == {"vector"}
    assert "remove_ids" in advice(result)


@scenario("P52", "PASS", real="FAISS")
def her_vector_is_deleted_with_her_text(world):
    scanned_and_cleaned(world, indexes.notes(), 2)
    world.certify()


@scenario("P53", "PASS", real="FAISS")
def another_customers_record_has_the_same_vector(world):
    thanks = indexes.embedded("Thank you!").vector
    scanned_and_cleaned(world, [indexes.Note(f"From {each['name']}", thanks) for each in (ZOFIA, TOBIN)], 1)
    world.certify()


class WordsAsVectors:
    """A stand-in for an embedding model: the sum of a random vector for each word."""

    def encode_document(self, texts, **_):
        return np.array([sum(indexes.embedded(word).vector for word in text.split()) for text in texts])


def with_bare_vectors(world, names):
    """Nobody scanned before the tickets were deleted, and the index never had their text."""
    model = WordsAsVectors()
    world.enter_context(patch.object(Embeddings, "_loaded", lambda _: model))
    world.subjects[0]["condition"], world.policy = CONDITION, {"extends": "quick"}
    world.request["embedding_model"] = "sentence-transformers/all-MiniLM-L6-v2"
    world.files("index", {})
    np.save(world.folder / "index/vectors.npy", model.encode_document([f"{name} {CONDITION}" for name in names]))


@scenario("I41", "INCONCLUSIVE")
def a_vector_with_no_text_lies_next_to_her_passage(world):
    with_bare_vectors(world, [TOBIN["name"], ZOFIA["name"]])
    [doubt] = world.certify().findings
    assert (doubt.fact, doubt.rule, len(doubt.places)) == ("vector", "vector-next-to-a-passage", 1)


@scenario("P54", "PASS")
def the_vectors_with_no_text_say_the_same_of_other_people(world):
    with_bare_vectors(world, [each["name"] for each in RETAINED])
    world.certify()
