"""The one list of stores, file formats, tools, back ends and guards: ours, and those of other installed packages.

Each is a module or class. All but formats have `from_spec`, and a `Spec` if they take keys of their own.
Another package adds one with an entry point, as docs/plugins.md shows:

    [project.entry-points."unlearn_audit.stores"]
    warehouse = "acme_audit.warehouse"

Listing imports nothing, so a plug-in that no request names costs nothing and can break nothing.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from pkgutil import iter_modules
from typing import Any, Literal

from unlearn_audit.errors import InputError

Kind = Literal["stores", "formats", "tools", "backends", "guards"]

NOUNS: dict[Kind, str] = {
    "stores": "store",
    "formats": "file format",
    "tools": "tool",
    "backends": "back end",
    "guards": "guard",
}

PLUGIN_FAILURES = (Exception, SystemExit)
"""What outside code may raise. Left alone, its `sys.exit()` would end the command with the exit code of a PASS."""


def _modules_in(package: str) -> dict[str, str]:
    folder = Path(__file__).parent.joinpath(*package.split("."))
    return {module.name: f"{package}.{module.name}" for module in iter_modules([str(folder)])}


_BUILT_IN: dict[Kind, dict[str, str]] = {
    "stores": _modules_in("stores.kinds"),
    "formats": _modules_in("stores.formats"),
    "tools": {name: f"tools.{name}" for name in ("records", "retrieval", "sql", "python", "http", "mcp")},
    "backends": _modules_in("backends.engines"),
    "guards": {
        "answer-filter": "agents.guards.answer_filter:AnswerFilter",
        "prompt": "agents.guards.instructions:PromptGuard",
        "in-context": "agents.guards.instructions:InContextGuard",
        "alu": "agents.guards.alu:Alu",
        "input-distortion": "agents.guards.distortion:InputDistortion",
        "boundary": "agents.guards.boundary:Boundary",
    },
}
# Words that a request uses in place of a name.
_RESERVED: dict[Kind, tuple[str, ...]] = {"backends": ("auto",), "guards": ("none",)}
_NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,63}", re.ASCII)


@dataclass(frozen=True)
class Provider:
    """An installed package's offer of one plug-in."""

    kind: Kind
    name: str
    package: str
    version: str
    entry_point: EntryPoint

    def __str__(self) -> str:
        return f"{NOUNS[self.kind]} plug-in `{self.name}` ({self.package} {self.version})"

    @contextmanager
    def refusing(self, failure: str) -> Iterator[None]:
        """Turns whatever the plug-in raises into an InputError. Its own words may quote data, so they are dropped."""
        try:
            yield
        except PLUGIN_FAILURES as error:
            fix = f"Run its contract test to see the cause. Then mend or uninstall {self.package}."
            raise InputError(f"The {self} {failure} ({type(error).__name__}).", fix=fix) from None

    def open(self, *arguments: Any) -> Any:
        """What its `from_spec` gives."""
        plugin = load(self.kind, self.name)
        with self.refusing("could not be opened"):
            return plugin.from_spec(*arguments)

    def close(self, opened: Any) -> None:
        with self.refusing("could not be closed"):
            if hasattr(opened, "close"):
                opened.close()


@cache
def providers(kind: Kind) -> tuple[Provider, ...]:
    """The outside plug-ins of one kind."""
    found = [
        Provider(kind, entry.name, entry.dist.name, entry.dist.version, entry)
        for entry in entry_points(group=f"unlearn_audit.{kind}")
        if entry.dist
    ]
    return tuple(sorted(found, key=lambda offer: (offer.name, offer.package)))


def built_in(kind: Kind) -> list[str]:
    return list(_BUILT_IN[kind])


def names(kind: Kind) -> list[str]:
    """Ours first."""
    return list(dict.fromkeys([*_BUILT_IN[kind], *(offer.name for offer in providers(kind))]))


def provider(kind: Kind, name: str) -> Provider | None:
    """The outside package behind a name, if any. A name with two meanings is refused, never settled by order."""
    offers = [offer for offer in providers(kind) if offer.name == name]
    if not offers:
        return None
    first = offers[0]
    fix = f"Rename its entry point, or uninstall {first.package}."
    # No request names a format, and both are asked. Refusing a shared name would let any module we add break one.
    if kind != "formats" and (name in _BUILT_IN[kind] or name in _RESERVED.get(kind, ())):
        raise InputError(f"The {first} has the name of a built-in one.", fix=fix)
    if len(offers) > 1:
        raise InputError(f"The {first} has the same name as one from {offers[1].package}.", fix=fix)
    if not _NAME.fullmatch(name):
        raise InputError(f"The {first} needs a name of letters, digits and the signs _ . -", fix=fix)
    return first


def load_built_in(kind: Kind, name: str) -> Any:
    return EntryPoint(name, f"unlearn_audit.{_BUILT_IN[kind][name]}", kind).load()


@cache
def load(kind: Kind, name: str) -> Any:
    """Imports it. Raises InputError for an outside one that does not load, or that lacks what its kind needs."""
    outside = provider(kind, name)
    if not outside:
        return load_built_in(kind, name)
    with outside.refusing("could not be loaded"):
        loaded = outside.entry_point.load()
    for needed in ("recognises", "read") if kind == "formats" else ("from_spec",):
        if not callable(getattr(loaded, needed, None)):
            raise InputError(f"The {outside} has no `{needed}`.", fix=f"Mend or uninstall {outside.package}.")
    return loaded
