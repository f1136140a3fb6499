"""What a team does without the product: search for the name and the email, ask the agent, or run a checker."""

import subprocess
from pathlib import Path

from inspeximus.erasure_residue import scan_residue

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
    _dump_tables(company, scratch)
    residue = _found_by_inspeximus(terms, data, scratch)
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
            "inspeximus, name or email": name in residue or email in residue,
            "inspeximus, email only": email in residue,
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


def _dump_tables(company: Company, folder: Path) -> None:
    """For a checker that reads only files."""
    connection = company.database.connection
    for (table,) in connection.execute(TABLES).fetchall():
        with connection.cursor().copy(f"COPY {table} TO STDOUT") as rows:
            (folder / f"{table}.tsv").write_bytes(b"".join(rows))


def _found_by_inspeximus(terms: list[str], *folders: Path) -> set[str]:
    """It matches exact bytes, so it is given each term in the three cases that its manual advises."""
    term_of = {form: term for term in terms for form in (term, term.lower(), term.upper())}
    forms, found = list(term_of), set()
    for folder in folders:
        report = scan_residue(str(folder), forms, skip_dirs=set())
        if report["skipped"] or not report["checked_files"]:
            raise RuntimeError(f"inspeximus did not read all of {folder}: {report['problems']}")
        found |= {term_of[forms[finding["value_index"]]] for finding in report["findings"]}
    return found
