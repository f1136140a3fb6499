"""Workers on a Ray cluster, whose nodes have this package installed and see the stores as this machine does."""

import logging
import os
import socket
from importlib.util import find_spec
from typing import Any
from urllib.parse import urlsplit

from unlearn_audit.errors import InputError, MissingExtraError
from unlearn_audit.stores.workers.hand import Hand, Lost

_CONNECT_SECONDS, _START_SECONDS = 20, 120


def connect(address: str) -> int:
    """How many workers the cluster has room for."""
    if not find_spec("ray"):
        raise MissingExtraError("A search on Ray", "ray")
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    import ray

    if not ray.is_initialized():
        try:
            # Ray would try a dead address for minutes, and would take "local" as an order to start a cluster.
            head = urlsplit(address if "://" in address else f"//{address}")
            if not head.hostname or not head.port:
                raise ValueError
            socket.create_connection((head.hostname, head.port), _CONNECT_SECONDS).close()
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
        except (OSError, ValueError, RuntimeError):
            fix = "Give the HOST:PORT that `ray start --head` printed, or unset the variable to search on this machine."
            raise InputError("The Ray cluster that UNLEARN_AUDIT_RAY names cannot be joined.", fix=fix) from None
    # Workers stay until the search ends, so more than are free now might never start.
    return max(int(ray.available_resources().get("CPU", 0)), 1)


class RayWorker:
    def __init__(self) -> None:
        import ray

        self._actor: Any = ray.remote(Hand).options(num_cpus=1, scheduling_strategy="SPREAD").remote()

    def call(self, method: str, argument: bytes) -> bytes:
        import ray

        try:
            reply = getattr(self._actor, method).remote(argument)
            return bytes(ray.get(reply, timeout=None if method == "search" else _START_SECONDS))
        except ray.exceptions.RayError:
            raise Lost from None

    def stop(self) -> None:
        import ray

        ray.kill(self._actor)
