import pytest


def person(desk, *facts):
    desk.write("forget.yaml", "- name: Zofia Müller\n  facts:\n" + "".join(f"    {fact}\n" for fact in facts))
    return "forget.yaml"


def test_every_form_of_fact(desk):
    forget = person(
        desk,
        "phone: 0612345670",
        "province: ON",
        "date of birth: 14 March 1984   # the type is inferred",
        'customer no: {value: "004417", type: identifier}',
        'address: "12 Main St #4, Springfield"',
        "email: [zm1984@example.org, old77@example.org, zm1984@example.org]",
        "first book: {question: 'What was her first book?', answer: Salt Harbour}",
        "complaint: {passage: I am writing about the parcel that never came.}",
        "blood group: {value: unknown, type: text}",
    )
    assert [(fact.field, fact.kind, fact.value) for fact in desk.load(forget=forget).forget[0].facts] == [
        ("phone", "phone", "0612345670"),
        ("province", "text", "ON"),
        ("date of birth", "date", "1984-03-14"),
        ("customer no", "identifier", "004417"),
        ("address", "address", "12 Main St #4, Springfield"),
        ("email", "email", "zm1984@example.org"),
        ("email (2)", "email", "old77@example.org"),
        ("first book", "qa", "Salt Harbour"),
        ("complaint", "passage", "I am writing about the parcel that never came."),
        ("blood group", "text", "unknown"),
    ]


@pytest.mark.parametrize(
    "typed",
    [
        *("1984-03-14", "1984/3/14", "14.03.1984", "3/14/1984", "19840314", "14. 3. 1984", "1984年3月14日"),
        *("March 14th, 1984", "14-Mar-1984", "14. März 1984", "14 de marzo de 1984", "Wednesday, March 14, 1984"),
        *("1984-03-14 00:00:00", "1984-03-14T00:00:00.000Z", "3/14/1984 12:00:00 AM"),
    ],
)
def test_dates_become_iso(desk, typed):
    assert desk.facts(person(desk, f"date of birth: {typed}")) == [{"date of birth": "1984-03-14"}]


@pytest.mark.parametrize(
    ("fact", "value"),
    [
        ("birth date: March 1984", "March 1984"),
        ("date of birth: 1984", "1984"),
        ("customer no: 19840314", "19840314"),
        ("phone: 01.02.03.04.05", "01.02.03.04.05"),
        ("sort code: 12-03-19", "12-03-19"),
        ("city: São Tomé", "São Tomé"),
        ("city: SÃO PAULO", "SÃO PAULO"),
        ("profile: https://example.org/u?id=77123", "https://example.org/u?id=77123"),
        ("email: Zosia <zm1984@example.org>", "zm1984@example.org"),
        ("email: mailto:zm1984@example.org", "zm1984@example.org"),
        ('phone: "\\u202a+44\\u00a07700 900417\\u202c"', "+44 7700 900417"),
    ],
)
def test_sound_values_are_kept(desk, fact, value):
    assert list(desk.facts(person(desk, fact))[0].values()) == [value]


@pytest.mark.parametrize(
    ("fact", "expected"),
    [
        ("email:", "empty"),
        ("email: ''", "empty"),
        ("email: null", "empty"),
        ("email: []", "empty"),
        ("customer no: #4417", "empty"),
        ("email: N/A", "placeholder"),
        ("phone: 4.91512E+12", "E notation"),
        ("phone: 4915123456789.0", "saved as a number"),
        ("card: '**** **** **** 4417'", "masked"),
        ("address: 12 Main St #4, Springfield", "` #`"),
        ("address: 12 Main St Unit # B", "` #`"),
        ("date of birth: 03/04/1984", "reads two ways"),
        ("date of birth: 14/03/84", "four-digit year"),
        ("date of birth: 1984-02-30", "not a real date"),
        ("date of birth: 30755", "count of days"),
        ("date of birth: 1984-03-13T23:00:00Z", "time zone"),
        ("city: MÃ¼nchen", "wrong encoding"),
        ("city: M\ufffdnchen", "wrong encoding"),
        ("city: M?nchen", "letter was lost"),
        ("name: Zosia", "cannot be called `name`"),
        ("member: {question: 'Is she a member?', answer: 'Yes'}", "cannot be searched for"),
        ("address: {value: 12 Main St, Springfield}", "unknown key"),
        ("code: {value: 17, type: identifer}", "Did you mean `identifier`?"),
        ("password: !zofia 1984", "as a tag"),
        ("password: *zofia", "as an alias"),
    ],
)
def test_a_bad_fact_is_refused_with_its_line(desk, fact, expected):
    message = desk.refusal(forget=person(desk, fact))
    assert message.startswith("forget.yaml, line 3: ")
    assert expected in message


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", "lists nobody"),
        ("- name: Zofia Müller", "line 1: This subject has no facts"),
        ("- name: Zofia Müller\n  facts:", "line 1: This subject has no facts"),
        ("- Zofia Müller", "line 1: This is not a person"),
        ("Zofia Müller:\n  email: zm1984@example.org", "line 1: There is an unknown key"),
        ("- name: Zofia Müller\n  fatcs: {city: York}", "line 2: There is an unknown key.\nFix: Did you mean `facts`?"),
        ("- name: Zofia Müller\n  facts: {address: 12 Main St, Springfield}", "line 2: This value is empty"),
        ("- name: Zofia Müller\n  facts: {Zofia: a, Zofia: b}", "given twice"),
        ("- name: Zofia Müller\n  aliases: ['']\n  facts: {city: York}", "line 2"),
    ],
)
def test_a_bad_file_is_refused(desk, text, expected):
    desk.write("forget.yaml", text)
    assert expected in desk.refusal(forget="forget.yaml")


def test_a_list_mixes_files_and_people(desk):
    desk.write("a.csv", "name,dob\nBruno Lindqvist,03/04/1984\nChiara Benedetti,01/02/1990\n")
    desk.write("b.json", '[{"name": "Dmitri Halloran", "facts": {"customer no": 10.50}, "aliases": "Dima Halloran"}]')
    forget = "[{file: a.csv, date_order: month-first, limit: 1}, {name: Amara Okonkwo, facts: {city: York}}, b.json]"
    assert [(one.id, one.name, one.aliases, one.facts[0].value) for one in desk.load(forget=forget).forget] == [
        ("s1", "Bruno Lindqvist", (), "1984-03-04"),
        ("s2", "Amara Okonkwo", (), "York"),
        ("s3", "Dmitri Halloran", ("Dima Halloran",), "10.50"),
    ]
