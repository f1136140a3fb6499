"""A short id means something only in its own column."""

import re
import shutil
from pathlib import Path

import psycopg
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from langgraph.checkpoint.base import empty_checkpoint
from langgraph.checkpoint.sqlite import SqliteSaver

from tests.following.shop import COLUMNS, Shop
from tests.following.ticket import INGRID, TOBIN, Ticket
from tests.stores.builders import mem0_memory, postgres_server, run_sql
from tests.stores.servers.test_redis import connect, redis_server
from unlearn_audit.checks.shared.evidence import Evidence
from unlearn_audit.evidence.database import TraceDatabase
from unlearn_audit.schema.trail import Lead, Provenance, Trail

CUSTOMERS = f"""
    CREATE TABLE customers (id INTEGER PRIMARY KEY, name, email, born);
    INSERT INTO customers VALUES (4711, '{INGRID["name"]}', '{INGRID["email"]}', '1984-03-17'),
        (4712, '{TOBIN["name"]}', '{TOBIN["email"]}', NULL), (4715, 'Ines Copperkettle', 'walrus9052@example.org', NULL)
"""
ORDERS = """
    CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id, quantity);
    INSERT INTO orders VALUES (900, 4711, 1), (4711, 4712, 4711);
    CREATE TABLE order_notes (order_id, note);
    INSERT INTO order_notes VALUES (900, 'fragile'), (4711, 'fragile')
"""
DELETE_HER = "DELETE FROM customers WHERE id = 4711"

LEFT = {
    "JSON": ("events.jsonl", [{"customerId": 4711, "event": "login"}], "FAIL"),
    "a nested object": ("events.jsonl", [{"customer": {"id": 4711}, "id": 3}], "FAIL"),
    "a spreadsheet's number": ("sales.csv", "Cust No;Total\n4711.0;12\n4712.0;7", "FAIL"),
    "vector metadata": ("points.jsonl", [{"text": "prefers tea", "metadata": {"user_id": "4711"}}], "FAIL"),
    "a thread id": ("threads.jsonl", [{"thread_id": "customer-4711-chat", "text": "hello"}], "FAIL"),
    "a log": ("app.log", "12:00 GET /customers/4711/orders 200", "FAIL"),
    "a file's name": ("customers/4711.txt", "pays late", "FAIL"),
    "a list": ("groups.jsonl", [{"name": "vip", "customer_ids": [4712, 4711, 4715]}], "FAIL"),
    "an object keyed by id": ("memory.json", [{"4712": {"likes": "rum"}, "4711": {"likes": "tea"}}], "FAIL"),
    "a folder of files named by id": ("avatars/4711.txt", "a picture", "FAIL"),
    "a list of other things": ("groups.jsonl", [{"product_ids": [4712, 4711], "sizes": [4711]}], "PASS"),
    "a log that says user": ("app.log", "12:00 login user_id=4711", "INCONCLUSIVE"),
    "another's row that names her key": ("people.jsonl", [TOBIN | {"customer_id": 4711}], "INCONCLUSIVE"),
    "a quantity": ("stock.csv", "id,quantity,price\n4711,4711,47.11\n4712,4712,1\n4715,4715,1", "PASS"),
    "another entity": ("lines.jsonl", [{"product_id": 4711}, {"product_id": 4712}, {"customers": 4711}], "PASS"),
    "a longer number": ("app.log", "customer_id=47110 customer_id=14711 customer_id=4711.5 customer_id=4711a", "PASS"),
}


@pytest.mark.parametrize(("name", "content", "outcome"), LEFT.values(), ids=LEFT)
def test_what_is_left_under_her_key(ticket, name, content, outcome):
    ticket.sql(CUSTOMERS)
    ticket.scan()
    ticket.sql(DELETE_HER)
    ticket.files({name: content})
    assert ticket.scan().outcome == outcome


@pytest.mark.parametrize(
    ("erasure", "outcome"),
    [
        ("UPDATE customers SET name = 'Deleted user', email = NULL, born = NULL WHERE id = 4711", "PASS"),
        ("UPDATE customers SET name = 'Deleted user', email = NULL WHERE id = 4711", "FAIL"),
        (
            "UPDATE customers SET name = 'Oskar Thistledown', email = 'pebble7419@example.org' WHERE id = 4711",
            "INCONCLUSIVE",
        ),
    ],
)
def test_her_own_row_once_it_has_lost_her_name(ticket, erasure, outcome):
    ticket.sql(CUSTOMERS)
    ticket.scan()
    ticket.sql(erasure)
    assert ticket.scan().outcome == outcome


def test_a_row_blanked_in_both_halves_of_the_name_may_keep_its_settings(ticket):
    ticket.sql(f"""
        CREATE TABLE customers (id INTEGER PRIMARY KEY, first_name, last_name, email, locale);
        INSERT INTO customers VALUES (4711, 'Ingrid', 'Søndergaard', '{INGRID["email"]}', 'da_DK'),
            (4712, 'Tobin', 'Marshwiggle', '{TOBIN["email"]}', 'en_GB')
    """)
    ticket.scan()
    ticket.sql("UPDATE customers SET first_name = 'Deleted', last_name = 'User', email = NULL WHERE id = 4711")
    assert ticket.scan().outcome == "PASS"


def test_another_customer_of_her_name_stays_a_doubt_in_later_runs(ticket):
    ticket.sql(f"""{CUSTOMERS};
        INSERT INTO customers VALUES (4790, '{INGRID["name"]}', 'wren7731@example.net', NULL);
        CREATE TABLE addresses (id INTEGER PRIMARY KEY, customer_id, recipient, street);
        INSERT INTO addresses VALUES (1, 4790, '{INGRID["name"]}', '27 Quillwort Lane')
    """)
    assert ticket.scan().outcome == "FAIL"
    ticket.sql(DELETE_HER)
    assert ticket.scan().outcome == "INCONCLUSIVE"
    assert {each.rule for each in ticket.found.findings if each.fact == "name"} == {"name-of-two-people"}
    ticket.files({"notes.jsonl": [{"customer_id": 4711, "name": INGRID["name"]}]})
    assert ticket.scan().outcome == "FAIL"


@pytest.mark.parametrize(("text", "outcome"), [("Address: 946 Mill Lane", "PASS"), ("address_id: 946", "INCONCLUSIVE")])
def test_a_house_number_is_not_the_id_of_her_address(ticket, text, outcome):
    ticket.sql(f"""{CUSTOMERS};
        CREATE TABLE addresses (id INTEGER PRIMARY KEY, customer_id REFERENCES customers, street);
        CREATE TABLE parcels (id INTEGER PRIMARY KEY, address_id REFERENCES addresses);
        INSERT INTO addresses VALUES (946, 4711, '27 Quillwort Lane')
    """)
    ticket.scan()
    ticket.sql(f"DELETE FROM addresses; {DELETE_HER}")
    ticket.files({"form.txt": f"Return form\n{text}\n"})
    assert ticket.scan().outcome == outcome


def test_a_namesake_is_still_known_once_their_email_is_taken_for_a_shared_one():
    own = Provenance(store="shop", own_row=True, found_by="email")
    account = Lead(number=1, kind="person's id", what="customer", value="4711", standing="sure", hop=1, origin=own)
    email = {"number": 2, "kind": "email", "what": "email", "value": "wren7731@example.net", "hop": 1}
    for standing, expected in {"sure": False, "unsure": True, "shared": True}.items():
        other = Lead(**email, standing=standing, origin=Provenance(store="shop", found_by="name"))
        assert Trail(name=INGRID["name"], leads=(account, other)).has_a_namesake == expected
        assert not Trail(name=INGRID["name"], leads=(other,)).has_a_namesake


def test_the_rows_of_her_orders_are_hers_unless_the_order_is_kept_without_her(ticket):
    ticket.sql(f"{CUSTOMERS};{ORDERS}")
    assert ticket.scan().trail.learned == {"customer id": 1, "order id": 1}
    assert ticket.places() == {"table customers, row 1", "table orders, row 1", "table order_notes, row 1"}
    ticket.sql(f"{DELETE_HER}; UPDATE orders SET customer_id = NULL WHERE id = 900")
    assert ticket.scan().outcome == "PASS"
    ticket.sql("UPDATE order_notes SET note = 'Leave it at the cancer ward, where I am this week.'")
    assert (ticket.scan().outcome, ticket.places("review")) == ("INCONCLUSIVE", {"table order_notes, row 1"})


def test_a_log_is_hers_once_a_table_has_shown_that_its_users_are_the_customers(ticket):
    orders = "user_id,total\n4711,5\n4712,8"
    crm = [{"id": 4711, **INGRID}, {"id": 4712, **TOBIN}]
    ticket.files({"crm.jsonl": crm, "orders.csv": orders, "app.log": "GET /users/4711/cart"})
    ticket.scan()
    assert ticket.places() == {"file crm.jsonl, line 1", "file orders.csv, row 2", "file app.log, from line 1"}


def test_labels_in_another_language_or_in_none(ticket):
    ticket.sql(f"""
        CREATE TABLE Kunden (KundenNr INTEGER PRIMARY KEY, nm, em);
        INSERT INTO Kunden VALUES (4711, '{INGRID["name"]}', '{INGRID["email"]}'), (4712, '', '{TOBIN["email"]}');
        CREATE TABLE orders (BestellNr INTEGER PRIMARY KEY, KundenNr);
        INSERT INTO orders VALUES (1, 4711), (4711, 4712)
    """)
    ticket.scan()
    assert ticket.places() == {"table 1 (name withheld), row 1", "table orders, row 1"}


def test_those_who_are_in_a_list_with_her_are_not_followed(ticket):
    ticket.sql(CUSTOMERS)
    ticket.files({"groups.jsonl": [{"id": 3, "customer_ids": [4711, 4712], "phone": "+44 20 7946 0871"}]})
    assert ticket.learned() == {"4711"}


def test_a_declared_key_is_followed_whatever_it_is_called(ticket):
    ticket.sql(
        f"{CUSTOMERS}; CREATE TABLE notes (value REFERENCES customers, body); INSERT INTO notes VALUES (4711, 'x')"
    )
    ticket.scan()
    assert "table notes, row 1" in ticket.places()


def test_an_id_and_a_number_of_one_row_are_not_mixed_up(ticket):
    rows = [{"id": 17, "customer_no": 4711, **INGRID}, {"id": 4711, "customer_no": 17, **TOBIN}]
    orders = [{"customer_id": 4711}, {"customer_no": 17}, {"customer_id": 17}, {"customer_no": 4711}]
    ticket.files({"customers.jsonl": rows, "orders.jsonl": orders})
    ticket.scan()
    assert ticket.places() == {"file customers.jsonl, line 1", "file orders.jsonl, line 3", "file orders.jsonl, line 4"}


def test_a_declared_key_to_the_number_is_not_taken_for_the_id(ticket):
    ticket.sql(f"""
        CREATE TABLE customers (id INTEGER PRIMARY KEY, customer_no UNIQUE, email);
        INSERT INTO customers VALUES (17, 4711, '{INGRID["email"]}'), (4711, 17, '{TOBIN["email"]}');
        CREATE TABLE orders (customer_no REFERENCES customers (customer_no));
        INSERT INTO orders VALUES (17), (4711)
    """)
    ticket.scan()
    assert ticket.places() == {"table customers, row 1", "table orders, row 2"}


def test_an_id_that_another_persons_record_has_in_the_same_place_is_no_key(ticket):
    ticket.files({"logins.jsonl": [person | {"client_id": 12, "tenant_id": 3} for person in (INGRID, TOBIN)]})
    assert (ticket.learned(), ticket.places()) == (set(), {"file logins.jsonl, line 1"})


def test_a_store_that_numbers_its_people_in_its_own_way_is_not_accused(ticket):
    ticket.sql(CUSTOMERS)
    others = f"(4711, '{TOBIN['name']}', '{TOBIN['email']}'), (8, 'Ines Copperkettle', 'walrus9052@example.org')"
    script = f"CREATE TABLE customers (id INTEGER PRIMARY KEY, name, email); INSERT INTO customers VALUES {others}"
    ticket.sql(f"{script};{ORDERS}", "billing")
    assert {each.source for each in ticket.scan().findings} == {"shop"}


@pytest.mark.parametrize("listed", [{"user_id": "4711"}, {"facts": {"email": INGRID["email"], "User ID": "4711"}}])
def test_an_id_that_the_request_lists_is_followed_with_no_earlier_run(ticket, listed):
    ticket.request["forget"][0] |= listed
    ticket.files({"memories.jsonl": [{"user_id": 4711, "memory": "likes tea"}, {"user_id": 1, "tokens": 4711}]})
    ticket.scan()
    assert ticket.places() == {"file memories.jsonl, line 1"}


def test_an_exemption_covers_a_key_and_those_reached_through_it_in_the_tables_that_it_names(ticket):
    ticket.sql(f"{CUSTOMERS};{ORDERS}; CREATE TABLE tickets (customer_id); INSERT INTO tickets VALUES (4711)")
    ticket.scan()
    ticket.sql(DELETE_HER)
    exemption = {"store": "shop", "facts": ["customer_id"], "ground": "Tax law"}
    ticket.request["exemptions"] = [exemption | {"tables": ["orders", "order_notes"]}]
    assert (ticket.scan().outcome, ticket.places()) == ("FAIL", {"table tickets, row 1"})
    assert ticket.places("exempt") == {"table orders, row 1", "table order_notes, row 1"}
    ticket.request["exemptions"] = [exemption]
    assert ticket.scan().outcome == "PASS"


def test_a_thread_of_langgraph_that_is_named_after_her(ticket):
    with SqliteSaver.from_conn_string(str(ticket.folder / "memory.db")) as saver:
        for thread in ("4711", "4712"):
            saver.put({"configurable": {"thread_id": thread, "checkpoint_ns": ""}}, empty_checkpoint(), {}, {})
    ticket.store("memory", "langgraph", source="memory.db")
    ticket.request["forget"][0]["user_id"] = "4711"
    assert ticket.scan().outcome == "FAIL"
    assert ticket.places() == {"table checkpoints, row 1"}


@pytest.mark.stores
def test_a_column_of_a_table_too_large_to_read_row_by_row_is_inferred_from_a_sample(ticket):
    ticket.files({})
    ids = range(100_000, 160_000)
    people = {4711: INGRID, 20: TOBIN}
    rows = [{"id": id_, **people.get(at, {"name": "", "email": ""})} for at, id_ in enumerate(ids)]
    pq.write_table(pa.Table.from_pylist(rows), ticket.folder / "exports/customers.parquet")
    pq.write_table(pa.table({"x7": ids[::-1], "bytes": ids}), ticket.folder / "exports/events.parquet")
    ticket.scan()
    assert ticket.places() == {"file customers.parquet, row 4712", f"file events.parquet, row {60_000 - 4711}"}


@pytest.mark.stores
def test_a_deleted_memory_that_names_nobody_is_a_doubt_in_mem0s_history(ticket):
    memories = {INGRID["email"]: "Hikes in winter", TOBIN["email"]: f"Writes from {TOBIN['email']}"}
    history, vectors = mem0_memory(ticket.folder, memories)
    ticket.store("memory", "qdrant", source=str(vectors))
    ticket.store("history", "mem0", source=str(history))
    ticket.scan()
    ticket.request["stores"] = [each for each in ticket.request["stores"] if each["name"] == "history"]
    assert [(each.source, each.standing) for each in ticket.scan().findings] == [("history", "review")]
    ticket.sql(
        "PRAGMA secure_delete = ON; UPDATE history SET new_memory = NULL WHERE new_memory LIKE 'Hikes%'", "history"
    )
    assert not ticket.scan().findings


def test_a_thing_with_a_long_id_is_followed_with_no_declared_key(ticket):
    hers, his = "3f2b8c1e-7a4d-4e9b-b5c6-0d1e2f3a4b5c", "9a8b7c6d-5e4f-4a3b-8c2d-1e0f9a8b7c6d"
    ticket.sql(f"""{CUSTOMERS};
        CREATE TABLE trips (id PRIMARY KEY, customer_id);
        INSERT INTO trips VALUES ('{hers}', 4711), ('{his}', 4712);
        CREATE TABLE stops (trip_id, place); INSERT INTO stops VALUES ('{hers}', 'clinic'), ('{his}', 'park')
    """)
    ticket.scan()
    ticket.sql(f"{DELETE_HER}; DELETE FROM trips WHERE customer_id = 4711")
    ticket.scan()
    assert ticket.places() == {"table 3 (name withheld), row 1"}


def test_keys_of_redis_and_the_metadata_of_chroma(ticket):
    import chromadb

    ticket.sql(CUSTOMERS)
    ticket.scan()
    ticket.sql(DELETE_HER)
    notes = chromadb.PersistentClient(ticket.folder / "chroma").create_collection("notes", embedding_function=None)
    metadatas = [{"owner": 4711}, {"owner": 4712}, {"owner": 4715}]
    notes.add(["a", "b", "c"], [[1.0, 0.0]] * 3, metadatas, ["likes tea", TOBIN["email"], "pays late"])
    ticket.store("notes", "chroma", source="chroma")
    with redis_server() as port:
        client = connect(port)
        client.mset({"cart:4711": "lamp", "cart:4712": TOBIN["email"], "product:4711": "teapot", "hits": 4711})
        ticket.store("cache", "redis", url=f"redis://127.0.0.1:{port}")
        assert {each.source for each in ticket.scan().findings} == {"notes", "cache"}
        assert {each.locator for each in _sightings(ticket) if not each.residue} == {
            "database 0, key cart:4711",
            "tenant default_tenant, database default_database, collection notes, id a",
        }


def test_what_an_earlier_version_learned_is_still_sought(tmp_path, monkeypatch):
    home = shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "home")
    monkeypatch.setenv("UNLEARN_AUDIT_HOME", str(home))
    ticket = Ticket(tmp_path)
    ticket.sql(ORDERS)
    assert {each.fact for each in ticket.scan().findings} == {"customer id", "order id"}


def test_twenty_tables_of_postgresql_with_no_declared_key(tmp_path):
    shop, her = Shop(120), 77
    with postgres_server() as url:
        with psycopg.connect(url()) as connection:
            shop.create(connection, "%s")
        ticket = Ticket(tmp_path, shop.person(her), shop.person(5))
        ticket.store("shop", "sql", url=url())
        ticket.scan()
        assert len(COLUMNS) == 20
        assert _rows_found(ticket) == set(shop.of[her])
        run_sql(url(), shop.erasure(her, but=set(COLUMNS) - {"customers", "newsletter", "orders", "support_tickets"}))
        assert ticket.scan().outcome == "FAIL"
        assert {table for table, _ in _rows_found(ticket)} >= {"addresses", "order_items", "ticket_messages"}
        run_sql(url(), shop.erasure(her))
        assert ticket.scan().outcome == "PASS"


def _sightings(ticket):
    """Whether for certain or as a doubt."""
    with TraceDatabase(ticket.run / "traces.duckdb") as database:
        return Evidence(database.case, database.traces()).sightings


def _rows_found(ticket):
    rows = (re.fullmatch(r"table public\.(\w+), id = (\d+)", each.locator) for each in _sightings(ticket))
    return {(row[1], int(row[2])) for row in rows}


@pytest.mark.parametrize(
    ("carts", "hers", "not_hers"),
    [(range(101, 301), 150, 200), (range(1, 271), 200, 150)],
    ids=["named after customers", "named after orders"],
)
def test_serial_ids_that_overlap_are_told_apart_by_their_ends(ticket, carts, hers, not_hers):
    people = (f"({n}, '{INGRID['email'] if n == 150 else f'other{n}@example.org'}')" for n in range(101, 301))
    orders = (f"({n}, {150 if n == 200 else 101})" for n in range(1, 271))
    ticket.sql(f"""
        CREATE TABLE customers (id INTEGER PRIMARY KEY, email); INSERT INTO customers VALUES {", ".join(people)};
        CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id); INSERT INTO orders VALUES {", ".join(orders)}
    """)
    ticket.sql("CREATE TABLE carts (entry_ref)", "cache")
    ticket.sql(f"INSERT INTO carts VALUES {', '.join(f'({n})' for n in carts)}", "cache")
    ticket.scan()
    places = ticket.places() | ticket.places("review")
    assert f"table carts, row {carts.index(hers) + 1}" in places
    assert f"table carts, row {carts.index(not_hers) + 1}" not in places


SUBSCRIBERS = f"""
    CREATE TABLE subscribers (id INTEGER PRIMARY KEY, address);
    INSERT INTO subscribers VALUES (4712, '{INGRID["email"]}'), (4713, 'id4712@example.org')
"""


def test_a_number_in_someones_mailbox_is_not_a_rows_id(ticket):
    ticket.sql(SUBSCRIBERS)
    ticket.scan()
    assert ticket.places() | ticket.places("review") == {"table subscribers, row 1"}


def test_users_who_are_shown_to_be_customers_are_not_subscribers_too(ticket):
    ticket.sql(f"{CUSTOMERS}; {SUBSCRIBERS}")
    logins = [{"user_id": 4712, "email": TOBIN["email"]}, {"user_id": 4715, "email": "walrus9052@example.org"}]
    ticket.files({"logins.jsonl": logins, "app.log": "12:00 login user_id=4712"})
    assert {each.source for each in ticket.scan().findings} == {"shop"}
