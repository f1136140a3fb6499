"""PostgreSQL, Redis and MinIO, on this machine only. `scripts/install-servers.sh` installs the last two."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import boto3
import redis
from botocore.config import Config

from benchmarks.results import ROOT

REDIS, MINIO = ROOT / ".servers/bin/redis-server", ROOT / ".servers/minio/bin/minio"
PASSWORD = "made-up-password"


@contextmanager
def serving() -> Iterator[None]:
    """Their addresses go into the environment, where the shop, its agent and the audit look for them."""
    initdb = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not initdb or not (REDIS.exists() and MINIO.exists()):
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
    command = [REDIS, "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with tempfile.TemporaryDirectory() as folder, _running(command, folder, redis.from_url(url).ping):
        yield


@contextmanager
def _s3() -> Iterator[None]:
    """MinIO, since SeaweedFS 4.18 gets slower with each of some thousand writes, and keeps a core busy when idle."""
    address = f"127.0.0.1:{_free_port()}"
    with tempfile.TemporaryDirectory() as folder:
        for name in [name for name in os.environ if name.startswith(("AWS_", "MINIO_"))]:
            del os.environ[name]
        os.environ.update(
            AWS_ENDPOINT_URL=f"http://{address}",
            AWS_ACCESS_KEY_ID="shop",
            AWS_SECRET_ACCESS_KEY=PASSWORD,
            AWS_DEFAULT_REGION="us-east-1",
            AWS_EC2_METADATA_DISABLED="true",
            AWS_CONFIG_FILE=f"{folder}/none",
            AWS_SHARED_CREDENTIALS_FILE=f"{folder}/none",
            MINIO_ROOT_USER="shop",
            MINIO_ROOT_PASSWORD=PASSWORD,
            MINIO_UPDATE="off",
            MINIO_BROWSER="off",
        )
        command = [MINIO, "server", "--quiet", "--address", address, "--certs-dir", "certs", "data"]
        client = boto3.client("s3", config=Config(retries={"total_max_attempts": 1}))
        with _running(command, folder, client.list_buckets):
            yield


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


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
