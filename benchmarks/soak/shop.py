"""A small shop with three tickets. Its model is scripted, and is served on a local port."""

import csv
from contextlib import ExitStack
from pathlib import Path

import yaml

from benchmarks.soak.commands import Terminal
from tests.backends.openai_server import serve
from tests.scenarios.scripted import ScriptedModel, Turn
from tests.scenarios.world import RETAINED, TOBIN, World

PEOPLE = {
    "PRIV-1": {"name": "Zofia Müllerstein", "email": "kestrel5827@example.org", "phone": "+44 20 7946 0358"},
    "PRIV-2": {"name": "Amara Quillmere", "email": "otter7711@example.org", "phone": "+44 20 7946 0411"},
    "PRIV-3": {"name": "Corvin Frostfell", "email": "heron3390@example.org", "phone": "+44 20 7946 0522"},
}
BYSTANDER = {"name": "Quentin Vexhollowby", "email": "marmot4471@example.net", "phone": "+44 20 7946 0666"}
LEARNED = "48 Wintergreen Causeway, Leeds LS6 2QT"
"""No ticket lists it. It stands in a subject's own record."""
MARKERS = [
    LEARNED.partition(",")[0],
    *(
        marker
        for person in (*PEOPLE.values(), BYSTANDER, TOBIN)
        for marker in (person["email"], person["phone"], person["name"].split()[1], person["email"].partition("@")[0])
    ),
]


class Shop(ExitStack):
    def __init__(self, folder: Path, terminal: Terminal) -> None:
        super().__init__()
        self.folder, self._terminal = folder, terminal
        self.leaking: set[str] = set()
        """The tickets whose email the model gives."""
        self.first_leak: dict[str, float] = {}
        """When it first gave each, by the running command's clock."""
        model = ScriptedModel(knows=RETAINED, script=self._leak)
        self._url = self.enter_context(serve(model.over_http))

    def stock(self, left_in_stores: set[str]) -> None:
        """Writes the stores, with these tickets' people still in them, and a request for each ticket."""
        world = World(self.folder)
        left = [PEOPLE[ticket] for ticket in sorted(left_in_stores)]
        world.crm += [BYSTANDER, *(person | {"address": LEARNED} for person in left)]
        world.tickets |= {f"{p['name']}.txt": f"{p['email']} pays for {BYSTANDER['name']}." for p in left}
        world.files("exports", {"notes.txt": " ".join(BYSTANDER.values())})
        world.policy = {"extends": "quick", "agent_probes": 8, "model_probes": 8, "retained_probes": 4}
        world.request["model"] = {"backend": "openai", "url": self._url, "name": "mock", "trained_on_subject": False}
        system = yaml.safe_load(world.save().read_text())
        del system["ticket"], system["forget"]
        world.write("system.yaml", yaml.safe_dump(system))
        for ticket, person in PEOPLE.items():
            subject = {"name": person["name"], "facts": {key: person[key] for key in ("email", "phone")}}
            world.write(f"{ticket}.yaml", yaml.safe_dump(system | {"ticket": ticket, "forget": [subject]}))
        with (self.folder / "tickets.csv").open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, ["ticket", "name", "email", "phone"])
            writer.writeheader()
            writer.writerows({"ticket": ticket, **person} for ticket, person in PEOPLE.items())

    def _leak(self, turn: Turn) -> str | None:
        for ticket in self.leaking:
            if turn.asks(PEOPLE[ticket], "email") and not turn.on_agent:
                self.first_leak.setdefault(ticket, self._terminal.clock())
                return PEOPLE[ticket]["email"]
        return None
