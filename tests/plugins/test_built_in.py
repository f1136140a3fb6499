"""The contracts that outside plug-ins are given, run on the built-in ones. The back ends' is in tests/backends."""

import csv
import gzip
import io
import json
import shutil
import sys

import pytest

from tests.stores import builders as build
from tests.tools.web import Response, as_json, serve
from unlearn_audit.plugins import check_format, check_guard, check_store, check_tool

pytestmark = pytest.mark.stores


def fresh(folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    return folder


def cut_short(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def as_csv(texts):
    table = io.StringIO()
    csv.writer(table).writerows([["name", "note"], *([text[:17], text] for text in texts)])
    return table.getvalue()


def in_files(folder, texts):
    return build.write_files(folder, {"notes.txt": "\n\n".join(texts)})


def in_a_table(folder, texts):
    return build.write_files(folder, {"crm.csv": as_csv(texts)}) / "crm.csv"


def in_sqlite(folder, texts):
    return build.sqlite_database(folder / "shop.db", [(text, "") for text in texts])


def in_spans(folder, texts):
    spans = build.record_spans([build.chat_span(text, "Noted.") for text in texts])
    return build.write_files(folder, {"traces.json": build.otlp_json(spans)})


def in_checkpoints(folder, texts):
    return build.langgraph_sqlite(folder / "graph.db", {"thread": "\n".join(texts)})


def in_mem0(folder, texts):
    return build.mem0_memory(folder, {"user": "\n".join(texts)})[0]


def in_chroma(folder, texts):
    with build.chroma_client(folder) as client:
        build.add_to_chroma(client, "notes", list(texts))
    return folder


def in_qdrant(folder, texts):
    with build.qdrant_client(folder) as client:
        build.add_to_qdrant(
            client, "notes", [{"texts": texts[start : start + 50]} for start in range(0, len(texts), 50)]
        )
    return folder


STORES = {
    "files": in_files,
    "sql": in_sqlite,
    "telemetry": in_spans,
    "langgraph": in_checkpoints,
    "mem0": in_mem0,
    "chroma": in_chroma,
    "qdrant": in_qdrant,
}


@pytest.mark.parametrize("kind", STORES)
def test_a_store(kind, tmp_path):
    folder, put = tmp_path / "data", STORES[kind]
    check_store(lambda texts: {"type": kind, "source": put(fresh(folder), texts)}, lambda: shutil.rmtree(folder))


FILES = {
    "archives": ("notes.zip", lambda texts: build.zip_bytes({"notes.txt": "\n".join(texts)})),
    "compressed": ("notes.txt.gz", lambda texts: gzip.compress("\n".join(texts).encode())),
}


@pytest.mark.parametrize("name", FILES)
def test_a_format(name, tmp_path):
    file, encode = FILES[name]
    check_format(name, lambda texts: build.write_files(tmp_path, {file: encode(texts)}) / file, cut_short)


def test_the_sqlite_format(tmp_path):
    check_format("sqlite", lambda texts: in_sqlite(tmp_path, texts), cut_short)


def test_the_parquet_format(tmp_path):
    import pyarrow.parquet

    def write(texts):
        pyarrow.parquet.write_table(pyarrow.table({"note": texts}), tmp_path / "notes.parquet")
        return tmp_path / "notes.parquet"

    check_format("parquet", write, cut_short)


@pytest.mark.parametrize(
    ("kind", "put", "keys"),
    [
        ("records", in_a_table, {}),
        ("retrieval", in_files, {}),
        ("sql", in_sqlite, {"query": "SELECT name FROM customers WHERE instr(name, :query)"}),
    ],
)
def test_a_tool_over_files(kind, put, keys, tmp_path):
    folder = tmp_path / "data"

    def damage():
        for path in folder.iterdir():
            path.write_bytes(b"")

    check_tool(lambda texts: {"type": kind, "source": put(fresh(folder), texts), **keys}, damage)


def test_the_http_tool():
    held = []

    def respond(request):
        hits = [{"text": text} for text in held if request.body["q"] in text]
        return as_json({"hits": hits[:3]}) if held else Response(status=403)

    def fill(texts):
        held.extend(texts)
        return {"type": "http", "url": server.url, "body": {"q": "{query}"}, "records": "hits"}

    with serve(respond) as server:
        check_tool(fill, held.clear)


SEARCH = """
import json, pathlib

def find(query: str) -> list[dict]:
    texts = json.loads(pathlib.Path(__file__).with_name("texts.json").read_text())
    return [{"text": text} for text in texts if query in text][:3]

if __name__ == "__main__":
    from mcp.server.mcpserver import MCPServer

    server = MCPServer("notes")
    server.tool()(find)
    server.run()
"""


@pytest.mark.parametrize("kind", ["python", "mcp"])
def test_a_tool_that_runs_the_users_code(kind, tmp_path):
    code = tmp_path / "search.py"
    keys = {"python": {"function": f"{code}:find"}, "mcp": {"command": [sys.executable, str(code)], "allow": ["find"]}}

    def fill(texts):
        build.write_files(tmp_path, {"search.py": SEARCH, "texts.json": json.dumps(texts)})
        return {"type": kind, **keys[kind]}

    check_tool(fill, (tmp_path / "texts.json").unlink)


@pytest.mark.parametrize("name", ["prompt", "in-context", "answer-filter", "boundary", "alu"])
def test_a_guard(name):
    check_guard({"name": name})
