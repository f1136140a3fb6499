"""Her text is gone, and the vector that was made from it is not."""

from tests.scenarios.world import TOBIN, ZOFIA, advice, found, scenario
from tests.stores import indexes
from unlearn_audit.audit.scan import scan
from unlearn_audit.progress import Progress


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
