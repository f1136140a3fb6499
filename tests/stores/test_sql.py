import gzip
import itertools
import pickle
import random
import sqlite3
from contextlib import closing

import pytest

from tests.stores import builders as build
from tests.stores.people import EMAIL, KEPT_EMAIL, KEPT_NAME, NAME, fields, found, places, search, snapshot
from unlearn_audit.stores.formats.packed import from_pickle
from unlearn_audit.stores.records import leaves

ROWS = [(KEPT_NAME, KEPT_EMAIL), (NAME, EMAIL), ("Al Bo", "al@example.com")]
THREADS = {"t1": f"I am {KEPT_NAME}", "t2": f"I am {NAME}, write to {EMAIL}"}
_databases = itertools.count()


@pytest.fixture(scope="module")
def server():
    with build.postgres_server() as url:
        build.run_sql(url(), "CREATE ROLE audit LOGIN")
        yield url


@pytest.fixture
def postgres(server):
    """The URL of a new database, for a role."""
    name = f"shop{next(_databases)}"
    build.run_sql(server(), f"CREATE DATABASE {name}")
    return lambda role="postgres": server(name, role)


def test_a_live_row_is_placed_by_ordinal_and_is_no_residue(tmp_path):
    result = search("sql", url=f"sqlite:///{build.sqlite_database(tmp_path / 'a #1.db', ROWS)}")
    [document] = result.matches
    assert (document.place, document.locator) == ("table customers, row 2", "table customers, id = 2")
    assert (result.records, result.control_found, result.unreadable) == (3, True, ())


def test_a_deleted_row_is_residue_until_the_file_is_vacuumed(tmp_path):
    path = build.sqlite_database(tmp_path / "crm.db", ROWS, delete=NAME)
    result = search("sql", source=path)
    assert (found(result), found(result, residue=True)) == (set(), {"name", "email"})
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("VACUUM")
    assert search("sql", source=path).matches == ()


def test_residue_is_only_what_no_live_row_holds(tmp_path):
    result = search("sql", source=build.sqlite_database(tmp_path / "a.db", [*ROWS, ("Anon", EMAIL)], delete=NAME))
    assert (found(result), found(result, residue=True)) == ({"email"}, {"name"})


def test_a_piece_of_a_live_value_is_no_residue(tmp_path):
    assert search("sql", source=build.sqlite_database(tmp_path / "a.db", [(f"{NAME}son", f"xy{EMAIL}")])).matches == ()


def test_residue_is_found_across_overflow_pages(tmp_path):
    # The last overflow page holds the row's last 4,092 bytes.
    rows = [("Al Bo", ""), ("gone", "." * 14000 + EMAIL + "." * 4085)]
    path = build.sqlite_database(tmp_path / "a.db", rows, delete="gone")
    assert EMAIL.encode() not in path.read_bytes()
    assert found(search("sql", source=path), residue=True) == {"email"}


@pytest.mark.parametrize("kind", ["sql", "files"])
def test_the_wal_of_an_open_database_is_read(tmp_path, kind):
    path = build.sqlite_database(tmp_path / "crm.db", [])
    with closing(sqlite3.connect(path, isolation_level=None)) as writer:
        writer.executescript(f"""PRAGMA journal_mode = WAL; PRAGMA secure_delete = ON;
            INSERT INTO customers VALUES (1, '{NAME}', '{EMAIL}'); UPDATE customers SET email = NULL""")
        result = search(kind, source=path if kind == "sql" else tmp_path)
    assert (found(result), result.unreadable) == ({"name"}, ())
    [residue] = [document for document in result.matches if document.residue]
    assert fields(residue) == {"email"}
    assert "its -wal file" in residue.place


def test_nothing_is_created_or_changed(tmp_path):
    with closing(sqlite3.connect(build.sqlite_database(tmp_path / "a.db", ROWS))) as connection:
        connection.execute("PRAGMA journal_mode = WAL")
    before = snapshot(tmp_path)
    assert found(search("sql", source=tmp_path / "a.db")) == {"name", "email"}
    assert "does not exist" in search("sql", url=f"sqlite:///{tmp_path}/typo.db").unreadable[0].reason
    assert snapshot(tmp_path) == before


def test_blobs_json_odd_names_and_full_text_tables(tmp_path):
    with closing(sqlite3.connect(tmp_path / "a.db", isolation_level=None)) as connection:
        connection.executescript("""
            CREATE TABLE "a""b" (k TEXT PRIMARY KEY, v) WITHOUT ROWID;
            INSERT INTO "a""b" VALUES ('1', '{"x": "Zofia", "y": "M\\u00fcller"}'), ('2', CAST(x'ff20' AS TEXT));
            CREATE VIRTUAL TABLE notes USING fts5(body); INSERT INTO notes VALUES ('No. 004417');
            CREATE TABLE uploads (data)""")
        blobs = [gzip.compress(EMAIL.encode()), random.Random(1).randbytes(300)]
        connection.executemany("INSERT INTO uploads VALUES (?)", zip(blobs))
    result = search("sql", source=tmp_path / "a.db")
    assert places(result) == ["table 1 (name withheld), row 1", "table notes_content, row 1", "table uploads, row 1"]
    assert [item.place for item in result.unreadable] == ["table uploads, row 2"]


def test_postgres_is_read_in_every_schema_table_and_materialised_view(postgres):
    build.run_sql(
        postgres(),
        f"""CREATE TABLE customers (email text PRIMARY KEY, name text, until date DEFAULT 'infinity', at point);
        INSERT INTO customers SELECT n, '{KEPT_NAME}' FROM generate_series(1, 450) n;
        INSERT INTO customers VALUES ('{EMAIL}', NULL);
        CREATE SCHEMA "Old :%s";
        CREATE TABLE "Old :%s"."order" ("a :b%" jsonb, gone int, file bytea, tags text[]);
        ALTER TABLE "Old :%s"."order" DROP gone;
        INSERT INTO "Old :%s"."order" VALUES ('{{"first_name": "Zofia", "last_name": "Müller"}}', NULL, NULL),
            (NULL, '\\x{gzip.compress(EMAIL.encode()).hex()}', NULL), (NULL, NULL, ARRAY['{NAME}']);
        CREATE MATERIALIZED VIEW mailing AS SELECT '{EMAIL}' AS address;
        CREATE MATERIALIZED VIEW unfilled AS SELECT 1 WITH NO DATA;
        CREATE TABLE no_columns ();
        CREATE TABLE events (n int, what text) PARTITION BY RANGE (n);
        CREATE TABLE events_1 PARTITION OF events DEFAULT; INSERT INTO events VALUES (1, '{NAME}');
        SELECT lo_from_bytea(0, '{EMAIL}')""",
    )
    result = search("sql", url=postgres())
    assert result.unreadable == ()
    assert places(result) == [
        *(f"table 1 (name withheld), row {number}" for number in (1, 2, 3)),
        "table public.customers, row 451",
        "table public.events_1, row 1",
        "table public.mailing, row 1",
        "large objects, row 1",
    ]
    assert result.matches[3].locator == f"table public.customers, email = {EMAIL}"
    assert result.control_found


def test_postgres_tables_that_the_role_cannot_see_in_full_are_unreadable(postgres):
    build.run_sql(
        postgres(),
        f"""CREATE TABLE denied AS SELECT '{NAME}' AS name; CREATE TABLE filtered AS TABLE denied;
        CREATE TABLE visible AS SELECT '{KEPT_NAME}' AS name; GRANT SELECT ON filtered, visible TO audit;
        ALTER TABLE filtered ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON filtered USING (name = current_user);
        CREATE SCHEMA closed; CREATE TABLE closed.copy AS TABLE denied""",
    )
    result = search("sql", url=postgres("audit"))
    assert [item.place for item in result.unreadable] == [
        "table closed.copy",
        "table public.denied",
        "table public.filtered",
    ]
    assert all("row-level security" in item.reason for item in result.unreadable)
    assert (result.matches, result.control_found) == ((), True)
    build.run_sql(postgres(), "CREATE ROLE as_documented LOGIN BYPASSRLS IN ROLE pg_read_all_data")
    result = search("sql", url=postgres("as_documented"))
    assert (len(result.matches), result.unreadable) == (3, ())


def test_a_refused_connection_is_unreadable_in_our_own_words(server, monkeypatch):
    monkeypatch.setenv("SHOP_URL", server("zofia"))
    [unreadable] = search("sql", url_env="SHOP_URL").unreadable
    assert unreadable.reason == "the server has no database of that name"


def test_langgraph_on_sqlite(tmp_path):
    result = search("langgraph", source=build.langgraph_sqlite(tmp_path / "a.db", THREADS))
    assert (found(result), result.unreadable, result.control_found) == ({"name", "email"}, (), True)
    assert all("thread_id = t2" in document.locator for document in result.matches)
    assert any(f"content: {THREADS['t2']}\n" in document.text for document in result.matches)


def test_langgraph_on_postgres(postgres):
    build.langgraph_postgres(postgres(), THREADS)
    result = search("langgraph", url=postgres())
    assert (found(result), result.unreadable, result.control_found) == ({"name", "email"}, (), True)
    assert any(f"content: {THREADS['t2']}\n" in document.text for document in result.matches)


def test_encrypted_checkpoints_are_unreadable(tmp_path):
    from langgraph.checkpoint.serde.encrypted import EncryptedSerializer

    class Cipher:
        def encrypt(self, data):
            return "xor", bytes(byte ^ 0x55 for byte in data)

    path = build.langgraph_sqlite(tmp_path / "a.db", THREADS, EncryptedSerializer(Cipher()))
    assert {item.reason for item in search("langgraph", source=path).unreadable} == {"it is encrypted"}


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_a_pickle_is_read_and_not_run(tmp_path, protocol):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    cycle = [NAME]
    cycle.append(cycle)
    values = list(leaves(from_pickle(pickle.dumps({"a": Trap(), "email": EMAIL, "b": cycle}, protocol))))
    assert {("email", EMAIL), ("", NAME)} <= set(values)
    assert not (tmp_path / "ran").exists()


def test_mem0_history_keeps_what_was_deleted_from_its_vectors(tmp_path):
    history, vectors = build.mem0_memory(tmp_path, {"u1": THREADS["t1"], "u2": THREADS["t2"]}, delete=["u2"])
    in_history, in_vectors = search("mem0", source=history), search("qdrant", source=vectors)
    assert (found(in_history), found(in_vectors)) == ({"name", "email"}, set())
    assert in_history.control_found and in_vectors.control_found
    assert in_history.unreadable == in_vectors.unreadable == ()


@pytest.mark.parametrize("kind", ["mem0", "langgraph"])
def test_another_database_is_not_taken_for_memory(tmp_path, kind):
    [unreadable] = search(kind, source=build.sqlite_database(tmp_path / "a.db", ROWS)).unreadable
    assert "right database" in unreadable.reason
