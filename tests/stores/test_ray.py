"""A cluster of two nodes on loopback, both started and stopped here."""

import logging
import os
import sys
import tempfile
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import cloudpickle
import pytest

from tests.stores.people import EMAIL
from tests.stores.servers.running import dead_port, missing
from tests.stores.splitting import Tapped, Watcher, die_once, run, write_folder
from unlearn_audit.errors import InputError
from unlearn_audit.stores import parts, scheduling
from unlearn_audit.stores.kinds.files import FilesStore

pytestmark = pytest.mark.stores
NODE = {"node_ip_address": "127.0.0.1", "num_cpus": 1, "num_gpus": 0, "object_store_memory": 10**8}


@pytest.fixture
def ray(monkeypatch, tmp_path):
    if not find_spec("ray"):
        missing("ray")
    # As on a laptop: Ray then uses the loopback address, and does not look for an outward one.
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    import ray

    assert not ray._private.ray_constants.ENABLE_RAY_CLUSTER, "Ray was imported before its variables were set"
    monkeypatch.setattr(parts, "PART_BYTES", 20_000)
    yield ray
    ray.shutdown()


@pytest.fixture
def cluster(ray, monkeypatch):
    from ray.cluster_utils import Cluster

    # The head's API server asks the clouds' metadata addresses what it runs on, even with usage statistics off.
    monkeypatch.setattr("ray._private.node.Node.start_api_server", lambda *_, **__: None)
    # Not under pytest's folder, whose path is too long for a socket.
    with tempfile.TemporaryDirectory(prefix="ray") as folder:
        monkeypatch.setenv("RAY_TMPDIR", folder)
        made = Cluster()
        try:
            made.add_node(**NODE, include_dashboard=False, no_monitor=True)
            made.add_node(**NODE)
            yield made.address, Path(folder)
        finally:
            ray.shutdown()
            made.shutdown()


def misbehave(marks, main, locator, piece):
    """Says a value in every way that could reach Ray's logs, and notes the node."""
    if os.getpid() != main:
        import ray

        print(EMAIL, flush=True)
        logging.getLogger("ray").error(EMAIL)
        (marks / f"node-{ray.get_runtime_context().get_node_id()}").touch()
    die_once(marks, main, locator, piece)


def test_two_nodes_find_what_one_process_finds_though_a_worker_is_killed(cluster, tmp_path, monkeypatch):
    address, ray_files = cluster
    folder, watcher = write_folder(tmp_path / "store"), Watcher()
    monkeypatch.setenv("UNLEARN_AUDIT_WORKERS", "1")
    alone = run(FilesStore("files", folder))
    monkeypatch.delenv("UNLEARN_AUDIT_WORKERS")
    monkeypatch.setenv("UNLEARN_AUDIT_RAY", address)
    monkeypatch.setattr(scheduling, "MANY_BYTES", 0)
    cloudpickle.register_pickle_by_value(sys.modules[__name__])

    assert run(Tapped(folder, partial(misbehave, tmp_path, os.getpid())), progress=watcher) == alone
    assert (tmp_path / "died").exists()
    assert len(list(tmp_path.glob("node-*"))) == 2
    assert watcher.notes == [
        "Searching with 2 of the Ray cluster's workers.",
        "A worker was lost. What it was reading is read again.",
    ]
    written = [path.read_bytes() for path in ray_files.rglob("*") if path.is_file()]
    assert len(written) > 10
    assert not any(EMAIL.encode() in data or b"Zofia" in data for data in written)


@pytest.mark.parametrize("address", ["127.0.0.1:{port}", "local", "127.0.0.1:x"])
def test_an_address_with_no_cluster_is_refused(ray, tmp_path, monkeypatch, address):
    monkeypatch.setattr(scheduling, "MANY_BYTES", 0)
    with dead_port() as port, pytest.raises(InputError, match="cannot be joined"):
        monkeypatch.setenv("UNLEARN_AUDIT_RAY", address.format(port=port))
        run(FilesStore("files", write_folder(tmp_path / "store")))
