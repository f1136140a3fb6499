"""A vector that a search knew again. Whose it is was decided then, since that takes all the stores to see."""

from unlearn_audit.attribution.scene import Decision
from unlearn_audit.schema.stores import Document, FoundVector

_WORDS = {
    "remembered-vector": "It stood with the subject's record at",
    "vector-under-another-name": "It stands under another name now. It stood with the subject's record at",
    "vector-next-to-a-passage": "It has no text, and lies next to the subject's passage at",
}


def decided(vector: FoundVector) -> Decision:
    return Decision("certain" if vector.rule == "remembered-vector" else "doubt", vector.rule)


def described(document: Document, vector: FoundVector) -> str:
    """For a reviewer. It holds personal data."""
    beside = f"\nWith it stands:\n{document.text}" if document.text else ""
    return f"A vector. {_WORDS[vector.rule]}: {vector.origin}{beside}"
