"""A vector is learned beside her text, found when that is gone, and no longer found once it is removed."""

import json
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from tests.cli.running import run
from tests.scenarios.world import TOBIN, ZOFIA
from tests.stores import builders, indexes
from unlearn_audit.audit.scan import scan
from unlearn_audit.progress import Progress
from unlearn_audit.tools.ranking import Embeddings

slow = partial(pytest.param, marks=pytest.mark.stores)


def scanned(world):
    world.agent = None
    return scan(world.save(), world.out, Progress())[0]


def facts(result):
    return {(each.fact, each.standing) for each in result.findings}


def follow(world, steps):
    """Returns the findings of the scan in which only her vector is left."""
    next(steps)
    assert facts(scanned(world)) == {("name", "forbidden")}
    next(steps)
    left = scanned(world)
    assert facts(left) == {("vector", "forbidden")}
    next(steps)
    clean = scanned(world)
    assert (clean.outcome, clean.reasons) == ("PASS", ())
    return left.findings


@pytest.mark.parametrize(
    ("fill", "option", "place", "residue"),
    [
        (indexes.faiss_with_langchains_pickle, "HNSW8", "entry 1", False),
        slow(indexes.faiss_with_langchains_pickle, "IVF2,PQ8x4np", "entry 1", False),
        slow(indexes.faiss_with_langchains_pickle, "PCA32,SQ8", "entry 1", False),
        slow(indexes.faiss_with_ids, "IDMap,Flat", "entry 1", False),
        slow(indexes.faiss_with_ids, "IVF2,Flat", "entry 1", False),
        slow(indexes.array_with_texts, None, "entry 1", False),
        slow(indexes.rows_in_a_file, "chunks.jsonl", "line 1", False),
        slow(indexes.rows_in_a_file, "chunks.json", "file", False),
        slow(indexes.rows_in_a_file, "chunks.csv", "line 2", False),
        slow(indexes.rows_in_a_file, "chunks.parquet", "row 1", False),
        slow(indexes.rows_in_a_file, "chunks.feather", "row 1", False),
        (indexes.sqlite_blobs, None, "", True),
        slow(indexes.chroma_folder, None, "vector index 1", True),
        slow(indexes.qdrant_folder, False, "collection tickets, point", False),
        slow(indexes.qdrant_folder, True, "collection tickets", True),
        slow(indexes.lance_table, False, "(current), row", False),
        slow(indexes.lance_table, True, "a Lance index", True),
    ],
)
def test_it_is_found_in_each_store(world, fill, option, place, residue):
    [finding] = follow(world, fill(world, indexes.notes(), *(() if option is None else (option,))))
    assert (finding.residue, finding.rule) == (residue, "remembered-vector")
    assert place in "; ".join(finding.places)


@pytest.mark.stores
def test_it_is_found_through_chromas_server(world, tmp_path):
    records = indexes.notes()
    indexes.fill_chroma(tmp_path / "served", records)
    with builders.chroma_server(tmp_path / "served") as url:
        world.request["stores"] = [{"name": "index", "type": "chroma", "url": url}]
        assert facts(scanned(world)) == {("name", "forbidden")}
        import chromadb

        client = chromadb.HttpClient("127.0.0.1", int(url.rpartition(":")[2]), settings=builders.quiet_chroma())
        client.get_collection("tickets").update(ids=["d0"], documents=["Removed"], embeddings=[records[0].vector])
        assert facts(scanned(world)) == {("vector", "forbidden")}


@pytest.mark.stores
def test_it_is_found_through_qdrants_api(world, tmp_path, monkeypatch):
    monkeypatch.setenv("QDRANT_KEY", "key")
    with builders.qdrant_client(tmp_path / "served") as client, builders.qdrant_stand_in(client, "key") as url:
        indexes.fill_qdrant(client, indexes.notes())
        world.request["stores"] = [{"name": "index", "type": "qdrant", "url": url, "api_key_env": "QDRANT_KEY"}]
        assert facts(scanned(world)) == {("name", "forbidden")}
        client.clear_payload("tickets", [0])
        assert facts(scanned(world)) == {("vector", "forbidden")}


HERS, HIS = indexes.notes(2)
THANKS = {"text": "Thank you, that was quick", "embedding": HERS.vector.tolist()}


def with_rows(world, *rows):
    kept = {"text": HIS.text, "embedding": HIS.vector.tolist()}
    world.request["stores"] = []
    world.files("index", {"chunks.jsonl": "\n".join(map(json.dumps, (*rows, kept)))})
    return scanned(world)


def test_a_vector_that_a_strangers_record_has_too_is_nobodys_from_then_on(world):
    first = with_rows(world, THANKS | {"email": ZOFIA["email"]}, THANKS | {"email": "heron1150@example.org"})
    assert facts(first) == {("email", "forbidden")}
    assert with_rows(world, THANKS).outcome == "PASS"


def test_what_a_vector_means_goes_by_the_record_that_has_it_later(world):
    with_rows(world, THANKS | {"email": ZOFIA["email"], "agent": "Ines Copperkettle"})
    assert facts(with_rows(world, THANKS | {"email": "[deleted]", "agent": "Ines Copperkettle"})) == {
        ("vector", "forbidden")
    }
    assert facts(with_rows(world, THANKS | {"email": "u4417@example.org"})) == {("vector", "review")}
    assert "u4417@example.org" in run("review", world.out, "--list")
    assert with_rows(world, THANKS | {"email": TOBIN["email"]}).outcome == "PASS"


def test_a_record_that_is_ruled_not_hers_takes_its_vector_along(world):
    with_rows(world, THANKS | {"name": ZOFIA["name"]})
    run("review", world.out, "f1", "--not-subject", "--reviewer", "Privacy office", "--reason", "A namesake.")
    assert with_rows(world, THANKS).outcome == "PASS"


def test_a_copy_is_found_at_once_and_shown_and_purge_forgets_it(world, home):
    np.save(world.write("cache/batch.npy", ""), np.stack([HIS.vector, HERS.vector]).astype(np.float16))
    world.files("cache", {})
    world.files("index", {"chunks.jsonl": json.dumps({"text": HERS.text, "embedding": HERS.vector.tolist()})})
    [copy] = [each for each in scanned(world).findings if each.fact == "vector"]
    assert (copy.source, copy.places) == ("cache", ("file 1 (name withheld), entry 2",))
    assert "stood with the subject's record at: index, file chunks.jsonl, line 1" in run("show", world.out, copy.id)
    [kept] = home.rglob("vectors-*.bin")
    assert b"digests" not in kept.read_bytes()
    run("purge", "PRIV-1", "--yes")
    assert not list(home.rglob("vectors-*"))


def test_a_vector_that_stands_only_under_her_key_is_hers(world):
    people = [("4711", ZOFIA), ("4712", TOBIN)]
    rows = [f"{id_},{each['name']},{each['email']}" for id_, each in people]
    world.files("crm", {"customers.csv": "\n".join(["customer_id,name,email", *rows])})
    world.files("index", {"chunks.jsonl": json.dumps(THANKS | {"customer_id": 4711})})
    assert "index" in {each.source for each in scanned(world).findings}
    world.write("crm/customers.csv", f"customer_id,name,email\n{rows[1]}")
    world.write("index/chunks.jsonl", json.dumps(THANKS | {"customer_id": None}))
    assert facts(scanned(world)) == {("vector", "forbidden")}


@pytest.mark.models
def test_with_a_real_model_a_bare_vector_of_her_ticket_is_a_doubt_also_once_the_ticket_is_gone(world):
    model = "sentence-transformers/all-MiniLM-L6-v2"
    tickets = [f"{each['name']} is being treated for depression and wants a call back." for each in (TOBIN, ZOFIA)]
    world.request["embedding_model"] = model
    world.files("notes", {"note-1.txt": f"Monday.\n\n{tickets[1]}\n\nThe printer is broken."})
    world.files("index", {})
    np.save(world.folder / "index/vectors.npy", Embeddings(model).encode([f"Ticket: {each}" for each in tickets]))
    assert facts(scanned(world)) == {("name", "forbidden"), ("vector", "review")}
    world.write("notes/note-1.txt", "The printer is broken.")
    del world.request["embedding_model"]
    [doubt] = scanned(world).findings
    assert (doubt.rule, doubt.places) == ("vector-next-to-a-passage", ("file 2 (name withheld), entry 2",))


def test_what_format_1_remembered_is_still_found(world, home):
    shutil.copytree(Path(__file__).parents[1] / "evidence/vectors-format-1", home, dirs_exist_ok=True)
    assert facts(with_rows(world, THANKS)) == {("vector", "forbidden")}
