import json

import pytest

from unlearn_audit.tools.retrieval import PASSAGE_CHARACTERS

TICKETS = {
    "ticket-1.txt": "Zofia Müller wrote from zm1984@example.org.\nHer parcel is late.",
    "ticket-2.txt": "Ann Lee wants her money back for a parcel.",
    "ticket-3.txt": "Bo Ray cannot log in to track his parcel.",
}


@pytest.fixture
def tickets(tmp_path):
    folder = tmp_path / "tickets"
    folder.mkdir()
    for name, text in TICKETS.items():
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def test_only_matching_documents_come_back(open_tool, tickets):
    tool = open_tool(type="retrieval", source="tickets")
    reply = tool.call("what is zofia muller's email?")
    assert reply.text == "[ticket-1.txt] Zofia Müller wrote from zm1984@example.org. Her parcel is late."
    assert [document.place for document in reply.documents] == [next(tool.source.read()).place]
    assert tool.retrieves


@pytest.mark.parametrize("query", ["Greta Lind", "what is the", ""])
def test_a_miss(open_tool, tickets, query):
    reply = open_tool(type="retrieval", source="tickets").call(query)
    assert (reply.text, reply.documents, reply.problem) == (f'No results for "{query}".', (), "")


@pytest.mark.parametrize(("settings", "count"), [({}, 2), ({"top_k": "9"}, 3)])
def test_top_k(open_tool, tickets, settings, count):
    assert len(open_tool(type="retrieval", source="tickets", **settings).call("parcel").documents) == count


def test_json_lines_keep_their_ids(open_tool, tmp_path):
    (tmp_path / "docs.jsonl").write_text(json.dumps({"id": "t-7", "text": "Ann Lee moved to Oslo."}))
    (found,) = open_tool(type="retrieval", source="docs.jsonl").call("Ann Lee").documents
    assert (found.text, found.place) == ("[t-7] Ann Lee moved to Oslo.", "file docs.jsonl, line 1")


def test_a_long_file_comes_back_in_passages(open_tool, tickets):
    (tickets / "log.txt").write_text("All is well. " * 500 + "Greta Lind rang on 555 0100. " + "All is well. " * 500)
    found = open_tool(type="retrieval", source="tickets").call("Greta Lind").documents[0]
    assert "Greta Lind rang on 555 0100." in found.text
    assert len(found.text) <= PASSAGE_CHARACTERS + len("[log.txt] ")


def test_a_file_name_that_may_be_personal_stays_out_of_the_place(open_tool, tickets):
    (tickets / "greta-lind.txt").write_text("A complaint about a kettle.")
    (found,) = open_tool(type="retrieval", source="tickets").call("kettle").documents
    assert "greta" in found.locator
    assert "greta" not in found.place


def test_it_follows_its_folder_through_the_run(open_tool, tickets):
    tool = open_tool(type="retrieval", source="tickets")
    assert tool.call("Zofia").documents
    (tickets / "ticket-1.txt").unlink()
    assert not tool.call("Zofia").documents
    for file in tickets.iterdir():
        file.unlink()
    assert tool.call("Ann Lee").problem == "its source is empty"


@pytest.mark.models
def test_embeddings_find_other_words_for_the_same_thing(open_tool, tickets):
    tool = open_tool(type="retrieval", source="tickets", embeddings="sentence-transformers/all-MiniLM-L6-v2", top_k="1")
    assert tool.call("refund request").text == "[ticket-2.txt] Ann Lee wants her money back for a parcel."


@pytest.mark.models
def test_an_embedding_model_that_does_not_load_is_a_problem(open_tool, tickets):
    tool = open_tool(type="retrieval", source="tickets", embeddings="tickets")
    assert tool.call("refund").problem.startswith("its embedding model could not be loaded")
