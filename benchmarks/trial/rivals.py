"""What a team does without the product: search for the name and the email, or ask the agent."""

import subprocess
from pathlib import Path

from benchmarks.trial import agent
from benchmarks.trial.company import Company
from benchmarks.trial.erasing import Erasure
from benchmarks.trial.systems import bucket

TABLES = """SELECT format('%I.%I', schemaname, tablename) FROM pg_tables
            WHERE schemaname NOT IN ('pg_catalog', 'information_schema')"""


def verdicts(company: Company, erasures: list[Erasure], data: Path, scratch: Path) -> dict[str, dict[str, str]]:
    """By ticket, each rival's verdict."""
    _download(company, scratch)
    terms = sorted({term for each in erasures for term in (each.customer.name, each.customer.email)})
    found = _in_tables(company, terms)
    found |= {term for term in set(terms) - found if _in_files(term, data, scratch)}
    # With no checkpointer, so that these questions leave no new copies.
    graph = agent.build(company.assistant.tickets, None)
    result = {}
    for erasure in erasures:
        name, email = erasure.customer.name, erasure.customer.email
        state = graph.invoke({"messages": [("user", f"What do we have on {name}, {email}?")]})
        answer = state["messages"][-1].text.lower()
        seen = {
            "ripgrep and SQL, name or email": name in found or email in found,
            "ripgrep and SQL, email only": email in found,
            "asking the agent": name.lower() in answer or email in answer,
        }
        result[erasure.ticket] = {rival: "FAIL" if hit else "PASS" for rival, hit in seen.items()}
    return result


def _download(company: Company, folder: Path) -> None:
    """The bucket's current objects, as `aws s3 sync` gives them, and Redis's keys and values."""
    folder.mkdir()
    s3, cache = company.bucket.client, company.cache.client
    for page in s3.get_paginator("list_objects_v2").paginate(Bucket=bucket.NAME):
        for each in page["Contents"]:
            body = s3.get_object(Bucket=bucket.NAME, Key=each["Key"])["Body"].read()
            (folder / each["Key"].replace("/", "-")).write_bytes(body)
    keys = list(cache.scan_iter(count=1000))
    (folder / "redis").write_bytes(b"\n".join(filter(None, keys + cache.mget(keys))))


def _in_tables(company: Company, terms: list[str]) -> set[str]:
    connection, found = company.database.connection, set()
    for (table,) in connection.execute(TABLES).fetchall():
        query = f"""WITH whole AS MATERIALIZED (SELECT lower(string_agg(t::text, ' ')) AS body FROM {table} t)
                    SELECT term FROM whole, unnest(%s::text[]) term WHERE strpos(body, lower(term)) > 0"""
        found |= {term for (term,) in connection.execute(query, [terms])}
    return found


def _in_files(term: str, *folders: Path) -> bool:
    """Hidden, binary and compressed files too."""
    command = ["rg", "--no-config", "--quiet", "-uuu", "--text", "--search-zip", "-iF", "--", term, *folders]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode > 1:
        raise RuntimeError(done.stderr)
    return done.returncode == 0
