"""Tells an embedding from other lists, since its digits would match a person's numbers by chance."""

from typing import Any

_SHORTEST = 8
_LARGEST = 1000


def is_embedding(value: Any) -> bool:
    """Many small numbers, of which some are fractions. A list of ids or phone numbers is none."""
    if not isinstance(value, list) or len(value) < _SHORTEST:
        return False
    if not all(isinstance(number, int | float) and abs(number) < _LARGEST for number in value):
        return False
    return any(number % 1 for number in value)
