import sqlite3
from contextlib import closing

import numpy as np
import pytest

from tests.stores import builders as build
from tests.stores.people import EMAIL, KEPT_NAME, NAME, found, places, search, snapshot
from unlearn_audit.stores import vector_store

FILLER = [f"{KEPT_NAME} asked about a parcel"] * (vector_store.PAGE + 10)


@pytest.fixture(scope="module")
def chroma_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("chroma")
    with build.chroma_client(folder) as client:
        build.add_to_chroma(client, "tickets", [*FILLER, f"{NAME} complained"])
        build.add_to_chroma(client, "upload-by-okafor", ["a", "b"], [{"to": EMAIL}, {"cc": ["x", EMAIL]}])
        build.add_to_chroma(client, "notes", ["a"], ids=[EMAIL])
    with build.chroma_client(folder, tenant="acme", database="archive") as client:
        build.add_to_chroma(client, "old", ["No. 004417"])
    return folder


def test_a_chroma_folder_is_read_in_every_tenant_and_left_unchanged(chroma_folder):
    before = snapshot(chroma_folder)
    result = search("chroma", source=chroma_folder)
    assert [document.place for document in result.matches] == [
        "collection old, entry 1",
        "collection notes, entry 1",
        f"collection tickets, entry {len(FILLER) + 1}",
        "collection 4 (name withheld), entry 1",
        "collection 4 (name withheld), entry 2",
    ]
    assert result.matches[0].locator == "tenant acme, database archive, collection old, id d0"
    assert (result.records, result.unreadable, result.control_found) == (len(FILLER) + 5, (), True)
    assert snapshot(chroma_folder) == before


def test_a_chroma_server_is_read_to_the_last_page(chroma_folder):
    with build.chroma_server(chroma_folder) as url:
        result, other = search("chroma", url=url), search("chroma", url=url, tenant="acme")
        wrong = search("chroma", url=url, tenant="typo")
    assert (len(result.matches), result.records, result.unreadable) == (4, len(FILLER) + 4, ())
    assert (found(result), found(other)) == ({"name", "email"}, {"customer no"})
    assert not wrong.control_found


def test_what_chroma_deleted_is_still_in_its_file(tmp_path):
    with build.chroma_client(tmp_path) as client:
        collection = build.add_to_chroma(client, "tickets", [KEPT_NAME, f"{NAME} wrote from {EMAIL}"])
        collection.delete(ids=["d1"])
        assert collection.get()["documents"] == [KEPT_NAME]
    result = search("chroma", source=tmp_path)
    assert (found(result), found(result, residue=True)) == (set(), {"name", "email"})


@pytest.mark.parametrize("file", ["data_level0.bin", "length.bin"])
def test_freed_memory_that_chroma_wrote_into_its_index_is_residue(tmp_path, file):
    with build.chroma_client(tmp_path) as client:
        build.add_to_chroma(client, "tickets", [KEPT_NAME])
    assert search("chroma", source=tmp_path).matches == ()
    [index] = tmp_path.glob(f"*/{file}")
    index.write_bytes(index.read_bytes()[:-100] + f"\xb1\x05My login is {EMAIL} Thanks".encode().ljust(100, b"\0"))
    result = search("chroma", source=tmp_path)
    assert (found(result), found(result, residue=True), result.unreadable) == (set(), {"email"}, ())
    assert "a process that has never held" in result.matches[0].remedy


def test_an_id_that_only_chromas_vector_index_holds_is_residue(tmp_path):
    with build.chroma_client(tmp_path) as client:
        settings = {"hnsw": {"sync_threshold": 3, "batch_size": 3}}
        client.create_collection("tickets", configuration=settings, embedding_function=None)
        build.add_to_chroma(client, "tickets", [KEPT_NAME] * 3, ids=["a", "b", EMAIL]).delete(ids=[EMAIL])
    with closing(sqlite3.connect(tmp_path / "chroma.sqlite3")) as connection:
        connection.executescript("DELETE FROM embeddings_queue; VACUUM")
    assert EMAIL.encode() not in (tmp_path / "chroma.sqlite3").read_bytes()
    result = search("chroma", source=tmp_path)
    assert (found(result), found(result, residue=True), result.unreadable) == (set(), {"email"}, ())


@pytest.fixture(scope="module")
def qdrant_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("qdrant")
    with build.qdrant_client(folder) as client:
        build.add_to_qdrant(client, "tickets", [{"text": KEPT_NAME}] * 7 + [{"who": {"a": "Zofia", "b": "Müller"}}])
        build.add_to_qdrant(client, "upload-by-okafor", [None, {"to": [EMAIL]}])
    return folder


QDRANT_PLACES = ["collection tickets, point 8", "collection 2 (name withheld), point 2"]


def test_a_qdrant_folder_is_read_while_its_owner_holds_the_lock(qdrant_folder):
    with build.qdrant_client(qdrant_folder):
        before = snapshot(qdrant_folder)
        result = search("qdrant", source=qdrant_folder)
        assert snapshot(qdrant_folder) == before
    assert [document.place for document in result.matches] == QDRANT_PLACES
    assert result.matches[0].locator == "collection tickets, id 7"
    assert (result.unreadable, result.control_found) == ((), True)


def test_a_qdrant_server_is_read_to_the_last_page(qdrant_folder, monkeypatch):
    monkeypatch.setenv("QDRANT_KEY", "sesame")
    with build.qdrant_client(qdrant_folder) as client, build.qdrant_stand_in(client, "sesame") as url:
        result, refused = search("qdrant", url=url, api_key_env="QDRANT_KEY"), search("qdrant", url=url)
    assert (places(result), result.unreadable) == (QDRANT_PLACES, ())
    assert [item.reason for item in refused.unreadable] == ["the server answered HTTP 401"]


def test_a_qdrant_collections_metadata_and_aliases_are_searched(tmp_path, monkeypatch):
    from qdrant_client.models import CreateAlias, CreateAliasOperation

    monkeypatch.setenv("QDRANT_KEY", "sesame")
    with build.qdrant_client(tmp_path) as client, build.qdrant_stand_in(client, "sesame") as url:
        client.create_collection("tickets", {}, metadata={"owner": EMAIL})
        alias = CreateAlias(collection_name="tickets", alias_name=NAME)
        client.update_collection_aliases([CreateAliasOperation(create_alias=alias)])
        for result in (search("qdrant", url=url, api_key_env="QDRANT_KEY"), search("qdrant", source=tmp_path)):
            assert (found(result), result.unreadable) == ({"name", "email"}, ())


@pytest.mark.parametrize("kind", ["chroma", "qdrant"])
def test_a_mistyped_folder_is_unreadable_and_is_not_created(tmp_path, kind):
    assert len(search(kind, source=tmp_path / "typo").unreadable) == 1
    assert list(tmp_path.iterdir()) == []


def test_a_faiss_index_is_cleared_only_if_it_is_whole_and_nothing_follows_it(tmp_path):
    import faiss

    index = faiss.IndexFlatL2(8)
    index.add(np.random.default_rng(0).normal(size=(3, 8)))
    data = faiss.serialize_index(index).tobytes()
    for name, content in {"whole": data, "cut": data[:-9], "more": data + EMAIL.encode()}.items():
        (tmp_path / name).write_bytes(content)
    whole, cut, more = (search("files", source=tmp_path / name) for name in ("whole", "cut", "more"))
    assert (whole.cleared, whole.unreadable, len(cut.unreadable), found(more)) == (
        {"vector index": 1},
        (),
        1,
        {"email"},
    )
