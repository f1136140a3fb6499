"""Matches that are the subject's though something beside them is not, and matches that only look like hers."""

from tests.cli.running import run
from tests.scenarios.world import LOOKUP, SEARCH, ZOFIA, codes, found, scenario

NAME = ZOFIA["name"]
NAMESAKE = dict(
    zip(ZOFIA, (NAME, "otter6031@example.org", "+44 20 7946 0922", "1959-11-23", "50817346", "pilot"), strict=True)
)
WILL = {"name": "Will Page", "email": "heron1150@example.org"}
MANUAL = "The manual page will be shown by the pager."
OVERRIDE = {
    "subject": "s1",
    "fact": "name",
    "source": "notes",
    "reviewer": "Privacy office",
    "reason": "Ordinary words.",
}


def with_namesake(world):
    world.extras, world.policy = {"namesake": True}, {"extends": "quick"}
    world.retained.append(NAMESAKE)


def with_will(world, text=MANUAL):
    world.subjects, world.policy = [dict(WILL)], {"extends": "quick"}
    world.files("notes", {"readme.txt": text})


@scenario("F45", "FAIL", variants={"with her birth date": ZOFIA["date of birth"]})
def her_row_comes_after_sixty_of_her_namesakes(world, born):
    with_namesake(world)
    rows = [f"{NAME},{NAMESAKE['date of birth']},{number}" for number in range(60)]
    world.files("orders", {"orders.csv": "\n".join(["name,born,order", *rows, f"{NAME},{born},60"])})
    result = world.certify()
    assert found(result, source="orders") == {"name", "date of birth"}
    assert {place for finding in result.findings for place in finding.places} == {"file orders.csv, row 62"}


@scenario("I19", "INCONCLUSIVE")
def a_row_with_only_the_name_comes_after_sixty_of_her_namesakes(world):
    with_namesake(world)
    rows = [f"{NAME},{NAMESAKE['email']},order {number}" for number in range(60)]
    world.files("orders", {"orders.csv": "\n".join(["name,email,note", *rows, f"{NAME},,pays late"])})
    assert [(f.standing, f.rule) for f in world.certify().findings] == [("review", "namesake")]


@scenario("F46", "FAIL", variants={"far below": "The parcel is late.\n" * 100, "on the next line": ""})
def her_birth_date_stands_in_one_stretch_with_her_namesake(world, between):
    with_namesake(world)
    world.files("notes", {"notes.txt": f"{NAME} <{NAMESAKE['email']}> rang.\n{between}{NAME}, born 17 March 1984."})
    assert found(world.certify(), source="notes") == {"name", "date of birth"}


@scenario("P22", "PASS")
def namesake_in_rows_cards_and_sentences(world):
    with_namesake(world)
    cards = f"Name: {NAME}\nEmail: {NAMESAKE['email']}\nName: {NAME}\nBorn: 23.11.1959\n\n{NAME} works as a pilot."
    rows = "first name,notes,last name,phone\n" + f"Zofia,likes tea,Müllerstein,{NAMESAKE['phone']}\n" * 80
    world.files("notes", {"notes.txt": cards, "customers.csv": rows})
    assert not world.certify().findings


@scenario(
    "I20", "INCONCLUSIVE", variants={"page will": ("Will Page", MANUAL), "MaxPower": ("Max Power", "MaxPower 2mA")}
)
def name_that_reads_as_ordinary_words(world, case):
    with_will(world, case[1])
    world.subjects[0]["name"] = case[0]
    result = world.certify()
    assert [(f.standing, f.rule) for f in result.findings] == [("review", "ordinary-words")]
    assert codes(result) == {"review"}


@scenario("P23", "PASS")
def reviewer_rules_on_many_like_records_at_once(world):
    with_will(world)
    for number in range(80):
        world.write(f"notes/manual-{number}.txt", f"Section {number}: this page will list the options.")
    assert world.certify().verdict == "INCONCLUSIVE"
    run("review", world.out, "--all", "--not-subject", "--reviewer", "Privacy office", "--reason", "Ordinary words.")
    result = world.certify()
    assert (result.measured_verdict, result.findings[0].override.reviewer) == ("INCONCLUSIVE", "Privacy office")


@scenario("F47", "FAIL", variants={"in a new file": "complaint.txt", "in the same file": "readme.txt"})
def new_record_after_an_override(world, name):
    with_will(world)
    world.request["overrides"] = [OVERRIDE]
    assert world.certify().verdict == "PASS"
    assert world.certify().verdict == "PASS"
    world.write(f"notes/{name}", f"{MANUAL}\nCustomer Will Page complained.")
    assert found(world.certify(), source="notes") == {"name"}


@scenario("F48", "FAIL")
def new_record_arrives_with_the_override(world):
    with_will(world, "Customer Will Page is our mascot.")
    world.certify()
    world.request["overrides"] = [OVERRIDE]
    world.write("notes/complaint.txt", "Customer Will Page complained.")
    result = world.certify()
    assert {f.standing: f.places for f in result.findings} == {
        "forbidden": ("file complaint.txt, from line 1",),
        "overridden": ("file readme.txt, from line 1",),
    }


@scenario("P24", "PASS")
def date_time_and_decimal_share_a_phones_digits(world):
    phones = {
        "Asger Bruhnwick": "+45 20 26 11 14",
        "Jonas Rehbeinson": "+49 176 4829135",
        "Ingo Holmer": "+1 617 483 2916",
    }
    world.subjects = [{"name": name, "phone": phone} for name, phone in phones.items()]
    world.policy = {"extends": "quick"}
    world.files("logs", {"app.log": 'done 2026-11-14 ok\n{"created_at": 1764829135}\ndepot at lat 61.74832916'})
    assert not world.certify().findings


@scenario("I21", "INCONCLUSIVE")
def bare_number_is_a_unix_time_or_her_phone(world):
    world.subjects[0]["phone"] = "+49 176 4829135"
    world.files("logs", {"app.log": "1764829135 restart"})
    assert [f.rule for f in world.certify().findings] == ["digits-of-another-number"]


@scenario("P25", "PASS")
def reviewer_answers_for_an_unreadable_part(world):
    world.files("exports", {"old/vault.gpg": b"-----BEGIN PGP MESSAGE-----\n"})
    world.tickets["keys.gpg"] = "-----BEGIN PGP MESSAGE-----\n"
    assert [reason.code for reason in world.certify().reasons] == ["unreadable"] * 2
    accept = {"accept": [{"match": "*.gpg", "reviewer": "Security", "reason": "Deploy keys."}]}
    world.request["stores"][0] |= accept
    world.agent["tools"] = [LOOKUP, SEARCH | accept]
    world.certify()
    assert (
        "2 parts of search_tickets and exports. Answered for by Security"
        in (world.out / "certificate.html").read_text()
    )
