"""PostgreSQL with pgvector. `tests/stores/test_sql.py` has the rest, on Debian's server."""

import itertools
from pathlib import Path

import pytest

from tests.stores import builders as build
from tests.stores import indexes
from tests.stores.people import EMAIL, KEPT_NAME, NAME, places, search
from tests.stores.servers.running import PASSWORD, dead_port, installed_for_anyone, printed, reasons, search_at
from tests.stores.test_remembered_vectors import follow
from unlearn_audit.stores.servers import failures

pytestmark = pytest.mark.stores
_databases = itertools.count()


@pytest.fixture(scope="module")
def server():
    with installed_for_anyone("pgvector") as prefix, build.postgres_server(prefix / "bin" / "initdb") as url:
        yield url


@pytest.fixture
def url(server):
    name = f"shop{next(_databases)}"
    build.run_sql(server(), f"CREATE DATABASE {name}")
    return server(name)


def test_vectors_are_cleared_and_the_text_beside_them_is_read(url):
    # Their digits spell her customer number and her date of birth.
    build.run_sql(
        url,
        f"""CREATE EXTENSION vector; CREATE DOMAIN small AS vector(2); CREATE DOMAIN smaller AS small;
        CREATE TABLE documents (id int, body text, a vector(2), b halfvec(2), c sparsevec(9999), d smaller,
                                e vector[], f float8[]);
        INSERT INTO documents VALUES (1, '{KEPT_NAME}', '[0.004417,4417]', '[0.004417,1]', '{{4417:0.004417}}/9999',
                                      '[0.004417,1]', ARRAY['[0.004417]'::vector], '{{0.004417,19840314}}');
        CREATE INDEX ON documents USING hnsw (a vector_l2_ops);
        CREATE TABLE vectors (a vector(1) PRIMARY KEY); INSERT INTO vectors VALUES ('[0.004417]')""",
    )
    clean = search("sql", url=url)
    assert (clean.matches, clean.unreadable, clean.control_found) == ((), (), True)
    build.run_sql(url, f"UPDATE documents SET body = '{EMAIL}'")
    [document] = search("sql", url=url).matches
    assert document.text == f"id: 1\nbody: {EMAIL}"


def test_a_type_that_is_only_called_vector_is_read(url):
    build.run_sql(
        url,
        f"""CREATE TYPE vector AS (who text); CREATE TABLE notes (a vector, b bytea[]);
        INSERT INTO notes VALUES (ROW('{NAME}'), NULL), (NULL, ARRAY['{EMAIL}'::bytea])""",
    )
    assert places(search("sql", url=url)) == ["table public.notes, row 1", "table public.notes, row 2"]


def test_a_foreign_table_is_listed_and_not_read(url):
    # A wrapper with no handler: any attempt to read through it would fail in other words.
    build.run_sql(
        url,
        """CREATE FOREIGN DATA WRAPPER other; CREATE SERVER other FOREIGN DATA WRAPPER other;
        CREATE FOREIGN TABLE customers (name text) SERVER other""",
    )
    [(place, reason)] = reasons(search("sql", url=url))
    assert place == "foreign table public.customers"
    assert "kept elsewhere" in reason


def test_each_failure_to_connect_is_named(server):
    assert failures.NO_DATABASE in printed(search("sql", url=server("typo")))
    with dead_port() as port:
        assert failures.UNREACHABLE in printed(search("sql", url=f"postgresql://audit@127.0.0.1:{port}/shop"))
    rules = Path(server().rpartition("host=")[2], "data", "pg_hba.conf")
    rules.write_text(f"local all audit scram-sha-256\n{rules.read_text()}")
    build.run_sql(server(), f"CREATE ROLE audit LOGIN PASSWORD '{PASSWORD}'; SELECT pg_reload_conf(), pg_sleep(0.2)")
    wrong = search_at("sql", server(role="audit:another-password"))
    assert reasons(wrong) == [("the whole store", failures.LOGIN_REFUSED)]


def test_a_hash_is_found_in_bytea_and_as_a_uuid(url):
    build.run_sql(
        url,
        f"""CREATE TABLE events (a bytea, b uuid, c bytea[]);
        INSERT INTO events VALUES (sha256('{EMAIL}'), NULL, NULL), (sha256('nobody'), md5('nobody')::uuid, NULL),
            (NULL, md5('{EMAIL}')::uuid, NULL), (NULL, NULL, ARRAY[sha256('{EMAIL}')])""",
    )
    assert places(search("sql", url=url)) == [f"table public.events, row {number}" for number in (1, 3, 4)]


@pytest.mark.parametrize(("length", "deleted"), [(64, False), (1536, True)])
def test_a_remembered_vector_is_found_live_and_in_the_files_of_its_table_and_index(url, world, length, deleted):
    [finding] = follow(world, indexes.pgvector_table(world, indexes.notes(length=length), url, deleted))
    files = {"table 1 (name withheld), its file", "table 1 (name withheld), an index's file"}
    assert (finding.residue, files == set(finding.places)) == (deleted, deleted)


def test_the_certificate_says_so_if_those_files_may_not_be_read(url, world, blank_pdf):
    next(indexes.pgvector_table(world, indexes.notes(), url))
    build.run_sql(url, "CREATE ROLE reader LOGIN IN ROLE pg_read_all_data")
    world.request["stores"][0]["url"], world.policy = url.replace("postgres@", "reader@"), {"extends": "quick"}
    assert any("pg_read_binary_file" in line for line in world.certify().not_tested)
