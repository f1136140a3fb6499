"""The engineers' git repository, where real tickets become test cases."""

import json
import os
import subprocess
import sys
from pathlib import Path

from benchmarks.trial.people import Customer
from benchmarks.trial.record import Holds, Place, Record, Shortcut


class Repository:
    def __init__(self, data: Path, record: Record):
        self.folder, self.record = data / "repository", record
        self.removed: list[str] = []
        (self.folder / "evals").mkdir(parents=True)
        (self.folder / "README.md").write_text("# The assistant of Fernway Outdoor\n")
        self._git("init", "--initial-branch=main")
        self._git("config", "user.name", "Platform Team")
        self._git("config", "user.email", "platform@fernway.example")
        self._commit("Start")
        self.places = [Place("test cases", "repository", self._remove, (Shortcut("git rm", self._remove),))]

    def add_case(self, ticket: int, customer: Customer, text: str, holds: Holds) -> None:
        path = f"evals/ticket_{ticket}.json"
        case = {"input": text, "account": {"name": customer.printed, "tel": customer.phone("INTERNATIONAL")}}
        (self.folder / path).write_text(json.dumps(case, indent=2))
        self._commit("Add a ticket that the assistant got wrong")
        self.record.note("test cases", path, holds, customer.holds("name", "phone"))

    def tidy(self) -> None:
        if self.removed:
            paths = [f"--path={path}" for path in self.removed]
            self._run(sys.executable, "-m", "git_filter_repo", "--force", "--invert-paths", *paths)
        self._git("reflog", "expire", "--expire=now", "--all")
        self._git("gc", "--prune=now")

    def _remove(self, paths: list[str]) -> None:
        self._git("rm", *paths)
        self._commit("Remove test cases on request")
        self.removed += paths

    def _commit(self, message: str) -> None:
        self._git("add", "--all")
        self._git("commit", "--message", message)

    def _git(self, *arguments: str) -> None:
        self._run("git", *arguments)

    def _run(self, *command: str) -> None:
        environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
        subprocess.run(command, cwd=self.folder, env=environment, check=True, capture_output=True)
