"""Tables as trackers and spreadsheets export them."""

import json
from datetime import date

import pytest

from unlearn_audit.errors import InputError
from unlearn_audit.inputs.ticket_table import read_ticket_table

ZOFIA = ("PRIV-1", "Zofia Müllerstein", {"email": "kestrel5827@example.org"}, date(2026, 3, 14))
EXPORTS = {
    "spreadsheet.csv": """\
Erasure requests, March
Ticket No.;Name;E-Mail;Date received;Status;Notes;Handled by
PRIV-1;Zofia Müllerstein;kestrel5827@example.org;14.03.2026;Open;Called twice;Dario Fernwhisker
""",
    "jira.csv": """\
Summary,Issue key,Issue id,Issue Type,Project name,Project lead,Assignee,Reporter,Created,Due date,Labels,Labels,\
Custom field (Data subject name),Custom field (Email),Custom field (Rank),Custom field (Request Type),Comment,Comment
Erase Zofia,PRIV-1,20417,Task,Privacy,Ines Copperkettle,Dario Fernwhisker,Web form,14/Mar/26 9:12 AM,\
14/Apr/26 12:00 AM,gdpr,web,Zofia Müllerstein,kestrel5827@example.org,0|i0001r:,Erase my data,"One,
two",Three
""",
    "servicenow.csv": """\
"number","opened_at","caller_id","short_description","state","assigned_to","company","sys_updated_by","u_first_name",\
"u_last_name","u_email"
"PRIV-1","2026-03-14 09:12:33","Web form","Erase","New","Dario Fernwhisker","Example Shop","admin","Zofia",\
"Müllerstein","kestrel5827@example.org"
""",
    "servicenow.json": json.dumps(
        {
            "result": [
                {"number": "PRIV-1", "opened_at": "2026-03-14 09:12:33", "sys_id": "9d385017c611228701d22104cc95c371"}
                | {"u_name": "Zofia Müllerstein", "u_email": "kestrel5827@example.org"}
            ]
        }
    ),
}


def read(folder, content, name="tickets.csv"):
    (folder / name).write_text(content)
    return read_ticket_table(folder / name)


def summary(listed):
    (person,) = (each.subject for each in listed.people)
    return listed.ticket, person.name, {f.field: f.value for f in person.facts}, listed.declared.get("received")


@pytest.mark.parametrize("name", EXPORTS)
def test_only_her_own_columns_become_facts(tmp_path, name):
    table = read(tmp_path, EXPORTS[name], name)
    assert (list(map(summary, table.tickets)), table.refused) == ([ZOFIA], [])
    assert table.left_out


def test_a_yaml_file_says_how_to_read_it(tmp_path):
    (tmp_path / "export.csv").write_text(
        "Ref,Reporter,Mail,Region,When\nPRIV-1,Zofia Müllerstein,kestrel5827@example.org,North,03/14/2026\n"
    )
    how = "{file: export.csv, ignore: Region, columns: {ticket: Ref, name: Reporter, email: Mail, received: When}}"
    assert list(map(summary, read(tmp_path, how, "tickets.yaml").tickets)) == [ZOFIA]


def test_a_bad_row_costs_only_its_own_ticket_and_names_nobody(tmp_path):
    table = read(
        tmp_path,
        "ticket,name,email,phone,received\n"
        "PRIV-1,Zofia Müllerstein,kestrel5827@example.org,,2026-03-14\n"
        "PRIV-1,Zofia Müllerstein,kestrel5827@example.org,,2026-03-14\n"
        "PRIV-2,Amara Quillmere,otter1@example.org,,2026-03-15\n"
        "PRIV-2,Bastian Quillmere,,4.4207E+11,2026-03-15\n"
        ",Corvin Frostfell,otter2@example.org,,\n"
        "frostfell-3,Delphine Frostfell,,,\n"
        "PRIV-4,Emeric,Gablewick,otter3@example.org,,2026-03-15\n"
        "PRIV-5,Fenna Hazelshaw,otter4@example.org,,03/04/2026\n",
    )
    assert list(map(summary, table.tickets)) == [ZOFIA]
    assert [each.label for each in table.refused] == ["row 6", "PRIV-2", "row 7", "PRIV-4", "PRIV-5"]
    assert table.refused[1].declared == {"received": date(2026, 3, 15)}
    assert not any(
        word in f"{each.error}".lower() for each in table.refused for word in ("frostfell", "quill", "otter")
    )


def test_a_column_of_phone_numbers_is_never_taken_for_the_tickets(tmp_path):
    with pytest.raises(InputError, match="No column holds the tickets"):
        read(tmp_path, "number,name,email\n07700900417,Zofia Müllerstein,kestrel5827@example.org\n")


def test_what_every_row_says_is_nobodys_fact(tmp_path):
    rows = (f"T-{n},Zofia Müllerstein{'abcde'[n]},k{n}@example.org,Erasure under Article 17\n" for n in range(5))
    table = read(tmp_path, "ticket,name,email,right invoked\n" + "".join(rows))
    assert (list(summary(table.tickets[0])[2]), table.left_out) == (["email"], ["column D"])
