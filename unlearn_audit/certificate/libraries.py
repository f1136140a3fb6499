"""How the PDF libraries are run: quietly, and whether or not the caller is in an event loop."""

import asyncio
import logging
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
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, work).result()
