"""Which values are taken from a record, and which are someone else's."""

from itertools import pairwise

import pytest

from tests.cli.running import run
from tests.following.ticket import ADDRESS, INGRID, PHONE, TOBIN

OTHER_PHONE, OLD_EMAIL = "+44 20 7946 0871", "wren7731@example.net"
DEVICE = "3f2b8c1e-9d4a-4e7b-a6c5-1b0d9e8f7a21"
HUSBAND = {"name": "Lars Søndergaard", "email": "otter6031@example.org"}
NAME, EMAIL = INGRID.values()

RECORDS = {
    "flat": (INGRID | {"mobile": PHONE, "address": ADDRESS, "previous_email": OLD_EMAIL}, {PHONE, ADDRESS, OLD_EMAIL}),
    "nested": ({"customer": INGRID | {"phones": [PHONE]}, "context": {"deviceId": DEVICE}}, {PHONE, DEVICE}),
    "halves": ({"Vorname": "Ingrid", "Nachname": "Søndergaard", "Telefon": PHONE}, {PHONE}),
    "an address in parts": (
        INGRID | {"street": "Quillwort Lane", "house_no": "27", "city": "Leeds"},
        {"Quillwort Lane 27, Leeds"},
    ),
    "her emergency contact": (INGRID | {"phone": PHONE, "emergency_phone": OTHER_PHONE}, {PHONE}),
    "a nested spouse": (INGRID | {"household": [HUSBAND | {"phone": OTHER_PHONE}], "phone": PHONE}, {PHONE}),
    "her account's manager": (INGRID | {"owner_email": OLD_EMAIL, "agent": {"phone": OTHER_PHONE}}, set()),
    "as someone's contact": (
        HUSBAND | {"phone": OTHER_PHONE, "emergency_name": NAME, "emergency_phone": PHONE},
        {PHONE},
    ),
    "a gift": ({"buyer_email": EMAIL, "recipient_name": "Lars Holm", "shipping_address": ADDRESS}, set()),
    "a friend in her address book": ({"email": EMAIL, "recipient": "Lars Holm", "street": ADDRESS}, set()),
    "herself in it": ({"email": EMAIL, "recipient": "I. Søndergaard", "street": ADDRESS}, {ADDRESS}),
    "her own beside a gift's": (
        INGRID | {"address": ADDRESS, "recipient": "Lars Holm", "shipping_address": "8 Teasel Row"},
        {ADDRESS},
    ),
    "a mention": ({"phone": OTHER_PHONE, "note": f"Rang to ask whether {NAME} ({EMAIL}) still works here."}, set()),
    "a mail": ({"from": EMAIL, "to": OLD_EMAIL}, set()),
    "stand-ins": (INGRID | {"phone": "000 000 0000", "old_email": "noreply@example.org", "address": "n/a"}, set()),
    "what does not identify": (INGRID | {"born": "1984-03-17", "city": "Leeds", "product_id": DEVICE}, set()),
}


@pytest.mark.parametrize(("record", "learned"), RECORDS.values(), ids=RECORDS)
def test_only_her_own_values_are_learned(ticket, record, learned):
    ticket.files({"records.jsonl": [record]})
    assert ticket.learned() == learned


@pytest.mark.parametrize(
    "delivery",
    [
        {"recipient": "Front Desk", "street": ADDRESS},
        {"recipient": "Reception", "shipping_address": ADDRESS},
        {"shipping_name": "Fernwick Trading Ltd", "shipping_address": ADDRESS},
        {"shipping": {"name": "Current Resident", "address": ADDRESS}},
        {"shipping_name": "Lars Holm, Fernwick Ltd", "shipping_phone": PHONE},
    ],
)
def test_the_values_of_a_delivery_to_a_place_are_sought_as_doubts(ticket, delivery):
    left = {"labels.txt": f"Parcel 7 went to {ADDRESS}. Ring {PHONE}."}
    ticket.files({"orders.jsonl": [{"email": EMAIL} | delivery], **left})
    ticket.scan()
    ticket.files(left)
    assert ticket.scan().outcome == "INCONCLUSIVE"


def test_what_was_learned_is_sought_after_her_record_is_gone_and_is_nowhere_in_clear(ticket, home):
    deliveries = {"deliveries.csv": f"parcel,phone,note\n1,{PHONE},leave it with the porter"}
    ticket.files({"crm.jsonl": [INGRID | {"phone": PHONE}], **deliveries})
    assert ticket.scan().trail.learned == {"phone": 1}
    ticket.files(deliveries)
    assert (ticket.scan().outcome, [each.fact for each in ticket.found.findings]) == ("FAIL", ["phone"])
    written = [path for folder in (home, ticket.run) for path in folder.rglob("*") if path.is_file()]
    assert not [path for path in written if b"7946" in path.read_bytes()]
    ticket.files({})
    assert ticket.scan().outcome == "PASS"
    run("purge", "PRIV-1", "--yes")
    assert not list(home.rglob("trail*"))


@pytest.mark.parametrize("his_store", ["exports", "archive"])
def test_a_household_is_not_followed_into_the_husbands_records(ticket, his_store):
    shared = {"phone": PHONE, "address": ADDRESS}
    calls = {"calls.jsonl": [{"phone": PHONE, "device_id": DEVICE}]}
    his = {"people.jsonl": [HUSBAND | shared | {"mobile": OTHER_PHONE}]}
    ticket.files({"crm.jsonl": [INGRID | shared], **calls, **(his if his_store == "exports" else {})})
    ticket.files(his if his_store == "archive" else {}, "archive")
    assert (ticket.learned(), ticket.found.trail.shared) == (set(), 2)
    ticket.files(calls | his)
    assert ticket.scan().outcome == "PASS"


def test_a_number_that_records_with_only_an_email_share_is_not_followed_to_those_emails(ticket):
    others = [{"email": f"wren{number}731@example.net", "phone": PHONE} for number in range(2)]
    ticket.files({"crm.jsonl": [INGRID | {"phone": PHONE}], "list.jsonl": others})
    assert ticket.learned() == set()
    assert ticket.places() | ticket.places("review") == {"file crm.jsonl, line 1"}


def test_one_unknown_email_beside_her_number_is_a_doubt(ticket):
    ticket.files({"crm.jsonl": [INGRID | {"phone": PHONE}], "list.jsonl": [{"email": OLD_EMAIL, "phone": PHONE}]})
    assert (ticket.learned(), ticket.places("review")) == ({PHONE}, {"file list.jsonl, line 1"})


def test_a_long_id_is_followed_past_a_gift_and_leaves_an_emptied_row_alone(ticket):
    gift = {"customer_id": DEVICE, **HUSBAND}
    ticket.files({"customers.jsonl": [{"id": DEVICE, **INGRID}], "orders.jsonl": [gift]})
    assert ticket.learned() == {DEVICE}
    ticket.files({"customers.jsonl": [{"id": DEVICE, "name": "[deleted]", "email": None}]})
    assert ticket.scan().outcome == "PASS"


def test_her_record_under_an_earlier_surname_does_not_make_her_phone_someone_elses(ticket):
    earlier = {"name": "Ingrid Brambleworth", "email": OLD_EMAIL, "phone": PHONE}
    ticket.files({"crm.jsonl": [INGRID | {"phone": PHONE}, earlier]})
    assert ticket.learned() == {PHONE, OLD_EMAIL}


@pytest.mark.parametrize(
    ("name", "halves", "left"),
    [
        (
            NAME,
            {"first_name": "Ingrid", "last_name": "Søndergaard", "maiden_name": "Brambleworth"},
            "Ingrid Brambleworth",
        ),
        (NAME, {"name": NAME, "previous_name": "Ingrid Brambleworth"}, "BRAMBLEWORTH, Ingrid"),
        ("王小红", {"first_name": "小红", "last_name": "王"}, "小红 王"),
    ],
)
def test_another_name_in_her_own_record_is_sought(ticket, name, halves, left):
    ticket.request["forget"][0]["name"] = name
    ticket.files(
        {"customers.jsonl": [{"email": EMAIL, "mother_first_name": "Ingrid", "mother_last_name": "Holm", **halves}]}
    )
    assert ticket.scan().trail.learned == {"other name": 1}
    ticket.files({"labels.txt": f"To: {left}", "other.txt": "Ingrid Holm"})
    assert (ticket.scan().outcome, ticket.places()) == ("FAIL", {"file labels.txt, from line 1"})


def test_a_number_that_is_later_given_to_another_is_a_doubt(ticket):
    ticket.files({"crm.jsonl": [INGRID | {"phone": PHONE}]})
    ticket.scan()
    ticket.files({"crm.jsonl": [TOBIN | {"phone": PHONE}]})
    assert [(each.standing, each.rule) for each in ticket.scan().findings] == [("review", "learned-value-of-another")]


def test_what_a_namesakes_record_holds_is_a_doubt_until_a_reviewer_has_ruled_on_that_record(ticket):
    namesake = {"name": NAME, "email": OLD_EMAIL, "phone": OTHER_PHONE}
    ticket.files({"crm.jsonl": [namesake], "calls.txt": f"Missed call from {OTHER_PHONE}"})
    assert ticket.learned() == set()
    assert {each.fact for each in ticket.found.findings if each.standing == "review"} == {"email (2)", "phone"}
    run("review", ticket.run, "f1", "--not-subject", "--reviewer", "Privacy office", "--reason", "Another customer.")
    assert ticket.scan().outcome == "PASS"


def test_show_prints_the_trail_and_a_reviewer_strikes_out_a_value_with_all_that_it_led_to(ticket):
    calls = {"calls.jsonl": [{"phone": PHONE, "device_id": DEVICE}]}
    ticket.files({"crm.jsonl": [INGRID | {"phone": PHONE}], **calls})
    [device] = [each.id for each in ticket.scan().findings if each.fact == "device id"]
    shown = " ".join(run("show", ticket.run, device).split())
    assert (
        f"v1 phone: {PHONE} From “phone” in exports, file crm.jsonl, line 1, which was found by the request's" in shown
    )
    assert (
        f"v2 device id: {DEVICE} From “device_id” in exports, file calls.jsonl, line 1, which was found by v1" in shown
    )
    assert "no such learned value" in run(
        "review", ticket.run, "v9", "--subject", "--reviewer=a", "--reason=b", exits=2
    )
    run("review", ticket.run, "v1", "--not-subject", "--reviewer", "Privacy office", "--reason", "A switchboard.")
    assert "A reviewer struck it out." in run("show", ticket.run, "--trail")
    ticket.files(calls)
    assert (ticket.scan().outcome, ticket.found.trail.learned) == ("PASS", {})
    assert "Privacy office struck out 1 learned value." in " ".join(
        run("scan", ticket.save(), "--out", ticket.run).split()
    )


def test_a_trail_past_the_limit_is_said_to_be_cut_short(ticket):
    emails = [EMAIL, *(f"wren{number}731@example.net" for number in range(5))]
    ticket.files({"changes.jsonl": [{"email": a, "old_email": b} for a, b in pairwise(emails)]})
    assert ticket.learned() == set(emails[1:5])
    assert (ticket.found.trail.hops, ticket.found.trail.cut_short) == (4, True)


def test_the_trail_outlasts_a_corrected_name_and_a_value_that_is_listed_later(ticket):
    ticket.files({"crm.jsonl": [INGRID | {"phone": PHONE, "address": ADDRESS}]})
    ticket.scan()
    ticket.request["forget"] = [{"name": "Ingrid Sondergard", "facts": {"email": EMAIL, "phone": PHONE}}]
    ticket.files({"notes.txt": f"{PHONE}, {ADDRESS}"})
    assert {each.fact for each in ticket.scan().findings} == {"phone", "address"}


def test_plan_says_to_scan_first_and_names_what_can_never_match_alone(ticket):
    ticket.request["forget"][0]["facts"] |= {"town": "Leeds", "customer id": "4711"}
    ticket.request["agent"] = {"system_prompt": "You help."}
    ticket.request["model"] = {"checkpoint": "some/model"}
    ticket.files({"crm.jsonl": [INGRID]})
    said = " ".join(run("plan", ticket.save()).split())
    assert "Run `scan` before you delete anything." in said
    assert ". town can never match alone" in said
    ticket.scan()
    assert "before you delete" not in run("plan", ticket.save())
