"""First and last names that one record keeps apart, in every way that records are written."""

import csv
import io
import json
import random
import sqlite3
from contextlib import closing

import pytest
import yaml

from tests.stores import builders as build
from tests.stores.people import KEPT_NAME, found, search
from unlearn_audit.stores.kinds.files import FilesStore
from unlearn_audit.stores.places import Where
from unlearn_audit.stores.records import read_record

ROWS = 60
LABELS = {
    "english": ("first_name", "last_name"),
    "camel": ("custGivenName", "custSurname"),
    "german": ("Vorname", "Name"),
    "polish": ("Imię", "Nazwisko"),
    "russian": ("Имя", "Фамилия"),
    "japanese": ("名", "姓"),
    "unknown": ("Xa", "Xb"),
}


def people(labels, *, planted, seed):
    """Without her, two neighbours each have half of her name, in the order most easily joined."""
    chance = random.Random(seed)
    names = [(chance.choice(["Ada", "Bo", "Cy"]), chance.choice(["Aho", "Berg", "Cole"])) for _ in range(ROWS)]
    at = chance.randrange(1, ROWS - 2)
    names[at : at + 3] = [("Zofia", "Müller")] if planted else [("Zofia", "Berg"), ("Bo", "Müller"), ("Zofia", "Aho")]
    given, family = labels
    return [
        {family: last, "ref": str(7000 + number), "town": "Graz", "paid": "12.50", given: first}
        for number, (first, last) in enumerate(names)
    ]


def cells(records):
    return [list(records[0]), *(list(record.values()) for record in records)]


def delimited(rows, delimiter=","):
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(rows)
    return text.getvalue()


def lines(records, pattern, between, end="\n"):
    return "".join(between.join(pattern.format(*field) for field in record.items()) + end for record in records)


def by_column(records):
    return json.dumps({key: {n: record[key] for n, record in enumerate(records)} for key in records[0]})


def tagged(records, record, field):
    return "".join(record.format("".join(field.format(*pair) for pair in each.items())) for each in records)


def mysql_dump(records):
    columns = ", ".join(f"`{key}` varchar(40)" for key in records[0])
    rows = ",".join(str(tuple(record.values())).replace(", ", ",") for record in records)
    return f"-- MySQL dump\nCREATE TABLE `people` ({columns});\nINSERT INTO `people` VALUES {rows};\n"


def sqlite_dump(records):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute(f"CREATE TABLE people ({', '.join(records[0])})")
        connection.executemany("INSERT INTO people VALUES (?, ?, ?, ?, ?)", cells(records)[1:])
        return "\n".join(connection.iterdump())


def copy_dump(records):
    rows = delimited(cells(records)[1:], "\t")
    return f"COPY public.people ({', '.join(records[0])}) FROM stdin;\n{rows}\\.\n"


def word_table(records):
    from docx import Document

    document = Document()
    table = document.add_table(0, len(records[0]))
    for row in cells(records):
        for cell, value in zip(table.add_row().cells, row, strict=True):
            cell.text = value
    document.save(buffer := io.BytesIO())
    return buffer.getvalue()


def old_workbook(records):
    import xlwt

    book = xlwt.Workbook()
    sheet = book.add_sheet("Data")
    for number, row in enumerate(TITLE + cells(records)):
        for column, value in enumerate(row):
            sheet.write(number, column, value)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


TITLE = [["Customers, spring"], []]
WRITERS = {
    "plain.csv": lambda records: delimited(cells(records)),
    "titled.csv": lambda records: delimited(TITLE + cells(records), ";"),
    "no-header.csv": lambda records: delimited(cells(records)[1:]),
    "export.dat": lambda records: delimited(cells(records), "|"),
    "titled.xlsx": lambda records: build.xlsx_bytes({"Data": TITLE + cells(records)}),
    "list.json": json.dumps,
    "rows.json": lambda records: json.dumps({"data": cells(records)[1:]}),
    "columns.json": by_column,
    "lines.log": lambda records: "\n".join(map(json.dumps, records)),
    "one-line.jsonl": lambda records: json.dumps({"page": records}),
    "logged.log": lambda records: "".join(f"INFO saved {record!r}\n" for record in records),
    "logfmt.log": lambda records: lines(records, '{}="{}"', " "),
    "forms.txt": lambda records: lines(records, "{}: {}", "\n", "\n\n"),
    "list.yaml": lambda records: yaml.safe_dump({"people": records}, sort_keys=False),
    "elements.xml": lambda records: f"<a><b>{tagged(records, '<p>{}</p>', '<{0}>{1}</{0}>')}</b></a>",
    "attributes.xml": lambda records: "<a>" + tagged(records, "<p{}/>", ' {}="{}"') + "</a>",
    "fields.xml": lambda records: "<a>" + tagged(records, "<row>{}</row>", '<field name="{}">{}</field>') + "</a>",
    "table.html": lambda records: f"<table>{tagged(records, '<tr>{}', '<td><b>{1}</b>')}</table>",
    "table.eml": lambda records: build.email_bytes(f"<table>{tagged(records, '<tr>{}', '<td>{1}')}", subtype="html"),
    "table.docx": word_table,
    "old.xls": old_workbook,
    "mysql.sql": mysql_dump,
    "sqlite.sql": sqlite_dump,
    "copy.sql": copy_dump,
    "people.ldif": lambda records: "dn: o=shop\n\n" + lines(records, "{}: {}", "\n", "\n\n"),
    "table.md": lambda records: "# People\n" + "".join(f"| {' | '.join(row)} |\n" for row in cells(records)),
}


def search_written(folder, name, records):
    result = search("files", source=build.write_files(folder, {name: WRITERS[name](records), "z.txt": KEPT_NAME}))
    assert result.unreadable == ()
    return found(result)


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("language", ["english", "unknown"])
def test_halves_join_within_a_record_and_never_across(tmp_path, name, language):
    assert search_written(tmp_path, name, people(LABELS[language], planted=True, seed=name)) == {"name"}
    assert search_written(tmp_path, name, people(LABELS[language], planted=False, seed=name)) == set()


@pytest.mark.parametrize("language", LABELS)
def test_labels_keep_two_people_in_one_row_apart(tmp_path, language):
    given, family = LABELS[language]
    row = {given: "Zofia", "ref": "1", family: "Berg", "agent_first_name": "Bo", "no": "2", "agent_last_name": "Müller"}
    assert search_written(tmp_path, "plain.csv", [row]) == set()
    assert search_written(tmp_path, "plain.csv", [row | {family: "Müller", "agent_last_name": "Berg"}]) == {"name"}


@pytest.mark.parametrize(
    "record",
    [
        {"name": [{"family": "Müller", "use": "official", "given": ["Zofia", "Maria"]}]},
        {"Item": {"first": {"S": "Zofia"}, "age": {"N": "41"}, "last": {"S": "Müller"}}},
        {"answers": [{"field": "Surname", "value": "Müller"}, {"field": "Forename", "value": "Zofia"}]},
        {"first_name": "Zofia", "last_name": "Berg", "age": 41, "maiden_name": "Müller"},
        {"profile": {"firstName": "Zofia", "age": 41}, "billing": {"age": 41, "lastName": "Müller"}},
    ],
)
def test_halves_join_however_an_object_nests_them(tmp_path, record):
    assert search_written(tmp_path, "one-line.jsonl", record) == {"name"}


def test_a_title_row_and_a_year_leave_a_table_its_labels(tmp_path):
    rows = [["Report of 12/03/2025"], ["Client", "Spend 2025", "2024"], ["Al Bo", "12", "9"]]
    store = FilesStore("s", build.write_files(tmp_path, {"a.csv": delimited(rows)}))
    assert [document.text for document in store.read()][-1] == "Client: Al Bo\nSpend 2025: 12\n2024: 9"


def test_a_first_record_is_not_taken_for_a_header(tmp_path):
    result = search("files", source=build.write_files(tmp_path, {"a.csv": "Zofia Müller,Graz\nAl Bo,Lyon\n"}))
    assert [document.place[-5:] for document in result.matches] == ["row 1"]


@pytest.mark.parametrize(
    ("record", "one"),
    [
        ({"email": "a@example.org", "orders": [{"total": 1}, {"total": 2}]}, True),
        ({"page": [{"email": "a@example.org"}, {"email": "b@example.org"}]}, False),
    ],
)
def test_a_list_of_people_is_not_one_record(record, one):
    assert [document.one_record for document in read_record(record, Where())] == [one]
