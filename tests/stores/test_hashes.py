"""A hash as bytes, in each store that has a type for them. The servers' own tests have the rest."""

import hashlib
import sqlite3
from contextlib import closing

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.stores.people import EMAIL, KEPT_EMAIL, found, search
from unlearn_audit.matching import sifting

HERS, HIS = (hashlib.sha256(email.encode()).digest() for email in (EMAIL, KEPT_EMAIL))
OTHERS = [hashlib.sha256(b"%d" % number).digest() for number in range(30)]


def in_sqlite(path, digests):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("CREATE TABLE audience (hashed BLOB)")
        connection.executemany("INSERT INTO audience VALUES (?)", zip(digests))


def in_parquet(path, digests):
    pq.write_table(pa.table({"hashed": pa.array(digests, pa.binary(32))}), path)


def in_text(path, digests):
    path.write_text("\n".join(digest.hex().upper() for digest in digests))


@pytest.mark.parametrize("write", [in_sqlite, in_parquet, in_text])
@pytest.mark.parametrize("hers", [[HERS], []])
def test_a_list_of_nothing_but_hashes_has_a_control_and_shows_her(tmp_path, write, hers):
    write(tmp_path / "audience", [*OTHERS, *hers, HIS])
    result = search("files", source=tmp_path)
    assert (found(result), result.control_found, result.unreadable) == ({"email"} if hers else set(), True, ())


@pytest.mark.stores
def test_the_compiled_sieve_picks_hashes_too(tmp_path, monkeypatch):
    monkeypatch.setattr(sifting, "ENOUGH_TO_COMPILE", 0)
    (tmp_path / "audience.csv").write_text("\n".join(["Email", *(each.hex() for each in (*OTHERS, HERS, HIS))]))
    result = search("files", source=tmp_path)
    assert (len(result.matches), result.control_found) == (1, True)
