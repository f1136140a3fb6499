from datetime import datetime

import pytest

PLAIN = "name,email,customer no\nSøren Müller,zm1984@example.org,004417\n"
FACTS = {"email": "zm1984@example.org", "customer no": "004417"}


def table(desk, content, name="people.csv"):
    desk.write(name, content)
    return name


@pytest.mark.parametrize(
    "content",
    [
        *(PLAIN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
        *(PLAIN.replace(",", delimiter) for delimiter in (";", "\t", "|", ", ")),
        *(PLAIN.replace("\n", ending) for ending in ("\r\n", "\r", ",,\n\n,,,,\n")),
        "sep=;\n" + PLAIN.replace(",", ";"),
        "Erasure export, January\nExported by:;CRM\n\n" + PLAIN.replace(",", ";"),
        PLAIN.replace("name,email,customer no", " Full Name ,E-Mail,CUSTOMER_NO"),
        PLAIN.replace("name,", "FirstName,LastName,").replace("Søren ", "Søren,"),
        PLAIN.replace("name,", "Name,Vorname,").replace("Søren Müller", "Müller,Søren"),
        PLAIN.replace("Søren Müller", '"Müller, Søren"'),
        PLAIN.replace("004417", '="004417"'),
        PLAIN.replace("004417", "'004417"),
        "," + PLAIN.replace("\nS", "\n0,S"),
        PLAIN + PLAIN.splitlines()[0],
        PLAIN + "Total,,4417",
        PLAIN.replace("004417", "００４４１７"),
        PLAIN.replace("name,", "Name,Surname,").replace("Søren ", "Søren,"),
        PLAIN.replace("name,", "Name,Surname,").replace("Müller", "Müller,MÜLLER"),
        PLAIN.replace(" no\n", " no,phone,fax,city,newsletter\n").replace("17\n", "17,,N/A,-,yes\n"),
    ],
)
def test_csv_as_it_comes(desk, content):
    (subject,) = desk.load(forget=table(desk, content)).forget
    assert (subject.name, {fact.field: fact.value for fact in subject.facts}) == ("Søren Müller", FACTS)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", '[{"Name": "Søren Müller", "email": "zm1984@example.org", "customerNo": "004417", "fax": null}]'),
        ("a.jsonl", '{"name": "Søren Müller", "email": ["zm1984@example.org"], "customer": {"no": "004417"}}\n\n'),
        (
            "a.json",
            '{"total": 1, "data": [{"name": {"first": "Søren", "last": "Müller"},'
            ' "email": "zm1984@example.org", "customer_no": "004417", "active": true}]}',
        ),
    ],
)
def test_json_as_it_comes(desk, name, content):
    (subject,) = desk.load(forget=table(desk, content, name)).forget
    assert (subject.name, {fact.field: fact.value for fact in subject.facts}) == ("Søren Müller", FACTS)


def test_a_column_mapping_and_a_named_encoding(desk):
    table(desk, "Klient;Status;Poczta;Stara;Nr\nPaweł Żak;A;pz1@example.org;pz2@example.org;4417\n".encode("cp1250"))
    columns = "{name: klient, email: [Poczta, Stara], customer no: {column: Nr, type: identifier}}"
    forget = f"{{file: people.csv, encoding: cp1250, ignore: Status, columns: {columns}}}"
    assert desk.load(forget=forget).forget[0].name == "Paweł Żak"
    assert desk.facts(forget) == [{"email": "pz1@example.org", "email (2)": "pz2@example.org", "customer no": "4417"}]
    assert "wrong encoding" in desk.refusal(forget=forget.replace("encoding: cp1250,", ""))
    assert "no column with this header" in desk.refusal(forget=forget.replace("Stara", "Zofia"))
    assert "`sheet` has no effect" in desk.refusal(forget=forget.replace("encoding", "sheet"))


def test_old_and_several_values(desk):
    forget = table(
        desk,
        "first name,middle name,last name,maiden name,aliases,old email,email,phone,phone\n"
        "Zofia,Anna,Null,Nowak,Zosia Null; Z. A. Null,c3@example.org,a1@example.org; b2@example.org,"
        "+44 7700 900417 / +44 7700 900128,+44 7700 900653\n",
    )
    (subject,) = desk.load(forget=forget).forget
    assert subject.name == "Zofia Anna Null"
    assert subject.aliases == ("Zofia Null", "Zosia Null", "Z. A. Null", "Zofia Nowak")
    assert desk.facts(forget)[0] == {
        "email": "a1@example.org",
        "email (2)": "b2@example.org",
        "email (3)": "c3@example.org",
        "phone": "+44 7700 900417",
        "phone (2)": "+44 7700 900128",
        "phone (3)": "+44 7700 900653",
    }


@pytest.mark.parametrize(("other", "first"), [("25/12/1990", "1984-04-03"), ("12/25/1990", "1984-03-04")])
def test_the_rest_of_the_column_settles_a_date(desk, other, first):
    forget = table(desk, f"name,dob\nZofia Müller,03/04/1984\nAmara Okonkwo,{other}\n")
    assert desk.facts(forget) == [{"dob": first}, {"dob": "1990-12-25"}]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Title\n\nname;phone\nZofia Müller;4,91512E+12", "row 4, column B (phone): A spreadsheet rounded"),
        ("name,phone\nZofia Müller,4.91512E+12", "row 2, column B (phone): A spreadsheet rounded"),
        ("name,dob\nZofia Müller,########", "row 2, column B (dob): This is a row of # signs"),
        ("name,email\nZofia Müller,#REF!", "row 2, column B (email): This is a formula"),
        ("name,dob\nZofia Müller,03/04/1984", "row 2, column B (dob): This date reads two ways"),
        ("name,dob\nA Bo,25/12/1990\nC Do,12/25/1990\nE Fo,03/04/1984", "row 4, column B (dob): This date reads two"),
        ("name,email\nZofia MÃ¼ller,zm1984@example.org", "row 2, column A (name): Letters here were damaged"),
        ("name,email\nZofia M?ller,zm1984@example.org", "row 2, column A (name): Letters in this name"),
        ("name,email\nZofia Müller,N/A", "row 2: This subject has no facts"),
        ("name,email\n,zm1984@example.org", "row 2: This record has no full name"),
        ("name,address\nZofia Müller,12 Main St, Springfield", "row 2, column C: This cell has no header"),
        ("name,address,city\nZofia Müller,12 Main St, Flat 4,Springfield", "row 2, column D: This cell has no header"),
        ('name,address\nZofia Müller,"12 Main St\nAmara Okonkwo,x', "row 2: A quoted cell does not end"),
        ("Zofia Müller,zm1984@example.org\nAmara Okonkwo,a1@example.org", "No column or key holds the names"),
        ("name,Zofia Müller\nemail,zm1984@example.org", "row 2: A field's name stands where a person's"),
        ("name,Zofia Müller\nmobil,4.91512E+12", "row 2, column B: A spreadsheet rounded"),
        ("name,email\n", "lists nobody"),
        (b"\x81\x8d\x00\xff\x90", "not text"),
    ],
)
def test_a_bad_table_is_refused_with_its_place(desk, content, expected):
    assert expected in desk.refusal(forget=table(desk, content))


def test_a_date_against_the_declared_order_is_refused(desk):
    table(desk, "name,dob\nZofia Müller,14/03/1984")
    assert "cannot be read month-first" in desk.refusal(forget="{file: people.csv, date_order: month-first}")


def test_a_workbook(desk):
    header = ["Name", "Date of birth", "Customer no", "Salary", "Order no"]
    rows = [["Erasure list"], [], header, ["Zofia Müller", datetime(1984, 3, 4), 4417, 51234.1 + 0.2, 7731904]]
    assert desk.facts(desk.workbook(rows, {"C4": "000000"})) == [
        {"date of birth": "1984-03-04", "customer no": "004417", "salary": "51234.3", "order no": "7731904"}
    ]


@pytest.mark.parametrize(
    ("header", "cells", "expected"),
    [
        ("phone", [7700900417], "may have lost a leading 0"),
        ("customer no", [4417, 730051], "may have lost a leading 0"),
        ("customer no", [4417, "018822"], "may have lost a leading 0"),
        ("card number", [4.11122223333444e15], "only 15 digits"),
        ("email", ['=CONCAT("a", "b")'], "formula"),
        ("date of birth", [30755], "count of days"),
    ],
)
def test_a_damaged_workbook_cell_is_refused(desk, header, cells, expected):
    message = desk.refusal(forget=desk.workbook([["name", header], *(["Zofia Müller", cell] for cell in cells)]))
    assert "row 2, column B" in message
    assert expected in message


def test_a_declared_type_vouches_for_a_number_cell(desk):
    desk.workbook([["name", "tel"], ["Zofia Müller", 2025550143]])
    forget = "{file: people.xlsx, columns: {phone: {column: tel, type: phone}}}"
    assert desk.facts(forget) == [{"phone": "2025550143"}]


def test_no_sheet_is_skipped_in_silence(desk):
    name = desk.workbook([["name", "city"], ["A Bo", "York"]], Zofia=[["name", "city"], ["C Do", "Leeds"]])
    assert "2 sheets with data" in desk.refusal(forget=name)
    assert desk.facts(f"{{file: {name}, sheet: zofia}}") == [{"city": "Leeds"}]
    assert "no sheet of that name" in desk.refusal(forget=f"{{file: {name}, sheet: Amara}}")
    assert "not a readable XLSX" in desk.refusal(forget=table(desk, PLAIN, name))
