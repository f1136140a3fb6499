import random
import sqlite3
from contextlib import closing

import pytest

from tests.stores.customers import FIRST, LAST, assert_clean, customers, reasons, searched
from tests.stores.people import EMAIL, NAME, found
from unlearn_audit.schema.stores import Unreadable
from unlearn_audit.stores import full_text
from unlearn_audit.stores.full_text.segments import COLUMN_STEP
from unlearn_audit.stores.places import Where

MODULES = [
    "fts5(body)",
    "fts5(body, content='notes', content_rowid='id', prefix='2 3')",
    "fts5(body, tokenize=trigram)",
    "fts4(body, prefix='2,3', order=DESC, tokenize=unicode61)",
    "fts4(body, content='notes')",
    "fts3(body)",
]


def run_sql(folder, script):
    with closing(sqlite3.connect(folder / "notes.db")) as connection:
        connection.executescript(script)


def write_index(folder, module, *, planted, rows=300):
    """In many transactions, so that there are several segments. The twin ends a row with her first name."""
    people, place = customers(module, planted=False, rows=rows)
    texts = [f"{person['note']} {person['email']}" for person in people]
    texts[place] += f" {NAME}, {EMAIL}" if planted else f" {FIRST}"
    texts[place + 1] = f"{LAST} {texts[place + 1]}"
    with closing(sqlite3.connect(folder / "notes.db")) as connection:
        connection.execute("PRAGMA synchronous = OFF")
        connection.execute("PRAGMA secure_delete = ON")
        connection.execute("CREATE TABLE notes (id INTEGER PRIMARY KEY, body)")
        connection.execute(f"CREATE VIRTUAL TABLE words USING {module}")
        for row, text in enumerate(texts):
            connection.execute("INSERT INTO words (rowid, body) VALUES (?, ?)", [row, text])
            if "'notes'" in module or row == 0:
                connection.execute("INSERT INTO notes VALUES (?, ?)", [row, text])
            if row % 97 == 0:
                connection.commit()
        connection.commit()
    return place


@pytest.mark.parametrize("module", [MODULES[0], *(pytest.param(m, marks=pytest.mark.stores) for m in MODULES[1:])])
def test_her_words_outlive_her_row_until_the_index_is_rebuilt(tmp_path, module):
    place = write_index(tmp_path, module, planted=True)
    assert len(searched(tmp_path).matches) == 1
    table = "notes" if "'notes'" in module else "words"
    run_sql(tmp_path, f"DELETE FROM {table} WHERE rowid = {place}; VACUUM")
    result = searched(tmp_path)
    assert (found(result), result.unreadable) == ({"name", "email"}, ())
    [match] = result.matches
    assert match.place.endswith(f"row {place}")
    assert "VALUES('rebuild')" in match.remedy
    run_sql(tmp_path, "INSERT INTO words(words) VALUES('rebuild'); VACUUM")
    assert_clean(searched(tmp_path))


def test_the_words_of_a_row_before_it_was_changed(tmp_path):
    place = write_index(tmp_path, "fts5(body)", planted=True)
    run_sql(tmp_path, f"UPDATE words SET body = 'Erased at her own wish' WHERE rowid = {place}; VACUUM")
    assert found(searched(tmp_path)) == {"name", "email"}


@pytest.mark.parametrize("module", ["fts5(body, content='')", "fts4(body, content='')"])
@pytest.mark.parametrize("planted", [False, True])
@pytest.mark.stores
def test_an_index_without_content_joins_no_strangers(tmp_path, monkeypatch, module, planted):
    monkeypatch.setattr(full_text, "BYTES_A_PASS", 4000)
    write_index(tmp_path, module, planted=planted)
    result = searched(tmp_path)
    assert (found(result), result.unreadable) == ({"name", "email"} if planted else set(), ())


def test_optimize_clears_an_index_without_content(tmp_path):
    run_sql(tmp_path, f"CREATE VIRTUAL TABLE t USING fts5(x, content=''); INSERT INTO t VALUES ('{NAME}'), ('Hello')")
    run_sql(tmp_path, f"INSERT INTO t(t, rowid, x) VALUES ('delete', 1, '{NAME}'); VACUUM")
    assert "VALUES('optimize')" in searched(tmp_path).matches[0].remedy
    run_sql(tmp_path, "INSERT INTO t(t) VALUES('optimize'); VACUUM")
    assert searched(tmp_path).matches == ()


@pytest.mark.parametrize(
    "module",
    [
        "fts5(body, tokenize=porter)",
        "fts4(body, tokenize=porter)",
        "fts5(body, detail=none)",
        "fts5(body, detail=column)",
    ],
)
@pytest.mark.stores
def test_stems_and_unordered_words_clear_only_while_their_rows_live(tmp_path, module):
    place = write_index(tmp_path, module, planted=False)
    assert_clean(searched(tmp_path))
    run_sql(tmp_path, f"DELETE FROM words WHERE rowid = {place}; VACUUM")
    assert "VALUES('rebuild')" in reasons(searched(tmp_path))
    run_sql(tmp_path, "INSERT INTO words(words) VALUES('rebuild'); VACUUM")
    assert_clean(searched(tmp_path))


@pytest.mark.stores
def test_free_pages_of_an_index(tmp_path):
    write_index(tmp_path, "fts5(body)", planted=True, rows=1000)
    run_sql(tmp_path, "PRAGMA secure_delete = OFF; DELETE FROM words; INSERT INTO words(words) VALUES('rebuild')")
    assert "free pages" in reasons(searched(tmp_path))
    run_sql(tmp_path, "VACUUM")
    assert_clean(searched(tmp_path))


@pytest.mark.stores
def test_the_postings_are_those_that_sqlite_gives():
    """With small pages and long rows, lists of positions run over several pages."""
    notes = [person["note"] for person in customers("pages", planted=False, rows=600)[0]]
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("CREATE VIRTUAL TABLE t USING fts5(a, b)")
        connection.execute("INSERT INTO t(t, rank) VALUES ('pgsz', 40)")
        for number in range(-20, 40):
            row = [number * 2**40, notes[number], " ".join(notes[: number**2 // 3])]
            connection.execute("INSERT INTO t(rowid, a, b) VALUES (?, ?, ?)", row)
            connection.commit()
        connection.execute("CREATE VIRTUAL TABLE temp.v USING fts5vocab(main, t, instance)")
        expected = set(connection.execute(f"SELECT doc, (col = 'b') * {COLUMN_STEP} + offset, term FROM v"))
        [index] = full_text.full_text_indexes(connection)
        read = {(row, *word) for row, readings in index._rows(0, 1) for words in readings for word in words.items()}
    assert len(expected) > 50_000
    assert read == expected


@pytest.mark.parametrize(
    ("module", "table", "column", "right", "wrong"),
    [("fts4", "t_segdir", "root", b"berry\3", b"berry\x7f"), ("fts5", "t_data", "block", b"\5berry", b"\x7fberry")],
)
def test_a_wrong_length_does_not_hide_the_terms_after_it(module, table, column, right, wrong):
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as connection:
        connection.execute(f"CREATE VIRTUAL TABLE t USING {module}(x, content='')")
        connection.execute("INSERT INTO t (rowid, x) VALUES (1, 'apple berry zofia')")
        [(block,)] = connection.execute(f"SELECT {column} FROM {table} WHERE instr({column}, ?)", [right])
        connection.execute(f"UPDATE {table} SET {column} = ? WHERE {column} = ?", [block.replace(right, wrong), block])
        [part] = full_text.read_full_text(connection, Where())
    assert part.reason == "it is damaged (ValueError)"


@pytest.mark.parametrize("module", ["fts5(x, prefix='2')", "fts4(x, prefix='2')", "fts4(x, order=DESC)"])
def test_an_index_half_way_through_a_merge_is_not_taken_for_damaged(module):
    chance = random.Random(module)
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as connection:
        connection.execute("PRAGMA page_size = 512")
        connection.execute(f"CREATE VIRTUAL TABLE t USING {module}")
        merge = "INSERT INTO t(t) VALUES ('merge=2,2')"
        if "fts5" in module:
            merge = "INSERT INTO t(t, rank) VALUES ('merge', -3)"
            connection.execute("INSERT INTO t(t, rank) VALUES ('pgsz', 64)")
        for step in range(60):
            words = " ".join(chance.choices([f"w{number}" for number in range(300)], k=chance.choice([3, 90])))
            connection.execute("REPLACE INTO t (rowid, x) VALUES (?, ?)", [chance.randrange(25), words])
            if step % 5 == 4:
                connection.execute(merge)
                assert not [
                    each for each in full_text.read_full_text(connection, Where()) if isinstance(each, Unreadable)
                ]


@pytest.mark.parametrize("damage", [lambda data: data[:-4], lambda data: data + b"\x8f\x03\xe1"])
def test_a_database_that_does_not_end_with_a_page_is_unreadable(tmp_path, damage):
    run_sql(tmp_path, "CREATE TABLE notes (body); INSERT INTO notes VALUES ('Nothing to see')")
    (tmp_path / "notes.db").write_bytes(damage((tmp_path / "notes.db").read_bytes()))
    assert "cut short, or has bytes after its last page" in reasons(searched(tmp_path))


def write_tantivy(folder):
    import tantivy

    schema = tantivy.SchemaBuilder().add_text_field("body").build()
    writer = tantivy.Index(schema, str(folder)).writer(num_threads=1)
    writer.add_document(tantivy.Document(body=NAME))
    writer.commit()
    writer.wait_merging_threads()


def write_whoosh(folder):
    from whoosh import fields, index

    with index.create_in(folder, fields.Schema(body=fields.TEXT)).writer() as writer:
        writer.add_document(body=NAME)


def write_lucene_header(folder):
    (folder / "_0.cfs").write_bytes(b"\x3f\xd7\x6c\x17\x14Lucene90CompoundData" + b"plain words " * 99)


@pytest.mark.parametrize("write", [write_tantivy, write_whoosh, write_lucene_header])
@pytest.mark.stores
def test_the_indexes_of_other_engines_are_unreadable(tmp_path, write):
    write(tmp_path)
    assert "search engine's index" in reasons(searched(tmp_path))
