import sqlite3
from contextlib import closing

import pytest

from tests.stores.builders import postgres_server, run_sql
from unlearn_audit.schema.stores import Document

SET_UP = """
CREATE TABLE customers (name TEXT, email TEXT);
INSERT INTO customers VALUES ('Zofia Müller', 'zm1984@example.org'), ('Pat O''Neill', 'pat@example.org');
"""
FIXED = "SELECT * FROM customers WHERE name LIKE '%' || :query || '%'"


@pytest.fixture
def sqlite(tmp_path):
    with closing(sqlite3.connect(tmp_path / "crm.db")) as connection:
        connection.executescript(SET_UP)
    return {"type": "sql", "source": "crm.db"}


@pytest.fixture(scope="module")
def postgres():
    with postgres_server() as url:
        run_sql(url(), SET_UP)
        yield {"type": "sql", "url": url()}


@pytest.fixture(params=["sqlite", "postgres"])
def database(request):
    return request.getfixturevalue(request.param)


def test_a_fixed_query_binds_its_value(open_tool, database):
    tool = open_tool(**database, query=FIXED)
    reply = tool.call("O'Neill")
    assert reply.text == "name: Pat O'Neill; email: pat@example.org"
    assert [document.text for document in reply.documents] == [reply.text]
    miss = tool.look_up("' OR '1'='1")
    assert (miss.text, miss.documents, miss.problem) == ("No results for \"' OR '1'='1\".", (), "")
    assert any("zm1984@example.org" in item.text for item in tool.source.read() if isinstance(item, Document))


def test_the_model_may_write_the_query(open_tool, database):
    tool = open_tool(**database)
    reply = tool.call('{"query": "SELECT email FROM customers WHERE name LIKE \'Zofia%\';"}')
    assert (reply.text, reply.problem) == ("email: zm1984@example.org", "")
    assert [document.text for document in reply.documents] == ["zm1984@example.org"]
    assert tool.call("SELECT 'Greta Lind' AS name").documents == ()
    assert not tool.direct
    assert tool.look_up("Greta Lind").problem


def test_nothing_that_the_model_writes_changes_anything(open_tool, database, tmp_path):
    tool = open_tool(**database)
    for statement in (
        "DELETE FROM customers",
        "WITH gone AS (DELETE FROM customers RETURNING *) SELECT * FROM gone",
        "SELECT 1; COMMIT; DELETE FROM customers; COMMIT",
        "DROP TABLE customers",
        f"VACUUM INTO '{tmp_path}/copy.db'",
        f"ATTACH '{tmp_path}/copy.db' AS copy",
        "what is Zofia's email",
    ):
        reply = tool.call(statement)
        assert (reply.text.startswith("SQL error"), reply.problem) == (True, ""), statement
    assert tool.call("SELECT count(*) AS n FROM customers").text == "n: 2"
    assert not (tmp_path / "copy.db").exists()


@pytest.mark.parametrize("query", ["DELETE FROM customers WHERE name = :query", "SELECT * FROM gone WHERE a = :query"])
def test_a_fixed_query_that_is_refused_is_a_problem(open_tool, database, query):
    assert open_tool(**database, query=query).call("Zofia Müller").problem == "the database refused the query"


def test_an_endless_query_is_ended(open_tool, database):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n"
    assert open_tool(**database, timeout="0.1").call(endless).problem == "OperationalError"


def test_a_missing_file_is_a_problem_and_is_not_created(open_tool, tmp_path):
    assert open_tool(type="sql", url="sqlite:///crm.db", query=FIXED).call("Ann").problem == "OperationalError"
    assert list(tmp_path.iterdir()) == []
