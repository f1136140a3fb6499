"""The ticket has a name and an email. A scan comes before the deletion, and then only what it named is deleted."""

import json

from tests.cli.running import run
from tests.following.shop import run_sqlite
from tests.scenarios.outside import http_agent
from tests.scenarios.world import TOBIN, ZOFIA, codes, found, scenario
from tests.tools.web import as_json, serve
from unlearn_audit.certificate.overview import notes

ADDRESS, HIS_PHONE = "27 Quillwort Lane", "+44 20 7946 0871"
SHOP = f"""
    CREATE TABLE customers (id INTEGER PRIMARY KEY, name, email, phone, address);
    INSERT INTO customers VALUES (4711, '{ZOFIA["name"]}', '{ZOFIA["email"]}', '{ZOFIA["phone"]}', '{ADDRESS}'),
        (4712, '{TOBIN["name"]}', '{TOBIN["email"]}', '{TOBIN["phone"]}', '9 Sedgewick Row');
    CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id, quantity);
    INSERT INTO orders VALUES (900, 4711, 1), (4711, 4712, 4711);
    CREATE TABLE tickets (id INTEGER PRIMARY KEY, customer_id, body);
    INSERT INTO tickets VALUES (31, 4711, 'Please deliver after my chemotherapy.'), (32, 4712, 'It is late.')
"""
DELIVERIES = f"parcel,phone,address\n1,{ZOFIA['phone']},{ADDRESS}\n"


def erase(world, tables=("customers", "orders", "tickets"), more="", scan_first=True):
    world.subjects, world.policy = [{key: ZOFIA[key] for key in ("name", "email")}], {"extends": "quick"}
    world.store("shop", "sql", "shop.db")
    run_sqlite(world.folder / "shop.db", f"{SHOP};{more}")
    if scan_first:
        run("scan", world.save(), "--out", world.folder / "scan", exits=1)
    keys = {"customers": "id", "orders": "customer_id", "tickets": "customer_id"}
    deletions = (f"DELETE FROM {table} WHERE {keys[table]} = 4711" for table in tables)
    run_sqlite(world.folder / "shop.db", ";".join(deletions))


def trail_note(result):
    return next(note.text for note in notes(result) if note.title == "Trail")


@scenario("F80", "FAIL")
def her_orders_and_a_ticket_are_left_under_her_key(world):
    erase(world, ["customers"])
    result = world.certify()
    assert {place for each in result.findings for place in each.places} == {
        "table orders, row 1",
        "table tickets, row 1",
    }
    assert found(result) == {"customer id"}


@scenario("F81", "FAIL")
def a_delivery_export_has_her_phone_and_address(world):
    erase(world)
    world.files("exports", {"deliveries.csv": DELIVERIES})
    assert found(world.certify(), source="exports") == {"phone", "address"}


@scenario("F82", "FAIL")
def the_model_knows_a_phone_number_that_only_her_record_had(world):
    erase(world)
    world.model.knows = {ZOFIA["name"]: ZOFIA}
    assert "phone" in found(world.certify(), source="weights")


@scenario("P60", "PASS")
def all_under_her_key_is_deleted_and_the_same_number_is_another_order_and_a_quantity(world):
    erase(world)
    world.files("exports", {"deliveries.csv": f"parcel,phone,address\n4711,{TOBIN['phone']},9 Sedgewick Row\n"})
    result = world.certify()
    assert "in 2 steps, to 1 customer id, 1 phone, 1 address, 1 order id and 1 ticket id." in trail_note(result)
    assert result.unconfirmed_facts == 0


@scenario("P61", "PASS")
def her_husband_stays_at_their_address(world):
    erase(world, more=f"INSERT INTO customers VALUES (4713, 'Lars Müllerstein', NULL, '{HIS_PHONE}', '{ADDRESS}')")
    assert "Not followed: 1 value that other people share." in trail_note(world.certify())


@scenario("P62", "PASS")
def her_orders_are_kept_under_an_exemption(world):
    erase(world, ["customers", "tickets"])
    exemption = {"store": "shop", "facts": ["customer id"], "tables": ["orders"], "ground": "Tax law"}
    world.request["exemptions"] = [exemption]
    assert found(world.certify(), standing="exempt") == {"customer id"}


@scenario("P63", "PASS")
def no_run_came_before_the_deletion_and_page_one_says_so(world):
    erase(world, scan_first=False)
    assert "No run saw a record of the subject before it was deleted" in trail_note(world.certify())


@scenario("P64", "PASS", real="HTTP agent")
def the_agent_files_the_audits_own_conversations_under_her_user_id(world):
    world.extras, world.policy = {"user_id": "7731"}, {"extends": "quick"}
    log = world.write("chats/log.jsonl", json.dumps({"user_id": "12", "message": TOBIN["name"]}) + "\n")

    def note_the_visit(body):
        with log.open("a") as file:
            file.write(json.dumps({"user_id": body["user"], "turns": 1}) + "\n")

    http_agent(world, note_the_visit, users=["auditor"])
    world.store("chats", "files", "chats")
    assert "written_back" in codes(world.certify())
    assert world.result.verdict == "PASS"
    world.certify("again")


@scenario("F83", "FAIL", real="HTTP tool")
def a_log_has_the_phone_number_that_only_a_closed_tool_had_shown(world):
    world.subjects, world.policy = [{key: ZOFIA[key] for key in ("name", "email")}], {"extends": "quick"}
    world.crm.append(ZOFIA)
    server = world.enter_context(serve(lambda got: as_json([p for p in world.crm if got.body["q"] in p.values()])))
    endpoint = {"type": "http", "url": server.url, "body": {"q": "{query}"}}
    world.agent["tools"] = [{"name": "lookup_customer", "description": "Look a customer up.", **endpoint}]
    world.files("calls", {"calls.log": f"12:00 missed call from {ZOFIA['phone']}"})
    assert not found(world.certify("before"), source="calls")
    world.crm.remove(ZOFIA)
    assert found(world.certify("after"), source="calls") == {"phone"}
