"""To sift in bulk must change nothing but the time: each search is compared with one that builds every document."""

import csv
import decimal
import json
import random

import pyarrow as pa
import pytest
from pyarrow import parquet

from tests.stores import builders as build
from tests.stores.disguises import COLUMNS, assert_bulk_finds_the_same, hiding_rows
from tests.stores.people import EMAIL, FORGET, KEPT_NAME, RETAIN
from unlearn_audit.matching import Matcher, sifting
from unlearn_audit.schema.subjects import Fact, Subject
from unlearn_audit.stores import parts, search_store
from unlearn_audit.stores.kinds.files import FilesStore
from unlearn_audit.stores.kinds.sql import SqlStore
from unlearn_audit.stores.servers import postgresql_ranges


def write_csv(path, rows, header=(COLUMNS,)):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([*header, *rows])


def write_json_lines(path, rows):
    records = (dict(zip(COLUMNS, row, strict=True)) for row in rows)
    lines = [json.dumps(record, ensure_ascii=number % 5 == 1) for number, record in enumerate(records)]
    lines += [json.dumps({"id": "r", "delta": EMAIL[at : at + 2]}) for at in range(0, len(EMAIL), 2)]
    path.write_text("\n".join([*lines, "", "{}", '{"cut": "C:\\zofia\\müller']))


def write_parquet(path, rows):
    table = pa.table(dict(zip(COLUMNS, zip(*rows, strict=True), strict=True)))
    table = table.set_column(2, "a", table["a"].dictionary_encode())
    table = table.set_column(4, "b", pa.array([[{"said": value}] for value in table["b"].to_pylist()]))
    blobs = [row[6].encode() if number % 8 in (3, 6) else None for number, row in enumerate(rows)]
    parquet.write_table(table.set_column(6, "c", pa.array(blobs)), path, row_group_size=90)


def write_log(path, rows):
    chance = random.Random(1)
    styles = [
        lambda row: " ".join(f'{key}="{value}"' for key, value in zip(COLUMNS, row, strict=True)),
        lambda row: "\n".join(f"{key}: {value}" for key, value in zip(COLUMNS, row, strict=True)),
        " | ".join,
    ]
    prose = "Nothing else happened on that day, and nobody wrote.\n" * 45
    path.write_text("".join(f"{prose}{chance.choice(styles)(row)}\n" for row in rows))


WRITERS = {
    "a.csv": write_csv,
    "bare.csv": lambda path, rows: write_csv(path, rows, header=()),
    "a.jsonl": write_json_lines,
    "a.parquet": write_parquet,
    "a.log": write_log,
}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.stores) for seed in (1, 2, 3))])
def test_a_file_gives_the_same_in_bulk(tmp_path, monkeypatch, name, seed):
    WRITERS[name](tmp_path / name, hiding_rows(seed))
    assert_bulk_finds_the_same(FilesStore("files", tmp_path), monkeypatch, fewest_passed_over=80)


def test_row_groups_apart_give_what_the_whole_file_does(tmp_path, monkeypatch):
    write_parquet(tmp_path / "a.parquet", hiding_rows(4))
    store = FilesStore("files", tmp_path)
    whole = search_store(store, FORGET, RETAIN)
    monkeypatch.setattr(parts, "PART_BYTES", 1000)
    assert len(list(store.parts())) == 5
    assert search_store(store, FORGET, RETAIN) == whole


def test_every_row_of_a_file_named_after_the_subject_is_kept(tmp_path, monkeypatch):
    write_csv(tmp_path / "zofia_mueller.csv", hiding_rows(5))
    assert_bulk_finds_the_same(FilesStore("files", tmp_path), monkeypatch, fewest_passed_over=0)


@pytest.mark.parametrize(
    ("value", "column"),
    [
        ("4915112345678", pa.array([1.5, 4915112345678.0])),
        ("4915112345678", pa.array([None, 4915112345678])),
        ("84213557.25", pa.array([None, decimal.Decimal("84213557.25")])),
        ("12345678901.25", pa.array([None, 12345678901.25])),
        ("P3 77120945", pa.array(["", "P3 77120945"], pa.string_view())),
    ],
)
def test_typed_columns_are_sketched_as_they_are_written(tmp_path, monkeypatch, value, column):
    forget = Matcher([Subject(id="s1", name="", facts=(Fact(field="no", kind="identifier", value=value),))])
    parquet.write_table(pa.table({"x": column}), tmp_path / "a.parquet")
    monkeypatch.setattr(sifting, "ENOUGH_TO_COMPILE", 0)
    result = search_store(FilesStore("files", tmp_path), forget, RETAIN)
    assert [document.place for document in result.matches] == ["file 1 (name withheld), row 2"]


@pytest.fixture(scope="module")
def server():
    with build.postgres_server() as url:
        yield url


@pytest.fixture
def shop(server, monkeypatch, request):
    import psycopg

    name = f"shop{abs(hash(request.node.name))}"
    build.run_sql(server(), f"CREATE DATABASE {name}")
    columns = ", ".join(f"{column} text" for column in COLUMNS)
    build.run_sql(
        server(name),
        f"""CREATE TABLE people (id serial PRIMARY KEY, {columns}, "odd:%name" bytea) WITH (fillfactor = 50);
            CREATE TABLE staff () INHERITS (people); INSERT INTO staff (notes) VALUES ('{EMAIL}')""",
    )
    with psycopg.connect(server(name)) as connection:
        insert = f"INSERT INTO people ({', '.join(COLUMNS)}) VALUES ({', '.join(['%s'] * len(COLUMNS))})"
        connection.cursor().executemany(insert, hiding_rows(6))
        connection.execute("""UPDATE people SET "odd:%%name" = %s WHERE id = 9""", [EMAIL.encode("utf-16")])
    monkeypatch.setattr(postgresql_ranges, "SMALLEST", 80_000)
    monkeypatch.setattr(parts, "PART_BYTES", 40_000)
    return server(name)


def texts(result):
    return {(document.locator, document.text) for document in result.matches}


@pytest.mark.stores
def test_ranges_of_a_table_give_what_its_rows_do(shop, monkeypatch):
    store = SqlStore("shop", shop)
    ranged = assert_bulk_finds_the_same(store, monkeypatch)
    assert len({document.place for document in ranged.matches}) == len(ranged.matches)
    monkeypatch.setattr(postgresql_ranges, "SMALLEST", 10**9)
    whole = search_store(store, FORGET, RETAIN)
    # Read whole, a table shows its heir's row as well.
    assert (ranged.records, ranged.unreadable) == (whole.records - 1, ())
    assert [locator for locator, _ in texts(whole) ^ texts(ranged)] == ["table public.people, id = 1"]


class Meddled(SqlStore):
    def parts(self):
        for part in super().parts():
            if part.piece == 1:
                self.meddle()
            yield part


@pytest.mark.stores
def test_rows_that_move_meanwhile_are_read_once(shop):
    store = Meddled("shop", shop)
    before = search_store(SqlStore("shop", shop), FORGET, RETAIN)
    store.meddle = lambda: build.run_sql(shop, "UPDATE ONLY people SET ref = ref; UPDATE ONLY people SET a = a")
    assert search_store(store, FORGET, RETAIN) == before


@pytest.mark.stores
def test_a_table_that_is_rewritten_meanwhile_is_unreadable(shop):
    store = Meddled("shop", shop, check=KEPT_NAME)
    store.meddle = lambda: build.run_sql(shop, "ALTER TABLE people ALTER id TYPE bigint")
    assert "rewritten" in search_store(store, FORGET, RETAIN).unreadable[0].reason


@pytest.mark.parametrize(
    "line",
    [
        "12:00:01 see http://example.org/?first_name=Zofia+Anna&city=Lyon&last_name=Müller",
        "> **Vorname:** Zofia\n> **Ort:** Lyon\n> **Nachname:** Müller",
        "{'last' => 'Müller', 'city' => 'Lyon', 'first' => 'Zofia'}",
        "名：Zofia\n市：Lyon\n姓：Müller",
        "Zofia │ 12:00 │ Müller",
    ],
)
def test_halves_in_running_text_are_picked_wherever_a_value_can_stand(tmp_path, monkeypatch, line):
    (tmp_path / "a.log").write_text(f"Nothing else: all is well.\n\n{line}")
    monkeypatch.setattr(sifting, "ENOUGH_TO_COMPILE", 0)
    assert search_store(FilesStore("files", tmp_path), FORGET, RETAIN).matches
