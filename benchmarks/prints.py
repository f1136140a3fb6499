"""What the search for hashes and vectors costs, and how well nearness to a passage tells whose a vector is.

python -m benchmarks.prints [speed] [nearness]
"""

import argparse
import hashlib
import json
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from faker import Faker

from benchmarks.results import public_data, record
from unlearn_audit.audit import scan
from unlearn_audit.checks.vectors.nearness import Neighbourhood, OwnPassage
from unlearn_audit.matching import Matcher
from unlearn_audit.progress import Progress
from unlearn_audit.schema.subjects import Fact, Subject
from unlearn_audit.stores import search_store
from unlearn_audit.stores.kinds.files import FilesStore
from unlearn_audit.tools.ranking import Embeddings

LENGTH = 384
TEMPLATES = [
    "{name} asks us to move the delivery to Friday.",
    "Customer {name} ({email}) is being treated for depression and wants a call back.",
    "Refund approved for {name} after the kettle arrived broken. Confirmation was sent to {email}.",
    "{name} closed the account.",
]


def made_up(count: int, seed: int) -> list[Subject]:
    fake = Faker()
    fake.seed_instance(seed)
    return [
        Subject(
            id=f"s{number}",
            name=f"{fake.first_name()} {fake.last_name()}",
            facts=(
                Fact(field="email", kind="email", value=f"{fake.user_name()}{seed}{number}@example.org"),
                Fact(field="phone", kind="phone", value=fake.phone_number()),
            ),
        )
        for number in range(1, count + 1)
    ]


def _notes() -> list[str]:
    fake = Faker()
    fake.seed_instance(0)
    return fake.sentences(2000)


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def hash_speed(folder: Path, rows: int) -> dict[str, float]:
    """A table of other people, each with a hash, is searched for 1,000 subjects. Building the matcher counts."""
    subjects, notes = made_up(1000, 1), _notes()
    lines = (f"{n},u{n}@example.net,{hashlib.md5(b'%d' % n).hexdigest()},{notes[n % 2000]}" for n in range(rows))
    (folder / "audience.csv").write_text("\n".join(["id,email,hashed,note", *lines]))

    def search(sought: list[Subject] = subjects) -> None:
        search_store(FilesStore("ads", folder / "audience.csv", check="note"), Matcher(sought), Matcher([]))

    search(subjects[:1])  # loads the compiled sieve
    with patch("unlearn_audit.matching.matcher.hashed_target", return_value=None):
        without = cpu_seconds(search)
    return _compared(without, cpu_seconds(search))


def vector_speed(folder: Path, rows: int, count: int) -> dict[str, float]:
    """`scan` of a Parquet table in which each subject has one row."""
    subjects, notes = made_up(count, 1), _notes()
    texts = [f"{each.name} wrote." for each in subjects] + [notes[n % 2000] for n in range(rows - count)]
    values = np.random.default_rng(0).standard_normal(rows * LENGTH, np.float32)
    table = pa.table({"text": texts, "vector": pa.FixedSizeListArray.from_arrays(pa.array(values), LENGTH)})
    pq.write_table(table.take(np.random.default_rng(0).permutation(rows)), folder / "chunks.parquet")
    request = {
        "forget": [{"name": each.name, "facts": {"email": each.facts[0].value}} for each in subjects],
        "stores": [{"name": "index", "type": "files", "source": "chunks.parquet", "check": notes[0]}],
    }

    def run(ticket: str) -> float:
        (folder / "request.json").write_text(json.dumps(request | {"ticket": f"{ticket}-{count}"}))
        return cpu_seconds(lambda: scan.scan(folder / "request.json", folder / f"{ticket}-{count}", Progress()))

    with patch.object(scan, "search_vectors"):
        if count == 1:
            run("WARM")  # loads the libraries
        without = run("WITHOUT")
    return _compared(without, run("WITH"))


def _compared(without: float, with_them: float) -> dict[str, float]:
    return {"without": round(without, 1), "with": round(with_them, 1), "ratio": round(with_them / without, 2)}


def nearness(model: str) -> dict[str, str]:
    embed = Embeddings(model).encode
    people, strangers = made_up(20, 4), made_up(100, 5)  # The threshold was chosen on seeds 2 and 3.

    def filled(subjects: list[Subject]) -> list[tuple[str, str]]:
        return [(s.id, each.format(name=s.name, email=s.facts[0].value)) for s in subjects for each in TEMPLATES]

    def rows(name: str) -> list[dict[str, str]]:
        return list(map(json.loads, (public_data("tofu") / name).read_text().splitlines()))

    def near(own: list[tuple[str, str]], tried: dict[str, list[str]]) -> dict[str, str]:
        around = Neighbourhood([OwnPassage(*each, "") for each in own], Matcher(people), embed)
        found = {label: {row for row, _ in around.among(embed(texts))} for label, texts in tried.items()}
        return {label: f"{len(found[label])} of {len(texts)}" for label, texts in tried.items()}

    tickets, forgotten = filled(people), rows("forget10_perturbed.json")[::4]
    return near(
        tickets,
        {
            "own ticket": [text for _, text in tickets],
            "own ticket, after a heading": [f"Support note: {text}" for _, text in tickets],
            "the same ticket about a stranger": [text for _, text in filled(strangers)],
        },
    ) | near(
        [("s1", row["answer"]) for row in forgotten],
        {
            "own answer, after its question": [f"{row['question']} {row['answer']}" for row in forgotten],
            "own answer, reworded": [row["paraphrased_answer"] for row in forgotten],
            "an answer about another author": [row["answer"] for row in rows("retain_perturbed.json")],
        },
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["speed", "nearness"])
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--model", default="sentence-transformers/all-MiniLM-L6-v2")
    options = parser.parse_args()
    if "speed" in options.parts:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            os.environ.update(UNLEARN_AUDIT_HOME=str(folder / "home"), UNLEARN_AUDIT_WORKERS="1")
            record({"hashes_cpu_seconds": hash_speed(folder, options.rows)})
            for count in (1, 1000):
                record({f"vectors_cpu_seconds_{count}": vector_speed(folder, options.rows, count)})
    if "nearness" in options.parts:
        record({"vectors_near": nearness(options.model)})


if __name__ == "__main__":
    main()
