"""The request's `letter`: its keys, its logo and its template. docs/letter.md describes them."""

from base64 import b64encode
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

from unlearn_audit.inputs.documents import Node, read_document
from unlearn_audit.inputs.forms import LetterForm
from unlearn_audit.inputs.letter_languages import check_wording
from unlearn_audit.inputs.request import resolved
from unlearn_audit.inputs.text import read_bytes, read_text
from unlearn_audit.inputs.validation import validate
from unlearn_audit.schema.letter import Letter

MAX_PART_BYTES = 2**20
_PRINTED = ("sender", "address", "contact", "signed_by", "authority", "erased")


def read_letter(node: Node) -> Letter:
    if node.value is None:
        return Letter()
    node = resolved(node)
    form = validate(LetterForm, node)
    node["address"].refuse_cut()
    check_wording(form, node)
    template = node["template"].path() if form.template else None
    return Letter(
        **form.model_dump(exclude={"logo", "template"}),
        logo=_as_data_url(node["logo"]) if form.logo else None,
        template=read_text(template, max_bytes=MAX_PART_BYTES) if template else None,
        template_file=str(template) if template else None,
    )


def letter_in(path: Path) -> Node:
    """The `letter` of a request, or the whole of a file that holds only its keys."""
    document = read_document(path)
    is_request = isinstance(document.value, dict) and "letter" in document.value
    return document["letter"] if is_request else document


def letter_texts(node: Node, letter: Letter) -> Iterator[tuple[str, str, Node]]:
    """All that the company wrote, with what it is and its place. None of it may name a subject."""
    if node.value is None:
        return
    node = resolved(node)
    nodes = [each for key in _PRINTED for each in node[key].each()]
    nodes += [item[key] for item in node["kept"].each() for key in ("what", "why")]
    nodes += [node["fields"][key] for key in letter.fields] + [node["wording"][key] for key in letter.wording]
    yield from (("This text", each.value, each) for each in nodes)
    if letter.template:
        yield "The template", letter.template, node["template"]


def _as_data_url(node: Node) -> str:
    data = read_bytes(node.path(), MAX_PART_BYTES)
    try:
        kind = _picture_type(data)
    except (OSError, SyntaxError, ValueError):  # The renderer would leave it out without a word.
        raise node.error("The logo is no picture, or is damaged.", "Save it as PNG, JPEG or SVG.") from None
    return f"data:{kind};base64,{b64encode(data).decode()}"


def _picture_type(data: bytes) -> str:
    from defusedxml.ElementTree import fromstring
    from PIL import Image

    if b"<svg" in data:
        fromstring(data)
        return "image/svg+xml"
    with Image.open(BytesIO(data), formats=("PNG", "JPEG")) as picture:
        picture.load()
        return f"image/{picture.format}".lower()
