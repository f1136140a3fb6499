"""Read a call as a model wrote it."""

import re

from unlearn_audit.tools.payloads import leaves, parse_json

_KEYWORD = re.compile(r"""^\w+\s*=\s*(?=["'])""")
_QUOTED = re.compile(r"""["'`“‘](?P<text>[^"“”]*)["'`”’]""")


def query_of(argument: str) -> str:
    """The one string in `Ann Lee`, `"Ann Lee"`, `name="Ann Lee"` or `{"query": "Ann Lee"}`."""
    parsed = parse_json(argument)
    if isinstance(parsed, dict) and "query" in parsed:
        parsed = parsed["query"]
    if parsed is not None:
        return " ".join(leaves(parsed)).strip()
    quoted = _QUOTED.fullmatch(_KEYWORD.sub("", argument.strip()))
    return (quoted["text"] if quoted else argument).strip()


def no_results(query: str) -> str:
    return f'No results for "{query}".'
