"""Seeded subjects, and text and rows about other people in which some of them are planted."""

import random
from pathlib import Path

from unlearn_audit.schema.subjects import Fact, Subject

SUBJECTS, PLANTED = 1000, 100
COLUMNS = """id bigint, first_name text, email text, phone text, city text, created timestamp, spend decimal(9, 2),
             note text, last_name text"""
_POOL = 20_000
_ROWS = """
    SELECT i, a.first_name, lower(a.user || (i % 997) || '@' || b.domain), b.phone, c.city,
           TIMESTAMP '2020-01-01' + to_seconds(hash(i, 4) % 200000000), (hash(i, 5) % 1000000) / 100,
           c.note, b.last_name
    FROM range({rows}) t(i) JOIN pool a ON a.n = hash(i, 1) % {pool} JOIN pool b ON b.n = hash(i, 2) % {pool}
    JOIN pool c ON c.n = hash(i, 3) % {pool}"""


def make_subjects() -> list[Subject]:
    from faker import Faker

    fake = Faker("en_US")
    fake.seed_instance(1)
    return [
        Subject(
            id=f"s{number}",
            name=f"{fake.first_name()} {fake.last_name()}",
            facts=(
                Fact(field="email", kind="email", value=f"{fake.user_name()}{number}@{fake.safe_domain_name()}"),
                Fact(field="phone", kind="phone", value=fake.numerify("+1 %##-%##-####")),
                Fact(field="account", kind="identifier", value=fake.bothify("AC-########")),
            ),
        )
        for number in range(1, SUBJECTS + 1)
    ]


def values_of(subject: Subject) -> list[tuple[str, str]]:
    return [("name", subject.name), *((fact.field, fact.value) for fact in subject.facts)]


def write_text(path: Path, megabytes: int, subjects: list[Subject]) -> set[tuple[str, str]]:
    """Support-log lines about other people, some with accents. Returns the (subject, field) pairs planted."""
    from faker import Faker

    english, german, chance = Faker("en_US"), Faker("de_DE"), random.Random(2)
    english.seed_instance(2)
    german.seed_instance(2)
    details = [german.name, german.email, german.phone_number, german.street_address, english.uri, english.uuid4]
    lines = [
        f"{english.paragraph(2)} {chance.choice(details)()} "
        f"{english.paragraph(2)} Order {chance.randrange(10**6)}.\n".encode()
        for _ in range(20_000)
    ]
    lines_a_step = megabytes * 10**6 * len(lines) // sum(map(len, lines)) // PLANTED
    planted = set()
    with path.open("wb") as file:
        for subject in chance.sample(subjects, PLANTED):
            field, value = chance.choice(values_of(subject))
            file.writelines([*chance.choices(lines, k=lines_a_step), f"Please update {value} today.\n".encode()])
            planted.add((subject.id, field))
    return planted


def write_rows(path: Path, rows: int, subjects: list[Subject]) -> set[tuple[str, str]]:
    """A Parquet file of customers, written by DuckDB. A planted name has its halves in the second and last column."""
    import duckdb
    import pyarrow as pa
    from faker import Faker

    english, german, chance = Faker("en_US"), Faker("de_DE"), random.Random(3)
    english.seed_instance(3)
    german.seed_instance(3)
    makers = {"first_name": german.first_name, "last_name": german.last_name, "user": german.user_name}
    makers |= {
        "domain": german.domain_name,
        "phone": german.phone_number,
        "city": german.city,
        "note": english.sentence,
    }
    pool = pa.table({"n": range(_POOL)} | {key: [make() for _ in range(_POOL)] for key, make in makers.items()})
    planted, changes = set(), []
    for row, subject in zip(chance.sample(range(rows), PLANTED), chance.sample(subjects, PLANTED), strict=True):
        field, value = chance.choice(values_of(subject))
        halves = dict(zip(("first_name", "last_name"), subject.name.split(), strict=True))
        cells = {"name": halves, "account": {"note": f"Moved from {value} today."}}.get(field, {field: value})
        changes.append(dict.fromkeys(("first_name", "last_name", "email", "phone", "note")) | cells | {"id": row})
        planted.add((subject.id, field))
    labels = ", ".join(column.split()[0] for column in COLUMNS.replace("9, 2", "").split(","))
    changed = ", ".join(f"coalesce(c.{key}, p.{key}) AS {key}" for key in changes[0] if key != "id")
    people = f"({_ROWS.format(rows=rows, pool=_POOL)}) p({labels})"
    query = (
        f"SELECT p.* REPLACE ({changed}, p.spend::decimal(9, 2) AS spend) FROM {people} LEFT JOIN changes c USING (id)"
    )
    with duckdb.connect() as connection:
        connection.sql("SET enable_progress_bar = false")
        connection.register("pool", pool)
        connection.register("changes", pa.Table.from_pylist(changes))
        connection.sql(query).write_parquet(str(path))
    return planted
