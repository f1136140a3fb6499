"""Delta, Iceberg and Lance tables, written and cleaned by their own libraries."""

import json
import shutil
import subprocess
import sys
import zlib
from datetime import UTC, datetime, timedelta
from pathlib import Path

import deltalake
import lance
import numpy as np
import pyarrow as pa
import pytest
from pyiceberg.catalog.sql import SqlCatalog

from tests.stores import builders as build
from tests.stores.customers import as_arrow, assert_clean, assert_holds_her, customers, reasons, searched
from tests.stores.people import EMAIL, KEPT_EMAIL, KEPT_NAME, NAME, found, places

pytestmark = pytest.mark.stores

HERS = f"email = '{EMAIL}'"


def write_delta(folder, rows, **options):
    for part in (rows[:1500], rows[1500:]):
        deltalake.write_deltalake(folder, as_arrow(part), mode="append", **options)
    table = deltalake.DeltaTable(folder)
    table.create_checkpoint()
    return table


def write_iceberg(folder, rows):
    catalog = SqlCatalog("test", uri="sqlite:///:memory:", warehouse=folder.as_uri())
    catalog.create_namespace("shop")
    whole_bounds = {"write.metadata.metrics.default": "full"}
    table = catalog.create_table("shop.customers", as_arrow(rows).schema, folder.as_uri(), properties=whole_bounds)
    for part in (rows[:1500], rows[1500:]):
        table.append(as_arrow(part))
    return table


def write_lance(folder, rows, **options):
    vectors = np.random.default_rng(0).normal(size=len(rows) * 32).astype(np.float32)
    table = as_arrow(rows).add_column(0, "vector", pa.FixedSizeListArray.from_arrays(vectors, 32))
    return lance.write_dataset(table, folder, **options)


WRITERS = {"Delta": write_delta, "Iceberg": write_iceberg, "Lance": write_lance}


def holders(result):
    return " ".join(f"{match.place}: {match.remedy}" for match in result.matches)


@pytest.mark.parametrize("kind", WRITERS)
def test_a_live_row_in_a_table_that_was_moved(tmp_path, kind):
    WRITERS[kind](tmp_path / "first", customers(kind, planted=True)[0])
    shutil.move(tmp_path / "first", tmp_path / "lake/sales/customers")
    result = searched(tmp_path)
    assert_holds_her(result)
    [place] = places(result)
    assert kind in place
    assert "(current)" in place


@pytest.mark.parametrize("kind", WRITERS)
def test_the_clean_twin(tmp_path, kind):
    """Her first name and her last name are each the greatest of their column, and so stand together in statistics."""
    table = WRITERS[kind](tmp_path, customers(kind, planted=False)[0])
    table.delete("id = 7")
    assert_clean(searched(tmp_path))


@pytest.mark.parametrize("kind", WRITERS)
def test_a_table_that_lacks_a_data_file(tmp_path, kind):
    WRITERS[kind](tmp_path, customers(kind, planted=False)[0])
    next(
        path
        for path in tmp_path.rglob("*")
        if path.suffix in (".parquet", ".lance") and "_delta" not in path.parent.name
    ).unlink()
    assert "missing" in reasons(searched(tmp_path))


@pytest.mark.parametrize("kind", WRITERS)
@pytest.mark.parametrize("planted", [False, True])
def test_a_table_in_an_archive(tmp_path, kind, planted):
    table = WRITERS[kind](tmp_path / "table", customers(kind, planted=planted)[0])
    table.delete("id > 0")
    shutil.make_archive(tmp_path / "store/backup", "zip", tmp_path / "table")
    (assert_holds_her if planted else assert_clean)(searched(tmp_path / "store"))


@pytest.mark.parametrize("packed", [False, True])
def test_a_delta_table_whose_data_is_elsewhere(tmp_path, packed):
    [address, _] = write_delta(tmp_path / "first", customers("clone", planted=True)[0]).file_uris()
    build.write_files(tmp_path / "clone", {f"_delta_log/{0:020}.json": json.dumps({"add": {"path": address}})})
    if packed:
        shutil.make_archive(tmp_path / "store/backup", "zip", tmp_path / "clone")
    assert "the table has data files" in reasons(searched(tmp_path / ("store" if packed else "clone")))


@pytest.mark.parametrize(("kind", "files"), [("Delta", "*0.json"), ("Iceberg", "snap-*"), ("Lance", "*.manifest")])
def test_a_damaged_history_is_unreadable_and_the_data_is_still_searched(tmp_path, kind, files):
    WRITERS[kind](tmp_path, customers(kind, planted=True)[0])
    for path in tmp_path.rglob(files):
        path.write_bytes(path.read_bytes()[:50])
    result = searched(tmp_path)
    assert found(result) == {"name", "email"}
    assert "history" in reasons(result)


def test_delta_keeps_her_until_it_is_vacuumed_and_its_log_is_cleaned(tmp_path):
    rows, _ = customers("delta", planted=True)
    table = write_delta(tmp_path, rows, configuration={"delta.enableChangeDataFeed": "true"})
    table.delete(HERS)
    result = searched(tmp_path)
    assert_holds_her(result)
    for expected in ("old Delta version", "change data of Delta version 2", "the log of Delta version 2", "VACUUM"):
        assert expected in holders(result)

    table.vacuum(0, dry_run=False, enforce_retention_duration=False, full=True)
    result = searched(tmp_path)
    assert all("the log of Delta" in match.place and "cleanup_metadata" in match.remedy for match in result.matches)
    assert found(result) == {"email"}

    periods = ("delta.logRetentionDuration", "delta.deletedFileRetentionDuration")
    table.alter.set_table_properties(dict.fromkeys(periods, "interval 0 seconds"))
    table.create_checkpoint()
    table.cleanup_metadata()
    assert_clean(searched(tmp_path))


def test_delta_statistics_outlive_the_data(tmp_path):
    table = write_delta(tmp_path, customers("delta", planted=True)[0])
    table.delete("id > 0")
    table.vacuum(0, dry_run=False, enforce_retention_duration=False)
    result = searched(tmp_path)
    assert (found(result), found(result, residue=True)) == (set(), {"email"})
    assert "statistics" in holders(result)


def test_delta_rows_that_a_deletion_vector_hides(tmp_path):
    """deltalake reads deletion vectors and cannot write them, so this one follows the protocol, and it checks it."""
    from pyroaring import BitMap

    rows, place = customers("vector", planted=True)
    deltalake.write_deltalake(tmp_path, as_arrow(rows), configuration={"delta.enableDeletionVectors": "true"})
    actions = map(json.loads, (tmp_path / "_delta_log" / f"{0:020}.json").read_text().splitlines())
    [added] = [action["add"] for action in actions if "add" in action]
    vector = (1681511377).to_bytes(4, "little") + (1).to_bytes(8, "little") + bytes(4) + BitMap([place]).serialize()
    file = tmp_path / "deletion_vector_1.bin"
    file.write_bytes(b"\1" + len(vector).to_bytes(4) + vector + zlib.crc32(vector).to_bytes(4))
    described = {"storageType": "p", "pathOrInlineDv": file.as_uri(), "offset": 1, "sizeInBytes": len(vector)}
    marked = added | {"deletionVector": described | {"cardinality": 1}}
    commit = [{"add": marked}, {"remove": {"path": added["path"], "dataChange": True}}]
    (tmp_path / "_delta_log" / f"{1:020}.json").write_text("\n".join(map(json.dumps, commit)))
    assert EMAIL not in pa.table(deltalake.DeltaTable(tmp_path).scan())["email"].to_pylist()
    result = searched(tmp_path)
    assert_holds_her(result)
    assert "(current, with rows marked as deleted)" in holders(result)
    assert "APPLY (PURGE)" in holders(result)


def test_iceberg_keeps_her_until_snapshots_expire_and_orphans_are_removed(tmp_path):
    table = write_iceberg(tmp_path, customers("iceberg", planted=True)[0])
    before = table.current_snapshot().snapshot_id
    table.delete(HERS)
    result = searched(tmp_path)
    assert_holds_her(result)
    assert f"old Iceberg snapshot {before}" in holders(result)

    table.append(as_arrow(customers("more", planted=False, rows=9)[0]))  # It drops the manifest of deleted files.
    table.maintenance.expire_snapshots().older_than(datetime.now(UTC)).commit()
    result = searched(tmp_path)
    assert f"expired Iceberg snapshot {before}" in holders(result)
    assert "remove_orphan_files" in holders(result)

    # What that procedure of Spark's does; pyiceberg does not have it.
    used = {*table.inspect.all_files()["file_path"].to_pylist(), *table.inspect.all_manifests()["path"].to_pylist()}
    used = {Path(address).name for address in (*used, table.current_snapshot().manifest_list)}
    for suffix in ("parquet", "avro"):
        result = searched(tmp_path)
        assert found(result) | found(result, residue=True) >= {"email"}  # At last, only in a manifest's bounds.
        for path in tmp_path.rglob(f"*.{suffix}"):
            if path.name not in used:
                path.unlink()
    assert_clean(searched(tmp_path))


def index_lance(table):
    table.create_scalar_index("email", "BTREE")
    table.create_scalar_index("last_name", "BITMAP")
    table.create_scalar_index("email", "INVERTED", name="words", with_position=True)
    table.create_index("vector", "IVF_PQ", num_partitions=2, num_sub_vectors=2)


def clean_up(table):
    table.update_config({"erased": "yes"})
    table.cleanup_old_versions(timedelta(0), delete_unverified=True)


def test_lance_keeps_her_until_it_is_compacted_and_cleaned_up(tmp_path):
    table = write_lance(tmp_path, customers("lance", planted=True)[0])
    index_lance(table)
    table.delete(HERS)
    result = searched(tmp_path)
    assert_holds_her(result)
    for expected in ("(current, with rows marked as deleted)", "a Lance transaction", "compact_files"):
        assert expected in holders(result)

    table.optimize.compact_files(materialize_deletions_threshold=0)
    assert "old Lance versions 1 to " in holders(searched(tmp_path))
    clean_up(table)
    assert_clean(searched(tmp_path))


def test_lance_indexes_that_outlive_their_rows(tmp_path):
    rows, place = customers("index", planted=True)
    table = write_lance(tmp_path, rows, max_rows_per_file=1000)
    index_lance(table)
    table.delete(f"id >= {place // 1000 * 1000} AND id < {place // 1000 * 1000 + 1000}")
    clean_up(table)
    result = searched(tmp_path)
    assert (found(result), found(result, residue=True)) == (set(), {"email"})
    assert "may keep terms" in reasons(result)

    table.create_scalar_index("email", "BTREE", replace=True)
    table.create_scalar_index("email", "INVERTED", name="words", replace=True)
    table.insert(table.head(1).set_column(4, "note", [[KEPT_NAME]]))
    clean_up(table)
    assert_clean(searched(tmp_path))


def test_a_lance_fragment_that_was_never_committed(tmp_path):
    lance.write_dataset(as_arrow(customers("orphan", planted=False)[0]), tmp_path)
    lance.fragment.write_fragments(as_arrow(customers("orphan", planted=True)[0]), tmp_path)
    result = searched(tmp_path)
    assert_holds_her(result)
    assert "in no Lance version" in holders(result)


@pytest.mark.parametrize("padding", [0, 200_000])
def test_lance_blobs(tmp_path, padding):
    blobs = lance.blob_array([b"Hello", None, NAME.encode() + b" " * padding])
    lance.write_dataset(pa.table([blobs], schema=pa.schema([lance.blob_field("file")])), tmp_path)
    result = searched(tmp_path)
    assert (found(result), result.unreadable) == ({"name"}, ())


def test_the_command_on_a_lake(tmp_path):
    """In a new process, where the readers import their libraries themselves."""
    for kind, write in WRITERS.items():
        write(tmp_path / "lake" / kind, customers(kind, planted=True)[0]).delete(HERS)
    request = {
        "ticket": "T-1",
        "forget": [{"name": NAME, "facts": {"email": EMAIL}}],
        "retain": [{"name": KEPT_NAME, "facts": {"email": KEPT_EMAIL}}],
        "stores": [{"name": kind, "type": "files", "source": f"lake/{kind}"} for kind in WRITERS],
    }
    (tmp_path / "request.yaml").write_text(json.dumps(request))
    command = [sys.executable, "-m", "unlearn_audit", "scan", "request.yaml", "--json"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1, done.stderr
    result = json.loads(done.stdout)
    assert {finding["source"] for finding in result["findings"] if finding["fact"] == "name"} == set(WRITERS)
    assert not any(source["unreadable"] for source in result["sources"])
    assert EMAIL not in done.stdout + done.stderr
