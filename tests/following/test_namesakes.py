"""Another customer bears the subject's name, and nobody has declared it."""

from base64 import b64encode
from email.message import EmailMessage

import pytest

from tests.following.ticket import ADDRESS, INGRID, PHONE, TOBIN
from tests.stores.builders import mem0_memory
from unlearn_audit.audit import runs

NAME, BORN = INGRID["name"], "1984-03-07"
OTHER = {"email": "wren7731@example.net", "phone": "+44 20 7946 0771", "born": "1961-11-23", "street": "8 Teasel Row"}
HER_ORDER, THEIR_ORDER = "FW-260623", "FW-261518"
ERASE_HER = """
    DELETE FROM customers WHERE id = 4711; DELETE FROM orders WHERE id = 9001; DELETE FROM payments WHERE id = 1
"""


def shop(born=BORN, **changes):
    other = OTHER | changes
    return f"""
        CREATE TABLE customers (id INTEGER PRIMARY KEY, name, email, phone, date_of_birth, street);
        INSERT INTO customers VALUES (4711, '{NAME}', '{INGRID["email"]}', '{PHONE}', '{born}', '{ADDRESS}'),
            (4712, '{TOBIN["name"]}', '{TOBIN["email"]}', NULL, NULL, NULL),
            (4790, '{NAME}', '{other["email"]}', '{other["phone"]}', '{other.get("their_birth", other["born"])}',
             '{other["street"]}');
        CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id REFERENCES customers, number);
        INSERT INTO orders VALUES (9001, 4711, '{HER_ORDER}'), (9002, 4790, '{THEIR_ORDER}');
        CREATE TABLE payments (id INTEGER PRIMARY KEY, order_id REFERENCES orders, cardholder);
        INSERT INTO payments VALUES (1, 9001, '{NAME.upper()}'), (2, 9002, '{NAME.upper()}')
    """


def erased(ticket, **changes):
    ticket.sql(shop(**changes))
    assert ticket.scan().outcome == "FAIL"
    ticket.sql(ERASE_HER)
    return ticket


def test_what_is_tied_to_the_other_customer_is_theirs_and_the_name_alone_is_not(ticket):
    theirs = {
        "invoice.txt": f"Invoice\n\n{NAME}\n{OTHER['street']}\n",
        "notes.jsonl": [{"customer_id": 4790, "text": f"Name is {NAME}"}],
        "mail.eml": f"From: {NAME} <{OTHER['email']}>\nTo: shop@example.org\nSubject: Late\n\nHello.\n\n{NAME}\n",
    }
    erased(ticket).files(theirs)
    assert ticket.scan().outcome == "PASS"
    assert not {each.value for each in runs.trail(ticket.run) if not each.standing} & set(OTHER.values())
    ticket.files(theirs | {"list.txt": f"{NAME} rang on {OTHER['phone']}.\n\nWe also met {NAME}."})
    assert ticket.scan().outcome == "INCONCLUSIVE"
    assert [each.rule for each in ticket.found.findings if each.trace] == ["name-of-two-people"]


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        (f"Order {THEIR_ORDER} is late. Kind regards, {NAME}", "PASS"),
        (f"Order {HER_ORDER} is late. Kind regards, {NAME}", "FAIL"),
        (f"Order {HER_ORDER} is late.", "PASS"),
        (f"Orders {HER_ORDER} and {THEIR_ORDER} are late. Kind regards, {NAME}", "INCONCLUSIVE"),
        (f"Order {THEIR_ORDER} is late. {NAME}\n\nThe zip broke. {NAME}", "INCONCLUSIVE"),
        (f"Order FW-269999 is late. Kind regards, {NAME}", "INCONCLUSIVE"),
    ],
)
def test_an_orders_number_tells_whose_the_name_beside_it_is(ticket, text, outcome):
    erased(ticket).files({"note.txt": text})
    assert ticket.scan().outcome == outcome


def test_the_other_customers_email_may_be_made_of_the_name(ticket):
    email = "ingrid.sondergaard@example.net"
    erased(ticket, email=email).files({"note.txt": f"My login is {email}\nKind regards, {NAME}"})
    assert ticket.scan().outcome == "PASS"


@pytest.mark.parametrize("encode", [lambda data: b64encode(data).decode(), bytes.hex], ids=["base64", "hex"])
def test_an_encoded_record_of_the_other_customer_clears_no_name_outside_it(ticket, encode):
    blob = encode(f"Customer {NAME}, {OTHER['email']}, is in credit.".encode())
    erased(ticket).files({"note.txt": f"Token {blob}\nWe also met {NAME}."})
    assert ticket.scan().outcome == "INCONCLUSIVE"


def test_the_number_of_the_other_customers_gift_to_her_does_not_clear_her_name(ticket):
    gift = f"""
        ALTER TABLE orders ADD recipient; ALTER TABLE orders ADD shipping_address;
        UPDATE orders SET recipient = '{NAME}', shipping_address = '{ADDRESS}' WHERE id = 9002
    """
    ticket.sql(f"{shop()}; {gift}")
    ticket.scan()
    ticket.sql(f"{ERASE_HER}; DELETE FROM payments; UPDATE orders SET recipient = NULL, shipping_address = NULL")
    ticket.sql("UPDATE customers SET name = NULL WHERE id = 4790")
    assert ticket.scan().outcome == "PASS"
    ticket.files({"note.txt": f"Order {THEIR_ORDER} was signed for by {NAME}"})
    assert ticket.scan().outcome == "INCONCLUSIVE"


@pytest.mark.parametrize("encoding", ["base64", "quoted-printable"])
@pytest.mark.parametrize(("sender", "outcome"), [(OTHER["email"], "PASS"), ("shop@example.org", "INCONCLUSIVE")])
def test_a_maildirs_raw_bytes_add_nothing_to_the_message_as_it_is_read(ticket, encoding, sender, outcome):
    message = EmailMessage()
    message["From"], message["To"] = f"{NAME} <{sender}>", "help@example.org"
    message.set_content(f"The zip broke.\n\nKind regards, {NAME}", cte=encoding)
    erased(ticket).files({"new/1798689659.M340657P7962Q265.host": message.as_string()})
    assert ticket.scan().outcome == outcome


def test_the_history_of_the_other_customers_memory_is_theirs(ticket):
    memories = {OTHER["email"]: f"Name is {NAME}", TOBIN["email"]: f"Writes from {TOBIN['email']}"}
    history, vectors = mem0_memory(ticket.folder, memories)
    ticket.store("memory", "qdrant", source=str(vectors))
    ticket.store("history", "mem0", source=str(history))
    assert erased(ticket).scan().outcome == "PASS"


def test_her_own_value_beside_the_other_customers_is_still_hers(ticket):
    erased(ticket).files({"gifts.jsonl": [{"customer_id": 4790, "recipient": NAME, "note": f"To {ADDRESS}"}]})
    assert ticket.scan().outcome == "FAIL"


@pytest.mark.parametrize(
    ("changes", "outcome"),
    [
        ({"their_birth": BORN}, "INCONCLUSIVE"),
        ({"their_birth": "1984-07-03"}, "INCONCLUSIVE"),
        ({"their_birth": "1948-03-07"}, "INCONCLUSIVE"),
        ({"phone": PHONE}, "FAIL"),
        ({"born": "", "their_birth": "", "street": ""}, "INCONCLUSIVE"),
        ({"born": "", "their_birth": ""}, "PASS"),
    ],
)
def test_an_account_that_may_be_her_second_is_never_cleared(ticket, changes, outcome):
    assert erased(ticket, **changes).scan().outcome == outcome


@pytest.mark.parametrize(("on_the_card", "outcome"), [("YAMADA TARO", "INCONCLUSIVE"), ("", "PASS")])
def test_a_name_in_an_unforeseen_spelling_on_an_order_that_is_kept_is_a_doubt(ticket, on_the_card, outcome):
    ticket.request["forget"][0]["name"] = "山田 太郎"
    ticket.sql(shop().replace(NAME.upper(), on_the_card).replace(NAME, "山田 太郎", 1))
    ticket.scan()
    ticket.sql("DELETE FROM customers WHERE id = 4711; UPDATE orders SET customer_id = NULL WHERE id = 9001")
    assert ticket.scan().outcome == outcome


def test_a_name_in_latin_letters_is_a_doubt_unless_it_is_under_their_key(ticket):
    ticket.request["forget"][0]["name"] = "欧阳明远"
    ticket.sql(shop().replace(NAME.upper(), "MINGYUAN OUYANG").replace(NAME, "欧阳明远", 1))
    ticket.scan()
    ticket.sql("DELETE FROM customers WHERE id = 4711; UPDATE orders SET customer_id = NULL WHERE id = 9001")
    assert ticket.scan().outcome == "FAIL"
    ticket.sql("DELETE FROM payments WHERE id = 1")
    assert ticket.scan().outcome == "INCONCLUSIVE"
    assert [each.rule for each in ticket.found.findings if each.trace] == ["name-in-latin-letters"]
