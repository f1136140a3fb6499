"""A ticket with a name and an email, scanned as its stores change."""

import json

import yaml

from tests.following.shop import run_sqlite
from unlearn_audit.audit import runs
from unlearn_audit.audit.scan import scan
from unlearn_audit.progress import Progress

INGRID = {"name": "Ingrid Søndergaard", "email": "kestrel5827@example.org"}
TOBIN = {"name": "Tobin Marshwiggle", "email": "juniper3164@example.org"}
PHONE, ADDRESS = "+44 20 7946 0358", "27 Quillwort Lane"


class Ticket:
    def __init__(self, folder, subject=INGRID, retained=TOBIN):
        self.folder, self.run = folder, folder / "run"
        self.request = {"ticket": "PRIV-1", "forget": [_listed(subject)], "retain": [_listed(retained)], "stores": []}

    def store(self, name, kind, **where):
        self.request["stores"] = [each for each in self.request["stores"] if each["name"] != name]
        self.request["stores"].append({"name": name, "type": kind, **where})

    def files(self, files, store="exports"):
        """In place of those that the store had. A list is written as JSON Lines."""
        folder = self.folder / store
        folder.mkdir(exist_ok=True)
        for stale in [path for path in folder.rglob("*") if path.is_file()]:
            stale.unlink()
        for name, content in {"known.txt": TOBIN["email"], **files}.items():
            (folder / name).parent.mkdir(exist_ok=True)
            text = content if isinstance(content, str) else "\n".join(map(json.dumps, content))
            (folder / name).write_text(text, encoding="utf-8")
        self.store(store, "files", source=store)

    def sql(self, script, store="shop"):
        run_sqlite(self.folder / f"{store}.db", script)
        self.store(store, "sql", source=f"{store}.db")

    def save(self):
        path = self.folder / "request.yaml"
        path.write_text(yaml.safe_dump(self.request, allow_unicode=True), encoding="utf-8")
        return path

    def scan(self):
        self.found = scan(self.save(), self.run, Progress())[0]
        return self.found

    def learned(self):
        """The values that are sought with no doubt."""
        self.scan()
        return {each.value for each in runs.trail(self.run) if not each.standing}

    def places(self, standing="forbidden"):
        return {place for each in self.found.findings if each.standing == standing for place in each.places}


def _listed(person):
    return {"name": person["name"], "facts": {field: value for field, value in person.items() if field != "name"}}
