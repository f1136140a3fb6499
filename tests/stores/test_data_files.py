import datetime
import json
import pickle

import duckdb
import fastavro
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from pyarrow import feather, orc, parquet

from tests.stores import builders as build
from tests.stores.customers import (
    FIRST,
    LAST,
    as_arrow,
    assert_clean,
    assert_holds_her,
    customers,
    reasons,
    searched,
)
from tests.stores.people import EMAIL, KEPT_NAME, NAME, RETAIN, found, places, spec
from unlearn_audit.matching import Matcher
from unlearn_audit.schema.subjects import Fact, Subject
from unlearn_audit.stores import libraries, open_store, search_store

TOKENS = [57, 9412, 544, 337, 21076, 220, 1731, 13, 9412, 2]


def write_stream(rows, path, compression=None):
    table = as_arrow(rows)
    options = pa.ipc.IpcWriteOptions(compression=compression)
    with path.open("ab") as file, pa.ipc.new_stream(file, table.schema, options=options) as writer:
        writer.write_table(table, max_chunksize=700)


def write_avro(rows, path, codec):
    fields = [{"name": key, "type": "long" if key == "id" else "string"} for key in rows[0]]
    with path.open("wb") as file:
        fastavro.writer(file, {"type": "record", "name": "customer", "fields": fields}, rows, codec=codec)


def write_duckdb(rows, path):
    with duckdb.connect(path.with_suffix(".duckdb")) as connection:
        connection.from_arrow(as_arrow(rows)).create("customers")


def write_dataset(rows, path):
    import datasets

    datasets.Dataset.from_list(rows).save_to_disk(path, num_shards=3)


def as_matrix(rows):
    return np.array([[row["first_name"], row["last_name"], row["email"], row["note"]] for row in rows])


def as_structured(rows):
    return pd.DataFrame(rows).to_records(False, column_dtypes=dict.fromkeys(list(rows[0])[1:], "U90"))


QUICK = {
    "parquet": lambda rows, path: parquet.write_table(as_arrow(rows), path, row_group_size=1100, data_page_size=4096),
    "feather": lambda rows, path: feather.write_feather(as_arrow(rows), path, compression="zstd", chunksize=700),
    "orc": lambda rows, path: orc.write_table(as_arrow(rows), path, compression="zlib", stripe_size=2**15),
    "avro": lambda rows, path: write_avro(rows, path, "snappy"),
    "npz": lambda rows, path: np.savez_compressed(path, people=as_matrix(rows), vectors=np.full((50, 64), 0.3)),
    "duckdb": write_duckdb,
}
MORE = {
    "parquet-brotli": lambda rows, path: parquet.write_table(as_arrow(rows), path, compression="brotli"),
    "parquet-by-pandas": lambda rows, path: pd.DataFrame(rows).to_parquet(path, compression="zstd"),
    "arrow-stream": lambda rows, path: write_stream(rows, path, "lz4"),
    "appended-streams": lambda rows, path: [write_stream(part, path) for part in (rows[:2], rows[2:])],
    "hugging-face": write_dataset,
    "orc-zstd": lambda rows, path: orc.write_table(as_arrow(rows), path, compression="zstd"),
    "avro-deflate": lambda rows, path: write_avro(rows, path, "deflate"),
    "avro-zstandard": lambda rows, path: write_avro(rows, path, "zstandard"),
    "npy-by-column": lambda rows, path: np.save(path, np.asfortranarray(as_matrix(rows))),
    "npy-bytes": lambda rows, path: np.save(path, np.char.encode(as_matrix(rows), "utf-8")),
    "npy-structured": lambda rows, path: np.save(path, as_structured(rows)),
    "npy-objects": lambda rows, path: np.save(path, np.array(rows, dtype=object)),
    "npy-object-matrix": lambda rows, path: np.save(path, np.asfortranarray(as_matrix(rows).astype(object))),
}
WRITERS = [
    *(pytest.param(name, write, id=name) for name, write in QUICK.items()),
    *(pytest.param(name, write, id=name, marks=pytest.mark.stores) for name, write in MORE.items()),
]


@pytest.mark.parametrize(("name", "write"), WRITERS)
def test_finds_her_row(tmp_path, name, write):
    rows, place = customers(name, planted=True)
    write(rows, tmp_path / "data")
    result = searched(tmp_path)
    assert_holds_her(result)
    if name != "hugging-face":
        assert [shown.rpartition(" ")[2] for shown in places(result)] == [str(place + 1)]


@pytest.mark.parametrize(("name", "write"), WRITERS)
def test_clears_the_twin(tmp_path, name, write):
    write(customers(name, planted=False)[0], tmp_path / "data")
    assert_clean(searched(tmp_path))


@pytest.mark.parametrize("name", QUICK)
@pytest.mark.stores
def test_a_file_cut_short_is_unreadable(tmp_path, name):
    QUICK[name](customers(name, planted=False, rows=300)[0], tmp_path / "data")
    [path] = tmp_path.iterdir()
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    assert searched(tmp_path).unreadable


@pytest.mark.parametrize("name", QUICK)
@pytest.mark.stores
def test_inside_an_archive(tmp_path, name):
    QUICK[name](customers(name, planted=True, rows=100)[0], tmp_path / "data")
    [path] = tmp_path.iterdir()
    path.write_bytes(build.tar_bytes({"data": path.read_bytes()}, "gz"))
    assert_holds_her(searched(tmp_path))


def search_table(folder, table, write=parquet.write_table):
    write(table, folder / "data")
    return searched(folder)


HOLDS_THE_NAME = {
    "struct in a list": lambda: pa.table({"people": [[{"first": FIRST, "age": 3, "last": LAST}], None]}),
    "map": lambda: pa.table({"m": pa.array([[("who", NAME)]], pa.map_(pa.string(), pa.string()))}),
    "binary": lambda: pa.table({"file": [{"bytes": build.zip_bytes({"a.txt": NAME}), "path": None}]}),
    "column name": lambda: pa.table({NAME: pa.array([], pa.int64())}),
    "schema metadata": lambda: pa.table({"a": [1]}, metadata={"author": NAME}),
    "field metadata": lambda: pa.table([[1]], schema=pa.schema([pa.field("a", pa.int8(), metadata={"by": NAME})])),
    "odd times": lambda: pa.table({"t": pa.array([2**62], pa.timestamp("ns", "UTC")), "who": [NAME]}),
}


@pytest.mark.parametrize("write", [parquet.write_table, feather.write_feather])
@pytest.mark.parametrize("name", HOLDS_THE_NAME)
@pytest.mark.stores
def test_every_part_of_a_table(tmp_path, name, write):
    result = search_table(tmp_path, HOLDS_THE_NAME[name](), write)
    assert (found(result), result.unreadable) == ({"name"}, ())


def test_footer_metadata(tmp_path):
    with parquet.ParquetWriter(tmp_path / "data", pa.schema([("a", pa.int8())])) as writer:
        writer.add_key_value_metadata({"source": EMAIL})
    assert found(searched(tmp_path)) == {"email"}


def test_the_metadata_of_orc_and_avro(tmp_path):
    orc.write_table(HOLDS_THE_NAME["field metadata"](), tmp_path / "a")
    with (tmp_path / "b").open("wb") as file:
        fastavro.writer(file, "long", [1], metadata={"by": EMAIL})
    assert_holds_her(searched(tmp_path))


def test_the_side_files_of_hadoop_and_iceberg(tmp_path):
    """Written as their specifications give them."""

    def puffin(kind):
        footer = json.dumps({"blobs": [{"type": kind, "offset": 4, "length": 2}], "properties": {"by": NAME}}).encode()
        return b"PFA1\xd1\xd3PFA1" + footer + len(footer).to_bytes(4, "little") + b"\0\0\0\0PFA1"

    files = {".a.crc": b"crc\0\0\0\2\0\x9a\1\xf3\x10", "a": puffin("deletion-vector-v1"), "b": puffin("other")}
    result = searched(build.write_files(tmp_path, files))
    assert (found(result), result.cleared) == ({"name"}, {"checksums": 1, "list of deleted rows": 1})
    assert [part.locator for part in result.unreadable] == ["file b"]


def test_a_summary_keeps_the_bounds_of_a_file_that_is_gone(tmp_path):
    table, footers = pa.table({"email": ["a@example.com", EMAIL]}), []
    parquet.write_table(table, pa.BufferOutputStream(), metadata_collector=footers)
    footers[0].set_file_path("part-0.parquet")
    parquet.write_metadata(table.schema, tmp_path / "_metadata", footers)
    result = searched(tmp_path)
    assert (found(result), result.unreadable) == ({"email"}, ())


def test_dates(tmp_path):
    table = pa.table({"name": [NAME], "born": [datetime.date(1984, 3, 14)]})
    assert found(search_table(tmp_path, table)) == {"name", "born"}


@pytest.mark.parametrize("write", [parquet.write_table, feather.write_feather])
def test_a_category_outlives_its_rows(tmp_path, write):
    frame = pd.DataFrame({"who": pd.Categorical([NAME, KEPT_NAME])})
    result = search_table(tmp_path, pa.table(frame[frame.who != NAME]), write)
    assert (found(result), found(result, residue=True)) == (set(), {"name"})


def test_a_value_under_a_null(tmp_path):
    names = pa.array([NAME, KEPT_NAME])
    masked = pc.if_else(pa.array([None, True]), names, names)
    masked = pa.Array.from_buffers(names.type, 2, [masked.buffers()[0], *names.buffers()[1:]])
    assert found(search_table(tmp_path, pa.table({"who": masked}), feather.write_feather), residue=True) == {"name"}


PHONE = 6174832916
HOLDS_THE_PHONE = {
    "integers": lambda path: np.save(path, np.array([[7, 6170000001], [8, PHONE]])),
    "floats": lambda path: np.save(path, np.array([np.nan, 0.5, PHONE])),
    "float column": lambda path: pd.DataFrame({"contact": [None, PHONE]}).to_parquet(path),
    "list of floats": lambda path: parquet.write_table(pa.table({"features": [[0.5] * 20 + [float(PHONE)]]}), path),
    "text as bytes": lambda path: np.save(path, np.frombuffer(f"Call {PHONE} today".encode(), np.uint8)),
}


@pytest.mark.parametrize("name", HOLDS_THE_PHONE)
@pytest.mark.stores
def test_a_phone_number_stored_as_a_number(tmp_path, name):
    HOLDS_THE_PHONE[name](tmp_path / "data")
    forget = Matcher([Subject(id="s", name=NAME, facts=(Fact(field="phone", kind="phone", value="+1 617 483 2916"),))])
    result = search_store(open_store(spec("files", source=tmp_path)), forget, RETAIN)
    assert (len(result.matches), result.unreadable) == (1, ())


@pytest.mark.parametrize(
    "write",
    [
        lambda path: np.save(path, np.array(TOKENS, np.uint16)),
        lambda path: parquet.write_table(pa.table({"input_ids": [TOKENS[:2]]}), path),
        lambda path: parquet.write_table(pa.table({"x": [{"y": [TOKENS]}]}), path),
    ],
)
def test_token_ids_are_not_cleared(tmp_path, write):
    write(tmp_path / "data")
    assert "token ids" in reasons(searched(tmp_path))


def test_vectors_labels_and_positions_are_cleared(tmp_path):
    vectors = np.random.default_rng(0).normal(size=(20, 384)).astype(np.float32)
    np.savez(tmp_path / "a", vectors, np.arange(5000), np.array([3, 0, 1] * 9, np.int8), np.array([True, False]))
    np.save(tmp_path / "b", {"vectors": vectors, "loss": np.float32(0.25), "who": np.array([KEPT_NAME])})
    columns = {"embedding": list(vectors), "attention_mask": [[1, 0] * 9] * 20, "positions": [list(range(99))] * 20}
    result = search_table(tmp_path, pa.table(columns))
    assert_clean(result)
    assert result.cleared == {"array of floats": 3}


def test_arrays_saved_one_after_another(tmp_path):
    with (tmp_path / "data.npy").open("wb") as file:
        for array in (np.zeros(3), np.array([{"a": 1}]), np.array([200, 1], np.int16) * 0, np.array([NAME])):
            np.save(file, array)
    result = searched(tmp_path)
    assert (found(result), result.unreadable) == ({"name"}, ())


@pytest.mark.parametrize("dtype", ["<U1", ">U1", [("name", "U1")]])
def test_a_string_that_is_no_unicode_is_unreadable(tmp_path, dtype):
    np.save(tmp_path / "data.npy", np.frombuffer(b"\x7f" * 8, dtype))
    assert "a string in it is damaged" in reasons(searched(tmp_path))


def test_an_array_of_objects_is_not_unpickled(tmp_path):
    class Touches:
        def __reduce__(self):
            return open, (str(tmp_path / "touched"), "w")

    np.save(tmp_path / "data", np.array([Touches(), NAME], dtype=object))
    assert found(searched(tmp_path)) == {"name"}
    pickle.loads(pickle.dumps(Touches())).close()
    assert (tmp_path / "touched").exists()


def test_a_missing_library_gives_its_extra(tmp_path, monkeypatch):
    monkeypatch.setattr(libraries, "find_spec", lambda name: None)
    assert "pip install '.[formats]'" in reasons(search_table(tmp_path, pa.table({"a": [1]})))


def run_sql(path, statements):
    with duckdb.connect(path) as connection:
        connection.execute(statements)


@pytest.mark.parametrize(
    "erase",
    [
        "DELETE FROM customers WHERE email LIKE 'zm%'",
        "UPDATE customers SET email = '', last_name = '' WHERE email LIKE 'zm%'",
    ],
)
@pytest.mark.stores
def test_a_changed_duckdb_file_is_clean_only_once_copied(tmp_path, erase):
    write_duckdb(customers("erased", planted=True, rows=500)[0], tmp_path / "old")
    old, new = tmp_path / "old.duckdb", tmp_path / "new.duckdb"
    run_sql(old, f"{erase}; VACUUM; CHECKPOINT")
    result = searched(tmp_path)
    assert found(result) == set()
    assert "COPY FROM DATABASE" in reasons(result)
    run_sql(":memory:", f"ATTACH '{old}' AS old; ATTACH '{new}' AS new; COPY FROM DATABASE old TO new")
    old.unlink()
    assert_clean(searched(tmp_path))


def test_rows_that_are_only_in_the_duckdb_log(tmp_path):
    statements = f"PRAGMA disable_checkpoint_on_shutdown; CREATE TABLE t AS SELECT '{FIRST}' a, '{LAST}' b"
    run_sql(tmp_path / "data.duckdb", statements)
    assert (tmp_path / "data.duckdb.wal").exists()
    result = searched(tmp_path)
    assert found(result) == {"name"}
    assert "COPY FROM DATABASE" in reasons(result)


def test_duckdb_views_and_generated_columns_are_read_as_text_and_never_run(tmp_path):
    run_sql(
        tmp_path / "data.duckdb",
        f"""CREATE TABLE t (who VARCHAR, made VARCHAR AS ('zm19' || '84@example.org'));
            INSERT INTO t VALUES ('{KEPT_NAME}');
            CREATE VIEW v AS SELECT error('ran') FROM t WHERE who <> '{FIRST} {LAST}';
            CREATE TYPE owner AS ENUM ('{NAME}')""",
    )
    result = searched(tmp_path)
    assert (found(result), len(result.matches), result.unreadable) == ({"name"}, 2, ())
