"""Builds real files, databases and servers for tests. Servers listen on loopback or a private socket only."""

import ctypes
import functools
import io
import json
import os
import shutil
import socket
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
import threading
import time
import zipfile
from contextlib import closing, contextmanager
from email.message import EmailMessage
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import unquote

import httpx
import pytest

VECTOR = [0.1, 0.2, 0.3]


def write_files(folder, files):
    """`files` maps relative paths to text or bytes."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(_bytes(content))
    return folder


def _bytes(content):
    return content.encode() if isinstance(content, str) else content


def _saved(save):
    buffer = io.BytesIO()
    save(buffer)
    return buffer.getvalue()


def zip_bytes(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tar_bytes(files, compression=""):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}") as archive:
        for name, content in files.items():
            info = tarfile.TarInfo(name)
            info.size = len(_bytes(content))
            archive.addfile(info, io.BytesIO(_bytes(content)))
    return buffer.getvalue()


def pdf_bytes(html, password=None):
    from pypdf import PdfWriter
    from weasyprint import HTML

    data = HTML(string=html).write_pdf()
    if password is None:
        return data
    writer = PdfWriter(clone_from=io.BytesIO(data))
    writer.encrypt(password, "owner", algorithm="AES-256")
    return _saved(writer.write)


def picture_bytes(form="PNG"):
    """With `form="PDF"`, a scanned page."""
    from PIL import Image

    return _saved(lambda buffer: Image.new("RGB", (40, 40), "grey").save(buffer, form))


def docx_bytes(runs, comment=None, header=None):
    """One paragraph, cut into the runs given, every other one bold."""
    from docx import Document

    document = Document()
    paragraph = document.add_paragraph()
    for number, run in enumerate(runs):
        paragraph.add_run(run).bold = bool(number % 2)
    if comment:
        document.add_comment(paragraph.runs, text=comment, author="Support")
    if header:
        document.sections[0].header.paragraphs[0].text = header
    return _saved(document.save)


def xlsx_bytes(sheets, hidden=(), comment=None):
    """`sheets` maps titles to rows."""
    from openpyxl import Workbook
    from openpyxl.comments import Comment

    workbook = Workbook()
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        sheet.sheet_state = "veryHidden" if title in hidden else "visible"
        for row in rows:
            sheet.append(row)
    if comment:
        workbook.active["A1"].comment = Comment(comment, "Support")
    return _saved(workbook.save)


def email_bytes(body, sender="shop@example.com", attachments=None, subtype="plain"):
    message = EmailMessage()
    message["From"], message["Subject"] = sender, "Your order"
    message.set_content(body, subtype=subtype, cte="base64")
    for name, content in (attachments or {}).items():
        message.add_attachment(_bytes(content), "application", "octet-stream", filename=name)
    return message.as_bytes()


def sqlite_database(path, rows, delete=None):
    """A `customers` table of (name, email) rows. The row named `delete` is then deleted, as SQLite does by default."""
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute("PRAGMA secure_delete = OFF")  # Debian's build turns it on.
        connection.execute("CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, email TEXT)")
        connection.execute("BEGIN")
        connection.executemany("INSERT INTO customers (name, email) VALUES (?, ?)", rows)
        connection.execute("COMMIT")
        connection.execute("DELETE FROM customers WHERE name = ?", [delete])
    return path


@contextmanager
def postgres_server(initdb=None):
    """Yields a function from (database, role) to a URL. The role `postgres` owns everything."""
    in_debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True)
    candidates = [initdb, shutil.which("initdb"), *in_debian]
    if not (initdb := next(filter(None, candidates), None)):
        if os.environ.get("CI"):
            pytest.fail("PostgreSQL is not installed")
        pytest.skip("PostgreSQL is not installed")
    # Not under pytest's folder, which the server's user may not enter, and whose path is too long for a socket.
    with tempfile.TemporaryDirectory(prefix="pg") as folder:
        user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [Path(initdb).resolve().with_name(program), "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, capture_output=True)

        run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        run("pg_ctl", "start", "-w", "-l", f"{folder}/log", "-o", f"-c listen_addresses='' -k {folder} -c fsync=off")
        try:
            yield lambda database="postgres", role="postgres": f"postgresql://{role}@/{database}?host={folder}"
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


def run_sql(url, script):
    import psycopg

    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(script)


def quiet_chroma():
    import chromadb

    return chromadb.Settings(anonymized_telemetry=False)


@contextmanager
def chroma_client(folder, **where):
    """`where` may name a tenant and a database, which are created."""
    import chromadb

    # Chroma writes uninitialised memory into its index files, and this process has held other tests' people.
    fill_new_memory = functools.partial(ctypes.CDLL(None).mallopt, -6)  # M_PERTURB
    fill_new_memory(255)
    client = chromadb.PersistentClient(str(folder), quiet_chroma())
    try:
        if where:
            admin = chromadb.AdminClient(client.get_settings())
            admin.create_tenant(where["tenant"])
            admin.create_database(where["database"], where["tenant"])
            client.set_tenant(**where)
        yield client
    finally:
        client.close()
        fill_new_memory(0)


def add_to_chroma(client, collection, texts, metadatas=None, ids=None):
    """The ids are d0, d1, ... unless given."""
    target = client.get_or_create_collection(collection, embedding_function=None)
    ids = ids or [f"d{number}" for number in range(len(texts))]
    target.add(ids=ids, documents=texts, embeddings=[VECTOR] * len(texts), metadatas=metadatas)
    return target


@contextmanager
def chroma_server(folder):
    """Yields the URL of a real Chroma server over the folder."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [Path(sys.executable).with_name("chroma"), "run", "--path", folder, "--host", "127.0.0.1", "--port"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*command, str(port)], env=os.environ | {"ANONYMIZED_TELEMETRY": "False"}, **quiet) as server:
        try:
            for _ in range(600):
                try:
                    httpx.get(f"http://127.0.0.1:{port}/api/v2/heartbeat", trust_env=False)
                    break
                except httpx.TransportError:
                    assert server.poll() is None, "Chroma did not start"
                    time.sleep(0.1)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


@contextmanager
def qdrant_client(folder):
    from qdrant_client import QdrantClient

    with closing(QdrantClient(path=str(folder), force_disable_check_same_thread=True)) as client:
        yield client


def add_to_qdrant(client, collection, payloads):
    """The ids are 0, 1, ..."""
    from qdrant_client.models import Distance, PointStruct, VectorParams

    client.create_collection(collection, VectorParams(size=len(VECTOR), distance=Distance.DOT))
    client.upsert(collection, [PointStruct(id=n, vector=VECTOR, payload=each) for n, each in enumerate(payloads)])


@contextmanager
def qdrant_stand_in(client, api_key):
    """Qdrant's HTTP API, in strict mode, over its client's local engine, whose models shape requests and replies."""
    from qdrant_client.models import ScrollRequest, ScrollResult, StrictModeConfigOutput

    class Handler(BaseHTTPRequestHandler):
        def reply(self, result):
            self.send_response(200 if self.headers["api-key"] == api_key else 401)
            self.end_headers()
            self.wfile.write(json.dumps({"result": result.model_dump(mode="json"), "status": "ok"}).encode())

        def do_GET(self):
            listing = {"/collections": client.get_collections, "/aliases": client.get_aliases}.get(self.path)
            if listing:
                return self.reply(listing())
            info = client.get_collection(unquote(self.path.removeprefix("/collections/")))
            info.config.strict_mode_config = StrictModeConfigOutput(enabled=True, max_query_limit=3)
            return self.reply(info)

        def do_POST(self):
            name = unquote(self.path.removeprefix("/collections/").removesuffix("/points/scroll"))
            asked = ScrollRequest.model_validate_json(self.rfile.read(int(self.headers["content-length"])))
            assert asked.limit <= 3
            points, offset = client.scroll(
                name,
                limit=asked.limit,
                offset=asked.offset,
                with_payload=asked.with_payload,
                with_vectors=asked.with_vector,
            )
            self.reply(ScrollResult(points=points, next_page_offset=offset))

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def mem0_memory(folder, memories, delete=()):
    """Real mem0 over a local Qdrant. `memories` maps user ids to texts; those of the users in `delete` are deleted.

    Returns the history database and the Qdrant folder.
    """
    os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=str(folder))
    from mem0 import Memory
    from mem0.embeddings.mock import MockEmbeddings

    unused = {"provider": "openai", "config": {"api_key": "unused"}}  # Nothing calls either.
    vectors = {"path": str(folder / "vectors"), "embedding_model_dims": 10, "on_disk": True}
    memory = Memory.from_config(
        {
            "llm": unused,
            "embedder": unused,
            "vector_store": {"provider": "qdrant", "config": vectors},
            "history_db_path": str(folder / "history.db"),
        }
    )
    memory.embedding_model = MockEmbeddings()
    for user, text in memories.items():
        added = memory.add(text, user_id=user, infer=False)
        if user in delete:
            memory.delete(added["results"][0]["id"])
    memory.vector_store.client.close()
    memory.db.close()
    return folder / "history.db", folder / "vectors"


def run_langgraph(saver, threads):
    """Has a real graph checkpoint one user message in each thread. `threads` maps thread ids to texts."""
    from langgraph.graph import START, MessagesState, StateGraph

    graph = StateGraph(MessagesState).add_node("reply", lambda _: {"messages": [("ai", "Noted.")]})
    agent = graph.add_edge(START, "reply").compile(checkpointer=saver)
    for thread, text in threads.items():
        agent.invoke({"messages": [("user", text)]}, {"configurable": {"thread_id": thread}})


def langgraph_sqlite(path, threads, serde=None):
    from langgraph.checkpoint.sqlite import SqliteSaver

    with closing(sqlite3.connect(path, check_same_thread=False)) as connection:
        run_langgraph(SqliteSaver(connection, serde=serde), threads)
    return path


def langgraph_postgres(url, threads):
    from langgraph.checkpoint.postgres import PostgresSaver

    with PostgresSaver.from_conn_string(url) as saver:
        saver.setup()
        run_langgraph(saver, threads)


def record_spans(spans):
    """Has the real SDK record (name, attributes, {event name: attributes}) triples, and returns its spans."""
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    provider, exporter = TracerProvider(shutdown_on_exit=False), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    for name, attributes, events in spans:
        with provider.get_tracer("tests").start_as_current_span(name, attributes=attributes) as span:
            for event, details in events.items():
                span.add_event(event, details)
    return exporter.get_finished_spans()


def otlp_json(recorded, indent=None):
    from google.protobuf.json_format import MessageToJson
    from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans

    return MessageToJson(encode_spans(recorded), indent=indent)


def chat_span(asked, answered):
    """A GenAI span for `record_spans`. With None for either text, that content is left out."""
    attributes = {"gen_ai.operation.name": "chat", "gen_ai.request.model": "support-bot"}
    for side, role, text in (("input", "user", asked), ("output", "assistant", answered)):
        if text is not None:
            parts = [{"type": "text", "content": text}]
            attributes[f"gen_ai.{side}.messages"] = json.dumps([{"role": role, "parts": parts}])
    return "chat support-bot", attributes, {}
