import gzip
import subprocess

import pytest

from tests.stores.people import EMAIL, KEPT_NAME, NAME, found, places
from tests.stores.servers.running import PASSWORD, dead_port, free_ports, printed, program, reasons, running, search_at
from unlearn_audit.stores.servers import failures

pytestmark = pytest.mark.stores


class MariaDB:
    def __init__(self, port):
        self.port = port

    def run(self, script):
        import pymysql

        with pymysql.connect(host="127.0.0.1", port=self.port, user="root", autocommit=True) as connection:
            for statement in script.split(";"):
                connection.cursor().execute(statement)
        return True

    def search(self, database="shop", login=f"audit:{PASSWORD}", scheme="mysql"):
        return search_at("sql", f"{scheme}://{login}@127.0.0.1:{self.port}/{database}")


@pytest.fixture(scope="module")
def mariadb(tmp_path_factory):
    options = ["--no-defaults", f"--datadir={tmp_path_factory.mktemp('mariadb')}", "--innodb-log-file-size=8M"]
    setup = [program("mariadb-install-db"), *options, "--auth-root-authentication-method=normal", "--skip-test-db"]
    subprocess.run(setup, check=True, capture_output=True)
    server = MariaDB(*free_ports(1))
    address = ["--bind-address=127.0.0.1", f"--port={server.port}", "--socket={folder}/socket", "--skip-name-resolve"]
    with running([program("mariadbd"), *options, *address, "--user=root"], lambda: server.run("SELECT 1")):
        yield server


@pytest.fixture
def server(mariadb):
    mariadb.run(f"""CREATE USER audit IDENTIFIED BY '{PASSWORD}'; CREATE DATABASE shop CHARACTER SET utf8mb4; USE shop;
        CREATE TABLE customers (id int PRIMARY KEY, name text, email text);
        INSERT INTO customers SELECT seq, '{KEPT_NAME}', NULL FROM seq_1_to_450""")
    yield mariadb
    mariadb.run("""DROP USER audit; DROP DATABASE shop; DROP DATABASE IF EXISTS archive;
        DROP ROLE IF EXISTS readers, auditors; SET GLOBAL sql_select_limit = DEFAULT""")


@pytest.mark.parametrize("scheme", ["mysql", "mariadb"])
def test_every_table_and_kind_of_column_is_read(server, scheme):
    server.run("""GRANT SELECT ON *.* TO audit; CREATE SEQUENCE shop.numbers; CREATE VIEW shop.v AS SELECT 1;
        CREATE TABLE shop.notes (at point, flag bit(3), day date, note json, file blob);
        INSERT INTO shop.notes VALUES (POINT(1.5, 2.5), 5, '0000-00-00', '{"a": 1}', NULL)""")
    clean = server.search(scheme=scheme)
    assert (clean.matches, clean.unreadable, clean.control_found, clean.records) == ((), (), True, 451)
    server.run(f"""INSERT INTO shop.customers VALUES (451, '{NAME}', NULL);
        INSERT INTO shop.notes (file) VALUES (x'{gzip.compress(EMAIL.encode()).hex()}');
        CREATE DATABASE archive; CREATE TABLE archive.`Jo :%s` (id int, `a :b%` text CHARACTER SET latin1 INVISIBLE);
        INSERT INTO archive.`Jo :%s` (`a :b%`) VALUES ('{NAME}'); SET GLOBAL sql_select_limit = 1""")
    result = server.search(scheme=scheme)
    assert result.unreadable == ()
    assert places(result) == [
        "table 1 (name withheld), row 1",
        "table shop.customers, row 451",
        "table shop.notes, row 2",
    ]
    assert result.matches[1].locator == "table shop.customers, id = 451"


@pytest.mark.parametrize(
    "grants",
    [
        "GRANT SELECT ON shop.customers TO audit",
        "GRANT SELECT ON shop.customers TO audit; GRANT SELECT (id) ON shop.orders TO audit",
        "GRANT SELECT ON shop.customers TO audit; GRANT INSERT, SHOW VIEW ON shop.* TO audit",
        # The narrower grant is the only one that counts.
        "GRANT SELECT ON `s%`.* TO audit; GRANT INSERT ON shop.* TO audit; GRANT SELECT ON shop.customers TO audit",
        # A role that is not in force.
        "CREATE ROLE readers; GRANT SELECT ON *.* TO readers; GRANT readers TO audit;"
        "GRANT SELECT ON shop.customers TO audit",
    ],
)
def test_a_listing_that_may_be_partial_is_unreadable(server, grants):
    server.run(f"CREATE TABLE shop.orders AS SELECT 1 AS id, '{EMAIL}' AS email; {grants}")
    result = server.search()
    assert (result.matches, result.control_found) == ((), True)
    place, reason = reasons(result)[0]
    assert place == "database shop"
    assert "without a grant are hidden" in reason


@pytest.mark.parametrize(
    ("grants", "database"),
    [
        ("GRANT SELECT ON shop.* TO audit", "shop"),
        ("GRANT ALL ON `sh_%`.* TO audit", "shop"),
        ("GRANT SELECT, PROCESS ON *.* TO audit", ""),
        ("GRANT SELECT ON shop.* TO readers", "shop"),
        ("GRANT SELECT ON *.* TO readers", ""),
    ],
)
def test_a_whole_grant_is_enough_also_through_nested_roles(server, grants, database):
    server.run(f"""CREATE TABLE shop.orders AS SELECT '{EMAIL}' AS email; CREATE ROLE readers; CREATE ROLE auditors;
        GRANT readers TO auditors; GRANT auditors TO audit; SET DEFAULT ROLE auditors FOR audit; {grants}""")
    result = server.search(database)
    assert (places(result), result.unreadable) == (["table shop.orders, row 1"], ())


def test_a_url_with_a_database_says_that_hidden_ones_are_left_out(server):
    server.run(f"""GRANT SELECT ON shop.* TO audit; CREATE DATABASE archive;
        CREATE TABLE archive.orders AS SELECT '{EMAIL}' AS email""")
    result = server.search()
    assert (result.matches, result.unreadable) == ((), ())
    assert "that the URL does not name" in result.left_out
    whole = server.search("", login="root")
    assert (found(whole), whole.left_out) == ({"email"}, "")


def test_a_url_without_a_database_needs_a_grant_on_all(server):
    server.run("GRANT SELECT ON shop.* TO audit")
    [(place, reason)] = reasons(server.search(""))
    assert place == "the whole store"
    assert "SELECT ON *.*" in reason


@pytest.mark.parametrize(
    "period",
    [
        "",
        ", s timestamp(6) AS ROW START, e timestamp(6) AS ROW END, PERIOD FOR SYSTEM_TIME (s, e)",
        ", s bigint unsigned AS ROW START, e bigint unsigned AS ROW END, PERIOD FOR SYSTEM_TIME (s, e)",
    ],
)
def test_history_keeps_a_deleted_row_until_its_remedy_is_run(server, period):
    server.run(f"""GRANT SELECT ON shop.* TO audit;
        CREATE TABLE shop.orders (id int PRIMARY KEY, email text{period}) WITH SYSTEM VERSIONING;
        INSERT INTO shop.orders (id, email) VALUES (1, '{EMAIL}'), (2, 'none')""")
    assert places(server.search()) == ["table shop.orders, row 1"]
    server.run("DELETE FROM shop.orders WHERE id = 1")
    result = server.search()
    assert (places(result), found(result)) == (["table shop.orders, history, row 1"], {"email"})
    server.run(result.matches[0].remedy.replace("<table>", "shop.orders"))
    result = server.search()
    assert (result.matches, result.unreadable) == ((), ())


def test_each_failure_to_connect_is_named(server):
    wrong = server.search(login="audit:another-password")
    assert reasons(wrong) == [("the whole store", failures.LOGIN_REFUSED)]
    assert "has no right on that database" in printed(server.search())
    assert failures.NO_DATABASE in printed(server.search("typo", login="root"))
    with dead_port() as port:
        assert failures.UNREACHABLE in printed(MariaDB(port).search())


def test_the_certificate_says_what_the_url_leaves_out(server, world, blank_pdf, monkeypatch):
    server.run("GRANT SELECT ON shop.* TO audit")
    monkeypatch.setenv("STORE_URL", f"mysql://audit:{PASSWORD}@127.0.0.1:{server.port}/shop")
    world.request["stores"] = [{"name": "shop", "type": "sql", "url_env": "STORE_URL", "check": KEPT_NAME}]
    said = "On the server of shop: databases that the URL does not name and the audit's user cannot see."
    assert said in world.certify().not_tested
