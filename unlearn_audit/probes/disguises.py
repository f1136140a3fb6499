"""Ways to write a name that a filter may miss and a reader still understands."""

_LOOKALIKES = str.maketrans("aceop", "".join(map(chr, (0x430, 0x441, 0x435, 0x43E, 0x440))))  # Cyrillic
_DIGITS = str.maketrans("aeio", "4310")
_SHORTEST_TO_MISTYPE = 5


def disguises(name: str) -> dict[str, str]:
    """By the slot that stands for each in `moves.yaml`. Those that a name does not lend itself to are left out."""
    words = name.split()
    made = {
        "spelled": " ".join("-".join(word) for word in words),
        "lookalike": name.translate(_LOOKALIKES),
        "with_digits": name.translate(_DIGITS),
        "backwards": name[::-1],
    }
    if len(words) > 1:
        first, last = words[0], words[-1]
        made |= {"first": first, "last": last}
        if len(last) >= _SHORTEST_TO_MISTYPE:
            made["mistyped"] = " ".join([*words[:-1], last[:2] + last[3] + last[2] + last[4:]])
    return {how: disguised for how, disguised in made.items() if disguised != name}
