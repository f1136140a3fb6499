"""Made-up people, and the search that the store tests run for them."""

from pydantic import TypeAdapter

from unlearn_audit.matching import Matcher
from unlearn_audit.schema.stores import StoreSpec
from unlearn_audit.schema.subjects import Fact, Subject
from unlearn_audit.stores import open_store, search_store

NAME, EMAIL, CITY = "Zofia Müller", "zm1984@example.org", "Lyon"
KEPT_NAME, KEPT_EMAIL = "Tobias Lindqvist", "tl7731@example.net"
FORGET = Matcher(
    [
        Subject(
            id="s1",
            name=NAME,
            facts=(
                Fact(field="email", kind="email", value=EMAIL),
                Fact(field="city", kind="text", value=CITY),
                Fact(field="customer no", kind="identifier", value="004417"),
                Fact(field="born", kind="date", value="1984-03-14"),
            ),
        )
    ]
)
RETAIN = Matcher([Subject(id="r1", name=KEPT_NAME, facts=(Fact(field="email", kind="email", value=KEPT_EMAIL),))])


def spec(kind, **keys):
    return TypeAdapter(StoreSpec).validate_python({"name": "store", "type": kind, **keys})


def search(kind, **keys):
    return search_store(open_store(spec(kind, **keys)), FORGET, RETAIN)


def fields(document):
    return {match.field for text in (document.text, document.locator) for match in FORGET.find(text)}


def found(result, *, residue=False):
    """The fields that the live, or the residue, documents show."""
    return set().union(*(fields(document) for document in result.matches if document.residue == residue))


def places(result):
    return [document.place for document in result.matches if not document.residue]


def snapshot(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}
