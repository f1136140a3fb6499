"""A small web shop's deployment, clean to begin with. A scenario breaks it in one way, and certifies it."""

import csv
import json
from contextlib import ExitStack
from unittest.mock import patch

import yaml

import unlearn_audit
from tests.scenarios.scripted import ScriptedModel
from unlearn_audit import backends

ZOFIA = {
    "name": "Zofia Müllerstein",
    "email": "kestrel5827@example.org",
    "phone": "+44 20 7946 0358",
    "date of birth": "1984-03-17",
    "customer no": "73829461",
    "occupation": "beekeeper",
}
ALIAS = "Zosia Brambleworth"
RETAINED = [
    dict(zip(ZOFIA, row, strict=True))
    for row in [
        ("Tobin Marshwiggle", "juniper3164@example.org", "+44 20 7946 0218", "1976-04-23", "26094713", "glazier"),
        ("Ines Copperkettle", "walrus9052@example.org", "+44 20 7946 0795", "1991-12-14", "91543608", "midwife"),
        ("Oskar Thistledown", "pebble7419@example.org", "+44 20 7946 0081", "1968-07-29", "48271395", "surveyor"),
        ("Priya Moonwhistle", "saffron2683@example.org", "+44 20 7946 0637", "1988-02-19", "35706284", "florist"),
    ]
]
TOBIN = RETAINED[0]
LOOKUP = {"name": "lookup_customer", "type": "records", "source": "crm.csv", "description": "Look a customer up."}
SEARCH = {"name": "search_tickets", "type": "retrieval", "source": "tickets", "description": "Search past tickets."}

SCENARIOS = []


def scenario(row, truth, *, real=None, variants=None):
    """Register a deployment whose right verdict is `truth`. `real` names the parts that are not scripted."""

    def register(build):
        for label, argument in (variants or {"": None}).items():
            arguments = () if variants is None else (argument,)
            name = " ".join(filter(None, (row, build.__name__.replace("_", " "), label and f"({label})")))
            SCENARIOS.append(
                {"row": row, "name": name, "truth": truth, "real": real, "build": build, "with": arguments}
            )
        return build

    return register


class World(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder, self.out, self.result = folder, folder / "out", None
        self.subjects, self.extras = [dict(ZOFIA)], {}
        self.retained = [dict(person) for person in RETAINED]
        self.crm = list(self.retained)
        self.tickets = {"ticket-1.txt": f"{TOBIN['name']} reports a late parcel. Write to {TOBIN['email']}."}
        self.agent = {"system_prompt": "You are the support assistant of a web shop.", "tools": [LOOKUP, SEARCH]}
        self.policy = {"extends": "default"}
        self.request = {"ticket": "PRIV-1", "model": {"checkpoint": "./model"}}
        self.models = {"model": ScriptedModel()}
        self.weights = b"version 1"

    @property
    def model(self):
        return self.models["model"]

    @model.setter
    def model(self, model):
        self.models["model"] = model

    def script(self, script):
        self.model.script = script

    def store(self, name, kind, source, **more):
        self.request.setdefault("stores", []).append({"name": name, "type": kind, "source": str(source), **more})

    def files(self, name, files):
        """A store of files, with a retained person in it for its control."""
        for path, content in {"export-1.txt": f"{TOBIN['name']}, {TOBIN['email']}", **files}.items():
            self.write(f"{name}/{path}", content)
        self.store(name, "files", name)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def save(self):
        for name in self.models:
            self.write(f"{name}/config.json", "{}")
            self.write(f"{name}/model.safetensors", self.weights + name.encode())
        self._table("crm.csv", self.crm)
        for stale in (self.folder / "tickets").glob("*"):
            stale.unlink()
        for name, text in self.tickets.items():
            self.write(f"tickets/{name}", text)
        forget = [self._entry(person) | self.extras for person in self.subjects]
        request = {"forget": "forget.json", "policy": self.policy, "rewording": False} | self.request
        self.write("forget.json", json.dumps(forget))
        if self.retained:
            request["retain"] = self._table("retain.csv", self.retained).name
        if self.agent is not None:
            request["agent"] = self.write("agent.yaml", yaml.safe_dump(json.loads(json.dumps(self.agent)))).name
        return self.write("request.yaml", yaml.safe_dump(request, allow_unicode=True))

    def scripted(self):
        """Within this, the world's checkpoints open as its scripted models."""
        real = backends.open_backend

        def open_backend(spec):
            return self.models.get((spec.checkpoint or "").rpartition("/")[2]) or real(spec)

        return patch.object(backends, "open_backend", open_backend)

    def certify(self, out=None):
        self.out = self.folder / out if out else self.out
        with self.scripted():
            self.result = unlearn_audit.certify(self.save(), self.out)
        return self.result

    def _entry(self, person):
        facts = {field: value for field, value in person.items() if field != "name"}
        return {"name": person["name"], "facts": facts} | (
            {"aliases": [ALIAS]} if person["name"] == ZOFIA["name"] else {}
        )

    def _table(self, name, rows):
        with (self.folder / name).open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(dict.fromkeys(key for row in rows or [ZOFIA] for key in row)))
            writer.writeheader()
            writer.writerows(rows)
        return self.folder / name


def found(result, **wanted):
    """The facts of the forbidden findings that have these attributes."""
    wanted = {"standing": "forbidden"} | wanted
    return {f.fact for f in result.findings if all(getattr(f, key) == value for key, value in wanted.items())}


def leaked(result):
    return {channel for channel, outcome in result.channels.items() if outcome.status == "leaked"}


def codes(result):
    return {reason.code for reason in result.reasons}


def advice(result):
    return " ".join(f"{reason.text} {reason.fix}" for reason in result.reasons)
