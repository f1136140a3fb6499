"""The readers under the subject files, their limits, and properties that hold for any input."""

import csv
import io
import json
import zipfile
from contextlib import suppress
from datetime import date
from pathlib import Path

import pytest
import yaml
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from unlearn_audit.errors import InputError
from unlearn_audit.inputs import load_job
from unlearn_audit.inputs.dates import iso_date
from unlearn_audit.inputs.documents import Node, parse_json, parse_yaml
from unlearn_audit.inputs.forms import Person, RequestFile, SubjectFile
from unlearn_audit.inputs.tables import read_table
from unlearn_audit.inputs.text import MAX_FILE_BYTES, decode, read_text

reuses_desk = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
text = st.text(st.characters(categories=["L", "N", "P", "S"], include_characters=" \n"), max_size=12)


def trees(leaves, keys):
    return st.recursive(leaves, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3))


@given(text, st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
@example("?Ã", "utf-8")
def test_unicode_survives_decoding(content, encoding):
    assert decode(content.encode(encoding)) == content


@pytest.mark.parametrize("content", ["Søren", "name\nZofia Müller\n", "José, 5 €"])
def test_windows_1252(content):
    assert decode(content.encode("cp1252")) == content


def test_a_named_encoding_must_fit():
    assert decode("Dvořák".encode("cp1250"), "windows-1250") == "Dvořák"
    with pytest.raises(UnicodeError):
        decode("Søren".encode("cp1252"), "utf-8")


@given(trees(text, text.filter(lambda key: key != "<<")).filter(bool))
def test_yaml_and_json_give_back_what_was_written(value):
    assert parse_yaml(yaml.safe_dump(value, allow_unicode=True), Path()).value == value
    assert parse_json(json.dumps(value), Path()).value == value


@given(st.from_regex(r"[+]?[0-9][0-9_.:e-]{0,10}[0-9]|NO|on|True|0x1F", fullmatch=True))
def test_an_unquoted_yaml_scalar_stays_text(scalar):
    assert parse_yaml(f"value: {scalar}", Path()).value == {"value": scalar}


def test_yaml_aliases_and_merges():
    assert parse_yaml("a: &x {b: 1, c: 2}\nd: {<<: *x, c: 3}", Path()).value["d"] == {"b": "1", "c": "3"}


@reuses_desk
@given(
    st.lists(st.tuples(*[text.filter(lambda cell: not cell.strip().startswith(("'", "=")))] * 3), max_size=4),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_a_csv_gives_back_its_cells(desk, rows, delimiter, encoding):
    header, content = ("sku", "title", "note"), io.StringIO()
    csv.writer(content, delimiter=delimiter).writerows([header, *rows])
    table = read_table(desk.write("t.csv", content.getvalue().encode(encoding)))
    filled = [{key: cell.strip() for key, cell in zip(header, row, strict=True) if cell.strip()} for row in rows]
    assert table.columns == header
    assert [(row.number, row.cells) for row in table.rows] == [pair for pair in enumerate(filled, start=2) if pair[1]]


@pytest.mark.parametrize(
    ("content", "cells"),
    [
        ('{"sku": 1.50, "tags": ["é"]}\n{"sku": null}', [{"sku": "1.50", "tags": '["é"]'}, {}]),
        ('{"total": 1, "items": [{"sku": "a"}]}', [{"sku": "a"}]),
        ('{"c-17": {"sku": "a"}}', [{"key": "c-17", "sku": "a"}]),
    ],
)
def test_json_tables(desk, content, cells):
    assert [row.cells for row in read_table(desk.write("t.json", content)).rows] == cells


@given(st.dates(date(1900, 1, 2), date(2099, 12, 31)), st.sampled_from("./-"), st.booleans())
def test_a_date_is_read_rightly_or_refused(day, mark, day_first):
    typed = day.strftime(mark.join(["%d", "%m", "%Y"] if day_first else ["%m", "%d", "%Y"]))
    node = Node(typed, Path())
    assert iso_date(typed, node, "day-first" if day_first else "month-first", birth=True) == day.isoformat()
    if day.day <= 12 and day.day != day.month:
        with pytest.raises(InputError, match="two ways"):
            iso_date(typed, node, None, birth=True)
    else:
        assert iso_date(typed, node, None, birth=True) == day.isoformat()


SECRET = "Quillfeather"
KEYS = [*Person.model_fields, *SubjectFile.model_fields, "value", "type", "question", "answer", "tools", SECRET]
anything = trees(st.sampled_from([SECRET, "", None, True, "1", "people.csv", "."]) | text, st.sampled_from(KEYS))


def loads_or_refuses_discreetly(request):
    try:
        load_job(request)
    except InputError as error:
        assert SECRET.lower() not in str(error).lower()


@settings(reuses_desk, max_examples=100)
@given(st.sampled_from(list(RequestFile.model_fields)), anything)
def test_any_request_loads_or_is_refused(desk, key, value):
    desk.write("people.csv", "name,city\nA Bo,York\n")
    loads_or_refuses_discreetly(desk.request(**{key: json.dumps(value, ensure_ascii=False)}))


@reuses_desk
@given(st.sampled_from(KEYS), anything, st.sampled_from(["p.yaml", "p.json"]), st.booleans())
def test_any_person_loads_or_is_refused(desk, key, value, name, as_fact):
    person = {"name": "A Bo", "facts": {key: value}} if as_fact else {"name": "A Bo", "city": "York", key: value}
    desk.write(name, json.dumps([person], ensure_ascii=False))
    loads_or_refuses_discreetly(desk.request(forget=name))


@reuses_desk
@given(st.binary(max_size=60), st.sampled_from(["p.csv", "p.xlsx", "p.json", "p.yaml"]), st.booleans())
def test_any_bytes_load_or_are_refused(desk, content, name, headed):
    desk.write(name, b"name,phone\nA Bo," * headed + content)
    with suppress(InputError):
        desk.load(forget=name)


ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(20))
ALIAS_TOWER = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(100))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("bomb.yaml", ALIAS_BOMB),
        ("tower.yaml", ALIAS_TOWER),
        ("deep.yaml", "[" * 500 + "]" * 500),
        ("deep.json", "[" * 100_000),
        ("nested.json", "[" * 33 + "]" * 33),
        ("wide.csv", "name" + ",x" * 1000),
        ("long.csv", "name,note\nA Bo," + "x" * 2001),
    ],
    ids=lambda value: value[:11],
)
def test_limits(desk, name, content):
    desk.write(name, content)
    assert "over the limit" in desk.refusal(forget=name)


def test_size_limits(desk):
    with (desk.folder / "large.csv").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="256 MiB"):
        read_text(desk.folder / "large.csv")
    with zipfile.ZipFile(desk.folder / "packed.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        book.write(desk.folder / "large.csv", "xl/sharedStrings.xml")
    assert "Unpacked" in desk.refusal(forget="packed.xlsx")
