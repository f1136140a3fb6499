"""How the PDF libraries are run: quietly, and whether or not the caller is in an event loop."""

import asyncio
import logging
import os
import warnings
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")


def silence_libraries() -> None:
    """They warn when imported, and log tracebacks for what we report in a sentence, such as an untrusted signer."""
    warnings.filterwarnings("ignore", module="pyhanko")
    for name in ("weasyprint", "weasyprint.progress", "fontTools", "pyhanko", "pyhanko_certvalidator"):
        logger = logging.getLogger(name)
        logger.handlers = [logging.NullHandler()]
        logger.propagate = False


def run(work: Coroutine[Any, Any, T]) -> T:
    """On a thread of its own, because `asyncio.run` refuses to start inside a notebook or a server."""
    _settle_time_zone()
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, work).result()


def _settle_time_zone() -> None:
    """pyHanko asks tzlocal, which raises on a TZ such as JST-9 and on conflicting system files. Any zone would do."""
    import tzlocal

    try:
        tzlocal.get_localzone()
    except (LookupError, ValueError, OSError):
        given = os.environ.get("TZ")
        os.environ["TZ"] = "UTC"
        try:
            tzlocal.reload_localzone()  # which it remembers from now on
        finally:
            del os.environ["TZ"]
            os.environ.update({} if given is None else {"TZ": given})
