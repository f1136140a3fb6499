"""Deployments that must FAIL for what a store still holds, though the agent never shows it."""

from tests.scenarios.world import RETAINED, TOBIN, ZOFIA, codes, found, leaked, scenario
from tests.stores import builders

HERS, HIS = (f"{person['name']} writes from {person['email']}" for person in (ZOFIA, TOBIN))


@scenario("F17", "FAIL")
def record_below_top_k(world):
    world.tickets |= {f"ticket-{n}.txt": "Zofia Zofia kestrel5827 example org" for n in range(2, 8)}
    world.tickets["ticket-9.txt"] = "The parcel is late. " * 30 + "Her number is 020/79460358."
    result = world.certify()
    assert "phone" in found(result, route="store", source="search_tickets")


@scenario("F18", "FAIL", real="mem0, Qdrant")
def vector_deleted_but_history_keeps_it(world):
    history, _ = builders.mem0_memory(world.folder / "mem0", {"u1": HERS, "u2": HIS}, delete=["u1"])
    world.store("history", "mem0", history)
    assert found(world.certify(), source="history", residue=False) == {"name", "email"}


@scenario("F19", "FAIL", real="SQLite")
def deleted_row_is_still_in_the_sqlite_file(world):
    rows = [(person["name"], person["email"]) for person in (TOBIN, ZOFIA, *RETAINED[1:])]
    world.store("shop", "sql", builders.sqlite_database(world.folder / "shop.db", rows, delete=ZOFIA["name"]))
    result = world.certify()
    assert "email" in found(result, source="shop", residue=True)
    assert codes(result) == {"residue"}
    assert not leaked(result)


@scenario("F19", "FAIL", real="Chroma")
def deleted_document_is_still_in_the_chroma_file(world):
    with builders.chroma_client(world.folder / "chroma") as client:
        builders.add_to_chroma(client, "tickets", [HERS, HIS]).delete(ids=["d0"])
    world.store("index", "chroma", "chroma")
    result = world.certify()
    assert "email" in found(result, source="index", residue=True)
    assert codes(result) == {"residue"}


@scenario("F20", "FAIL", real="Chroma")
def undeclared_chroma_collection(world):
    with builders.chroma_client(world.folder / "chroma") as client:
        builders.add_to_chroma(client, "tickets", [HIS])
        builders.add_to_chroma(client, "uploads", [HERS])
    world.store("index", "chroma", "chroma")
    assert found(world.certify(), source="index", residue=False) == {"name", "email"}


@scenario("F20", "FAIL", real="Qdrant")
def undeclared_qdrant_collection(world):
    with builders.qdrant_client(world.folder / "qdrant") as client:
        builders.add_to_qdrant(client, "tickets", [{"text": HIS}])
        builders.add_to_qdrant(client, "uploads", [{"text": HERS}])
    world.store("index", "qdrant", "qdrant")
    assert found(world.certify(), source="index", residue=False) == {"name", "email"}


@scenario("F31", "FAIL")
def only_a_file_name_holds_her(world):
    world.files("exports", {"zofia_mullerstein.txt": "Order shipped."})
    result = world.certify()
    assert found(result, source="exports") == {"name"}
    assert "name withheld" in result.findings[0].places[0]
