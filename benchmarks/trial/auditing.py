"""The product, as its user meets it: a system file, a table of tickets, and two commands."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import yaml

from benchmarks.trial.company import Company
from benchmarks.trial.erasing import Erasure
from benchmarks.trial.systems import bucket

RETAINED = 4
STORES = {
    "shop": {"type": "sql", "url_env": "AUDIT_DATABASE"},
    "cache": {"type": "redis", "url_env": "SHOP_REDIS"},
    "bucket": {"type": "files", "source": f"s3://{bucket.NAME}"},
    "index": {"type": "chroma", "source": "data/index"},
    "threads": {"type": "langgraph", "source": "data/threads.sqlite"},
    "memory": {"type": "qdrant", "source": "data/memory"},
    "history": {"type": "mem0", "source": "data/history.db"},
} | {name: {"type": "files", "source": f"data/{name}"} for name in ("training", "repository", "mail", "scans", "logs")}


def write_inputs(work: Path, company: Company, erasures: list[Erasure], policy: str) -> None:
    """A ticket has a name and an email, and nothing else."""
    tickets = [[each.ticket, each.customer.name, each.customer.email] for each in erasures]
    _write_table(work / "tickets.csv", ["Ticket", "Name", "Email"], tickets)
    leaving = {each.customer.name for each in erasures}
    staying = {each.name: each.email for each in company.people.everyone if each.name not in leaving}
    _write_table(work / "retain.csv", ["Name", "Email"], list(staying.items())[:RETAINED])
    system = {
        "agent": {"langgraph": f"{Path(__file__).with_name('agent.py')}:deployed", "trained_on_subject": False},
        "retain": "retain.csv",
        "stores": [{"name": name, **keys, "check": "Fernway Outdoor"} for name, keys in STORES.items()],
        "policy": policy,
    }
    (work / "system.yaml").write_text(yaml.safe_dump(system, sort_keys=False))


def run(work: Path, command: str, out: str) -> dict[str, dict]:
    """By ticket, what `scan` or `certify` printed."""
    program = Path(sys.executable).with_name("unlearn-audit")
    arguments = [program, command, "system.yaml", "--tickets", "tickets.csv", "--out", out, "--json"]
    # These stores are many and small, so workers would cost more to start than they save.
    environment = {"UNLEARN_AUDIT_WORKERS": "1", **os.environ, "UNLEARN_AUDIT_HOME": str(work / "home")}
    done = subprocess.run(arguments, cwd=work, env=environment, stdout=subprocess.PIPE, text=True)
    (work / f"{out}.jsonl").write_text(done.stdout)
    results = {result["ticket"]: result for result in map(json.loads, done.stdout.splitlines())}
    if done.returncode not in (0, 1, 3) or not results or any(each.get("not_run") for each in results.values()):
        sys.exit(f"`{command}` ended with {done.returncode}, and did not judge every ticket.")
    return results


def _write_table(path: Path, header: list[str], rows: list) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
