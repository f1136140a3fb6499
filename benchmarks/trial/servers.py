"""PostgreSQL, Redis and an S3 server, on this machine only. `scripts/install-servers.sh` installs the last two."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import boto3
import redis
from botocore.config import Config

from benchmarks.results import ROOT

PROGRAMS = ROOT / ".servers" / "bin"
PASSWORD = "made-up-password"


@contextmanager
def serving() -> Iterator[None]:
    """Their addresses go into the environment, where the shop, its agent and the audit look for them."""
    initdb = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not initdb or not PROGRAMS.is_dir():
        sys.exit("The trial needs Debian's postgresql package, and the servers of scripts/install-servers.sh.")
    with ExitStack() as stack:
        for server in (_postgres(initdb), _redis(), _s3()):
            stack.enter_context(server)
        yield


@contextmanager
def _postgres(initdb: Path) -> Iterator[None]:
    with tempfile.TemporaryDirectory(prefix="pg") as folder:
        user = None if os.geteuid() else "nobody"  # PostgreSQL refuses to run as root.
        if user:
            shutil.chown(folder, user)

        def run(program: str, *arguments: str) -> None:
            command = [initdb.with_name(program), "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, capture_output=True)

        run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8", "--no-sync")
        run("pg_ctl", "start", "-w", "-l", f"{folder}/log", "-o", f"-c listen_addresses='' -k {folder} -c fsync=off")
        os.environ["SHOP_DATABASE"] = f"postgresql://postgres@/postgres?host={folder}"
        os.environ["AUDIT_DATABASE"] = f"postgresql://audit@/postgres?host={folder}"
        try:
            yield
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


@contextmanager
def _redis() -> Iterator[None]:
    port = _free_port()
    os.environ["SHOP_REDIS"] = url = f"redis://127.0.0.1:{port}"
    command = [PROGRAMS / "redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with tempfile.TemporaryDirectory() as folder, _running(command, folder, redis.from_url(url).ping):
        yield


@contextmanager
def _s3() -> Iterator[None]:
    ports = {part: _free_port() for part in ("s3", "master", "volume", "filer")}
    with tempfile.TemporaryDirectory() as folder:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            del os.environ[name]
        os.environ.update(
            AWS_ENDPOINT_URL=f"http://127.0.0.1:{ports['s3']}",
            AWS_ACCESS_KEY_ID="shop",
            AWS_SECRET_ACCESS_KEY=PASSWORD,
            AWS_DEFAULT_REGION="us-east-1",
            AWS_EC2_METADATA_DISABLED="true",
            AWS_CONFIG_FILE=f"{folder}/none",
            AWS_SHARED_CREDENTIALS_FILE=f"{folder}/none",
            WEED_MASTER_VOLUME_GROWTH_COPY_1="1",
        )
        user = {"name": "shop", "credentials": [{"accessKey": "shop", "secretKey": PASSWORD}], "actions": ["Admin"]}
        Path(folder, "users.json").write_text(json.dumps({"identities": [user]}))
        command = [PROGRAMS / "weed", "server", f"-dir={folder}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3"]
        command += ["-s3.config=users.json", "-s3.port.iceberg=0", "-master.telemetry=false", "-master.peers=none"]
        command += ["-volume.max=50", "-master.volumeSizeLimitMB=1000", "-volume.minFreeSpace=0"]
        command += [f"-filer.localSocket={folder}/filer", f"-s3.localSocket={folder}/s3"]
        command += [f"-{part}.port={port}" for part, port in ports.items()]
        client = boto3.client("s3", config=Config(retries={"total_max_attempts": 1}))
        with _running(command, folder, client.list_buckets):
            yield


def _free_port() -> int:
    """With the one 10,000 higher free too, since each part of SeaweedFS also listens there."""
    while True:
        with socket.create_server(("127.0.0.1", 0)) as higher, suppress(OSError):
            port = higher.getsockname()[1] - 10_000
            socket.create_server(("127.0.0.1", port)).close()
            return port


@contextmanager
def _running(command: list, folder: str, ask: Callable[[], object]) -> Iterator[None]:
    log = Path(folder, "log")
    with log.open("w") as output, subprocess.Popen(command, cwd=folder, stdout=output, stderr=output) as process:
        try:
            deadline = time.monotonic() + 300
            while not _answers(ask):
                if process.poll() is not None or time.monotonic() > deadline:
                    sys.exit(f"{command[0]} did not start:\n{log.read_text()[-2000:]}")
                time.sleep(0.5)
            yield
        finally:
            process.kill()


def _answers(ask: Callable[[], object]) -> bool:
    try:
        ask()
    except Exception:
        return False
    return True
