"""The large libraries that the slim distribution leaves to an extra."""

from importlib.util import find_spec

from unlearn_audit.stores.places import CannotRead

_EXTRAS = {"pyarrow": "datasets", "lance": "lance"}


def require(library: str) -> None:
    if find_spec(library) is None:
        extra = _EXTRAS[library]
        raise CannotRead(f"reading it needs the `{extra}` extra; in your checkout, run: pip install '.[{extra}]'")
