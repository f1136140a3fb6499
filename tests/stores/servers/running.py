"""Starts real servers on loopback, and stops them. `scripts/install-servers.sh` installs them."""

import os
import shutil
import socket
import stat
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.stores.people import search

INSTALLED = Path(__file__).resolve().parents[3] / ".servers"
PASSWORD = "made-up-password"


def program(name):
    path = shutil.which(name, path=os.pathsep.join([str(INSTALLED / "bin"), os.environ["PATH"], "/usr/sbin"]))
    if not path:
        missing(name)
    return path


def missing(name):
    stop = pytest.fail if os.environ.get("CI") else pytest.skip
    stop(f"{name} is not installed; run scripts/install-servers.sh")


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [each.getsockname()[1] for each in sockets]
    for each in sockets:
        each.close()
    return ports


def is_free(port):
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        return False
    return True


@contextmanager
def dead_port():
    """A port that is ours, and refuses every connection."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def wait_for(ready, seconds=480, gave_up=lambda: False):
    deadline = time.monotonic() + seconds
    while True:
        try:
            if ready():
                return
            problem = "not ready"
        except Exception as error:
            problem = repr(error)
        if gave_up() or time.monotonic() > deadline:
            raise TimeoutError(problem)
        time.sleep(0.1)


@contextmanager
def installed_for_anyone(name):
    """The folder of a server that refuses root, and so runs as `nobody`, who may have no way into this checkout."""
    prefix = INSTALLED / name
    if not prefix.is_dir():
        missing(name)
    if os.geteuid() or all(folder.stat().st_mode & stat.S_IXOTH for folder in prefix.parents):
        yield prefix
        return
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        shutil.copytree(prefix, folder, symlinks=True, ignore=shutil.ignore_patterns("include"), dirs_exist_ok=True)
        # These two have the path of their time zones built in. Slashes keep its length.
        for built in (*Path(folder).glob("bin/postgres"), *Path(folder).glob("bin/initdb")):
            moved = folder.encode().ljust(len(bytes(prefix)), b"/")
            built.write_bytes(built.read_bytes().replace(bytes(prefix), moved))
        yield Path(folder)


@contextmanager
def running(command, ready, *, refuses_root=False, **variables):
    """Runs the command in a folder of its own, until the block ends."""
    with tempfile.TemporaryDirectory(prefix="server") as folder, Path(folder, "log").open("w") as log:
        arguments = [str(part).replace("{folder}", folder) for part in command]
        environment = os.environ | {name: str(value).replace("{folder}", folder) for name, value in variables.items()}
        user = "nobody" if refuses_root and not os.geteuid() else None
        if user:
            shutil.chown(folder, user)
        process = subprocess.Popen(arguments, cwd=folder, stdout=log, stderr=log, env=environment, user=user)
        try:
            try:
                wait_for(ready, gave_up=lambda: process.poll() is not None)
            except TimeoutError as error:
                pytest.fail(f"{command[0]} did not start: {error}\n{Path(log.name).read_text()[-3000:]}")
            yield process
        finally:
            process.kill()
            process.wait()


def search_at(kind, url, **keys):
    """By `url_env`, since the URL may hold a password."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STORE_URL", url)
        return search(kind, url_env="STORE_URL", **keys)


def reasons(result):
    return [(item.place, item.reason) for item in result.unreadable]


def printed(result):
    """All that a certificate or a terminal may show."""
    shown = [f"{document.place} {document.remedy}" for document in result.matches]
    return "\n".join([*shown, *map(" ".join, reasons(result))])
