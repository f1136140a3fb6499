"""The web server's log and the application's, rotated and compressed each month."""

import gzip
import json
import random
import re
from datetime import datetime
from pathlib import Path

from benchmarks.trial.people import Customer
from benchmarks.trial.record import Place, Record

REQUEST_ID = re.compile(r"req-[0-9a-f]{16}")


class Logs:
    def __init__(self, data: Path, record: Record, rng: random.Random):
        self.folder, self.record, self.rng = data / "logs", record, rng
        self.folder.mkdir()
        self._append("app.log", json.dumps({"level": "info", "msg": "Fernway Outdoor started"}))
        self.places = [Place(name, "logs", self._scrub) for name in ("access log", "application log")]

    def request(self, customer: Customer, when: datetime, path: str, *kinds: str) -> None:
        request, size = self._request_id(), self.rng.randrange(300, 40_000)
        line = f'{customer.home.ip} - - [{when:%d/%b/%Y:%H:%M:%S %z}] "GET {path} HTTP/1.1" 200 {size} {request}'
        self._append("access.log", line)
        self.record.note("access log", request, customer.holds("ip", *kinds))

    def event(self, customer: Customer, when: datetime, message: str, *kinds: str, **details: object) -> None:
        request = self._request_id()
        entry = {"ts": when.isoformat(), "level": "info", "msg": message, "request_id": request, "userId": customer.id}
        self._append("app.log", json.dumps(entry | details | {"duration_ms": self.rng.randrange(5, 4000)}))
        self.record.note("application log", request, customer.holds("id", *kinds))

    def rotate(self, when: datetime) -> None:
        for path in list(self.folder.glob("*.log")):
            path.with_name(f"{path.name}-{when:%Y%m%d}.gz").write_bytes(gzip.compress(path.read_bytes()))
            path.unlink()

    def tidy(self) -> None:
        """Scrubbing rewrites the files."""

    def _request_id(self) -> str:
        return f"req-{self.rng.randbytes(8).hex()}"

    def _append(self, name: str, line: str) -> None:
        with (self.folder / name).open("a") as file:
            print(line, file=file)

    def _scrub(self, requests: list[str]) -> None:
        unwanted = set(requests)
        for path in self.folder.iterdir():
            opener = gzip.open if path.suffix == ".gz" else open
            with opener(path, "rt") as file:
                lines = [line for line in file if unwanted.isdisjoint(REQUEST_ID.findall(line))]
            with opener(path, "wt") as file:
                file.writelines(lines)
