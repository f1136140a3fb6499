"""The large libraries that the slim distribution leaves to an extra."""

from importlib.util import find_spec

from unlearn_audit.stores.places import CannotRead, lacking


def require(library: str) -> None:
    if find_spec(library) is None:
        raise CannotRead(lacking(library))
