"""Vector stores as their own libraries write them.

Each is a generator over a world and some records, with hers first. It fills the store and yields; takes her text away
as people do, which leaves her vector, and yields; and then removes that too.
"""

import json
import pickle
import shutil
import sqlite3
import uuid
import zlib
from contextlib import closing
from datetime import timedelta
from typing import NamedTuple

import numpy as np

from tests.scenarios.world import RETAINED, ZOFIA
from tests.stores import builders

LENGTH = 64


class Note(NamedTuple):
    text: str
    vector: np.ndarray


def embedded(text, length=LENGTH):
    """Not normalised, so a store that measures by cosine keeps other numbers than it was given."""
    return Note(text, np.random.default_rng(zlib.crc32(text.encode())).normal(size=length).astype(np.float32))


def notes(count=5, length=LENGTH):
    others = [f"{RETAINED[number % 4]['name']} asks after parcel {number}" for number in range(count - 1)]
    return [embedded(text, length) for text in (f"{ZOFIA['name']} asks about her chemotherapy", *others)]


def matrix(records):
    return np.array([each.vector for each in records])


class Docstore:
    """Pickles as LangChain's does."""

    def __init__(self, documents):
        self._dict = documents


def faiss_with_langchains_pickle(world, records, factory="Flat"):
    import faiss

    def save_texts(kept):
        documents = {str(uuid.UUID(int=at + 1)): {"page_content": records[at].text, "metadata": {}} for at in kept}
        world.write("index/index.pkl", pickle.dumps((Docstore(documents), dict(enumerate(documents)))))

    def save_index(vectors):
        index.reset()
        index.add(vectors)
        faiss.write_index(index, str(world.folder / "index/index.faiss"))

    index = faiss.index_factory(LENGTH, factory)
    index.train(np.random.default_rng(0).normal(size=(700, LENGTH)))
    world.store("index", "files", "index")
    save_texts(range(len(records)))
    save_index(matrix(records))
    yield
    save_texts(range(1, len(records)))
    yield
    save_index(matrix(records[1:]))
    yield


def faiss_with_ids(world, records, factory="IDMap,Flat"):
    import faiss

    rows = [json.dumps({"id": 70 + 3 * at, "text": each.text}) for at, each in enumerate(records)]
    index = faiss.index_factory(LENGTH, factory)
    index.train(np.random.default_rng(0).normal(size=(200, LENGTH)))
    index.add_with_ids(matrix(records), 70 + 3 * np.arange(len(records)))
    world.store("index", "files", "index")
    world.write("index/chunks.jsonl", "\n".join(reversed(rows)))
    faiss.write_index(index, str(world.folder / "index/search.index"))
    yield
    world.write("index/chunks.jsonl", "\n".join(rows[1:]))
    yield
    index.remove_ids(np.array([70]))
    faiss.write_index(index, str(world.folder / "index/search.index"))
    yield


def array_with_texts(world, records):
    world.store("index", "files", "index")
    world.write("index/texts.json", json.dumps([each.text for each in records]))
    np.save(world.folder / "index/embeddings.npy", matrix(records))
    yield
    world.write("index/texts.json", json.dumps([each.text for each in records[1:]]))
    yield
    np.save(world.folder / "index/embeddings.npy", matrix(records[1:]))
    yield


def rows_in_a_file(world, records, name="chunks.jsonl"):
    import pandas as pd

    def save(rows):
        table, path = pd.DataFrame(rows), world.write(f"index/{name}", "")
        {
            ".jsonl": lambda: table.to_json(path, orient="records", lines=True),
            ".json": lambda: table.to_json(path, orient="records", indent=1),
            ".csv": lambda: table.to_csv(path, index=False),
            ".parquet": lambda: table.to_parquet(path),
            ".feather": lambda: table.to_feather(path),
        }[path.suffix]()

    rows = [{"text": each.text, "embedding": each.vector.tolist()} for each in records]
    world.store("index", "files", "index")
    save(rows)
    yield
    save([rows[0] | {"text": "A customer asks about her chemotherapy"}, *rows[1:]])
    yield
    save(rows[1:])
    yield


def sqlite_blobs(world, records):
    world.store("index", "sql", "index.db")
    with closing(sqlite3.connect(world.folder / "index.db", isolation_level=None)) as connection:
        connection.execute("CREATE TABLE chunks (id INTEGER PRIMARY KEY, text, embedding BLOB)")
        connection.executemany("INSERT INTO chunks VALUES (NULL, ?, ?)", [(t, v.tobytes()) for t, v in records])
        yield
        connection.executescript(
            "UPDATE chunks SET text = NULL WHERE id = 1; VACUUM; "
            "PRAGMA secure_delete = OFF; DELETE FROM chunks WHERE id = 1"
        )
        yield
        connection.execute("VACUUM")
        yield


def fill_chroma(folder, records, first=0):
    with builders.chroma_client(folder) as client:
        settings = {"hnsw": {"space": "cosine", "sync_threshold": 3, "batch_size": 3}}
        collection = client.create_collection("tickets", configuration=settings, embedding_function=None)
        ids = [f"d{first + at}" for at in range(len(records))]
        collection.add(ids=ids, documents=[each.text for each in records], embeddings=matrix(records))


def chroma_folder(world, records):
    folder = world.folder / "chroma"
    fill_chroma(folder, records)
    world.store("index", "chroma", "chroma")
    yield
    with builders.chroma_client(folder) as client:
        collection = client.get_collection("tickets")
        collection.delete(ids=["d0"])
        later = [embedded(f"Opening hours, part {number}") for number in range(4)]  # so that it empties its log
        collection.add(ids=[t for t, _ in later], documents=[t for t, _ in later], embeddings=matrix(later))
    with closing(sqlite3.connect(folder / "chroma.sqlite3", isolation_level=None)) as connection:
        connection.execute("INSERT INTO embedding_fulltext_search (embedding_fulltext_search) VALUES ('rebuild')")
        connection.execute("VACUUM")
    yield
    shutil.rmtree(folder)
    fill_chroma(folder, records[1:], first=1)
    yield


def fill_qdrant(client, records):
    from qdrant_client.models import Distance, PointStruct, VectorParams

    client.create_collection("tickets", {"body": VectorParams(size=len(records[0].vector), distance=Distance.COSINE)})
    points = [PointStruct(id=n, vector={"body": v.tolist()}, payload={"text": t}) for n, (t, v) in enumerate(records)]
    client.upsert("tickets", points)


def qdrant_folder(world, records, deleted=False):
    def vacuum():
        with closing(sqlite3.connect(storage)) as connection:
            connection.execute("VACUUM")

    folder = world.folder / "qdrant"
    storage = folder / "collection/tickets/storage.sqlite"
    with builders.qdrant_client(folder) as client:
        fill_qdrant(client, records)
    world.store("index", "qdrant", "qdrant")
    yield
    for step in ("blank", "delete"):
        with builders.qdrant_client(folder) as client:
            connection = client._client.collections["tickets"].storage.storage
            connection.execute("PRAGMA secure_delete = OFF")  # as everywhere but on Debian
            if step == "blank":
                client.clear_payload("tickets", [0])
                connection.execute("VACUUM")
            if deleted or step == "delete":
                client.delete("tickets", [0])
        if step == "delete":
            vacuum()
        yield


def lance_table(world, records, indexed=False):
    import lance
    import pyarrow as pa

    def forget_history():
        lance.dataset(path).update({"n": "0"}, "n < 0")
        lance.dataset(path).cleanup_old_versions(timedelta(0), delete_unverified=True)

    path = world.folder / "tickets.lance"
    vectors = pa.FixedSizeListArray.from_arrays(pa.array(matrix(records).ravel()), LENGTH)
    table = pa.table({"n": range(len(records)), "text": [each.text for each in records], "vector": vectors})
    table = lance.write_dataset(table, path, max_rows_per_file=1 if indexed else 100)
    if indexed:
        table.create_index("vector", "IVF_FLAT", num_partitions=1, metric="cosine")
    world.store("index", "files", "tickets.lance")
    yield
    if indexed:  # Her file goes whole, so there is nothing to compact, and the index is not touched.
        table.delete("n = 0")
    else:
        table.update({"text": "'[deleted]'"}, "n = 0")
        table.optimize.compact_files(materialize_deletions_threshold=0)
    forget_history()
    yield
    table = lance.dataset(path)
    if indexed:
        table.create_index("vector", "IVF_FLAT", num_partitions=1, replace=True)
    else:
        table.delete("n = 0")
        table.optimize.compact_files(materialize_deletions_threshold=0)
    forget_history()
    yield


def pgvector_table(world, records, url, deleted=False):
    length = len(records[0].vector)
    rows = ", ".join(f"({at}, '{each.text}', '{each.vector.tolist()}')" for at, each in enumerate(records))
    builders.run_sql(
        url,
        f"""CREATE EXTENSION vector;
        CREATE TABLE chunks (id int PRIMARY KEY, body text, embedding vector({length}));
        INSERT INTO chunks VALUES {rows}; CREATE INDEX ON chunks USING hnsw (embedding vector_cosine_ops)""",
    )
    world.request.setdefault("stores", []).append({"name": "index", "type": "sql", "url": url})
    yield
    builders.run_sql(url, f"{'DELETE FROM chunks' if deleted else 'UPDATE chunks SET body = NULL'} WHERE id = 0")
    builders.run_sql(url, "CHECKPOINT")
    yield
    for statement in ("DELETE FROM chunks WHERE id = 0", "VACUUM FULL chunks", "CHECKPOINT"):
        builders.run_sql(url, statement)
    yield
