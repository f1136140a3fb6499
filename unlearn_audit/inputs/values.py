"""One typed value: tidied if it is sound, and refused if damaged, since it would never match and so would pass."""

import re
import unicodedata
from contextlib import suppress

from unlearn_audit.inputs.dates import iso_date
from unlearn_audit.inputs.documents import Node
from unlearn_audit.inputs.forms import DateOrder
from unlearn_audit.matching import infer_kind
from unlearn_audit.schema.subjects import Fact, FactKind

MAX_VALUE = 2000
MAX_PASSAGE = 100_000

_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
_FULL_WIDTH = re.compile("[\uff01-\uff5e]+")
_NOT_TEXT = re.compile("[\ufffd\x80-\x9f\ud800-\udfff]|Ã[¡-¿]|â€")
_PLACEHOLDER = re.compile(
    r"[-–—_.?/ ]+|x{3,9}|\\n|[(\[<]?(n[./] ?a\.?|na|nan|nat|null|nil|none|undefined|unknown|tbd|tbc|empty|blank|missing"
    r"|redacted|not (available|applicable|provided|known|set|given)|k\. ?a\.?|unbekannt)[)\]>]?"
    r"|(0000-00-00|0001-01-01|1899-12-3[01]|1900-01-0[01]|9999-12-31)([ T][\d:.]+Z?)?|00[./]00[./]0000|0{5,}",
    re.IGNORECASE,
)
_FROM_SOURCE = "Take the value from its source again, into a column formatted as text."
_DAMAGE = [
    (re.compile(r"[-+]?\d([.,]\d+E[-+]?|E[-+])\d{1,3}", re.I), "A spreadsheet rounded this value to E notation."),
    (re.compile(r"#{2,}"), "This is a row of # signs, which a spreadsheet shows in a column that is too narrow."),
    (
        re.compile(r"#(N/A|NV|[A-Z/0]{3,8}[!?])|Err:\d+|=[A-Z.]*\(.*|=\$?[A-Z]+\$?\d.*"),
        "This is a formula or its error.",
    ),
    (re.compile(r".*([*•]{3}|\b[xX]{4}\b).*"), "Part of this value is masked."),
]
_EMAIL = re.compile(r"[^\s<>,;:|/\"()]+@[^\s<>,;:|/\"()]+\.\w+")
_DATE_FIELD = re.compile(r"\b(date|dob|birthday|birthdate|geburtsdatum|geburtstag)\b", re.IGNORECASE)
_BIRTH_FIELD = re.compile(r"birth|\bdob\b|born|geb", re.IGNORECASE)


def is_placeholder(field: str, text: str) -> bool:
    return bool(_PLACEHOLDER.fullmatch(text)) and not (text == "NA" and "country" in field.lower())


def sound_text(node: Node, limit: int = MAX_VALUE) -> str:
    """The node's text without invisible characters, if nothing shows that it was cut or wrongly decoded."""
    node.refuse_cut()
    if not isinstance(node.value, str | None):
        raise node.error("Text is needed here.", "Put the value in quotes.")
    if len(node.value or "") > limit:
        raise node.error(f"This text is over the limit of {limit:,} characters.", "Split it, or make it a `passage`.")
    if re.search("[\x00-\x08\x0e-\x1f\x7f]", node.value or ""):
        raise node.error("This value holds a control character.", "Type it again, or check the file's `encoding`.")
    if _NOT_TEXT.search(node.value or "") or _decoded_twice(node.value or ""):
        fix = "Export the file again as UTF-8, or name its `encoding`. If the letters are lost, type them again."
        raise node.error("Letters here were damaged by a wrong encoding.", fix)
    text = unicodedata.normalize("NFC", _INVISIBLE.sub("", node.value or "")).strip()
    if not text:
        raise node.error(
            "This value is empty.", "Fill it in or remove it. Put quotes around a value with # or a comma."
        )
    return text


def _decoded_twice(text: str) -> bool:
    with suppress(UnicodeError):
        return text.encode("cp1252").decode("utf-8") != text
    return False


def sound_name(node: Node) -> str:
    name = " ".join(sound_text(node, 200).split())
    # A ? stands for a letter that the encoding lacked; the others are Polish letters read as Windows-1252.
    if re.search(r"\?\w|\w\?|[£¥³¹¿¯]", name):
        fix = "Export the file again as UTF-8, or name its `encoding`, such as cp1250."
        raise node.error("Letters in this name were damaged by a wrong encoding.", fix)
    _refuse_damage(name, node)
    return name


def sound_id(node: Node) -> str:
    text = " ".join(sound_text(node, 200).split())
    _refuse_damage(text, node)
    return text


def _refuse_damage(text: str, node: Node) -> None:
    for pattern, problem in _DAMAGE:
        if pattern.fullmatch(text):
            raise node.error(problem, _FROM_SOURCE)


def typed_facts(field: str, node: Node, declared: FactKind | None, order: DateOrder | None) -> list[Fact]:
    """The facts in one value. There are several where it lists email addresses or phone numbers."""
    lines = sound_text(node).splitlines()
    text = ", ".join(" ".join(line.split()).rstrip(",") for line in lines if line.strip())
    text = _FULL_WIDTH.sub(lambda wide: unicodedata.normalize("NFKC", wide[0]), text)
    if declared == "text":
        return [Fact(field=field, kind="text", value=text)]
    _refuse_damage(text, node)
    kind = declared or _kind(field, text)
    if kind in ("phone", "identifier") and re.fullmatch(r"-\d+|\d+[.,]00?", text):
        raise node.error("This value was saved as a number, which loses leading zeros and signs.", _FROM_SOURCE)
    if kind != "identifier" and re.search(r"[^\W\d]\?+[^\W\d]", text) and "/" not in text:
        fix = "Export the file again as UTF-8. If the question mark belongs there, give the fact `type: text`."
        raise node.error("A question mark stands where a letter was lost.", fix)
    if kind == "date":
        text = iso_date(text, node, order, birth=bool(_BIRTH_FIELD.search(field)))
    return [Fact(field=field, kind=kind, value=value) for value in _listed(kind, text)]


def _kind(field: str, text: str) -> FactKind:
    """Sees through what `infer_kind` is not asked to: lists, display names, and dates that are written wrongly."""
    if re.search("mail", field, re.IGNORECASE) and _EMAIL.search(text):
        return "email"
    if (first := infer_kind(field, re.split(r"[,;|]| / ", text)[0].strip() or text)) in ("email", "phone"):
        return first
    if (kind := infer_kind(field, text)) != "date" and not _DATE_FIELD.search(field):
        return kind
    # A year, or a month and a year, is a fact too, though no date.
    return "text" if re.fullmatch(r"\D*\d{4}\D*|\D*|\d\d?[-./]\d{4}|\d{4}-\d\d", text) else "date"


def _listed(kind: FactKind, text: str) -> list[str]:
    if kind == "email" and len(addresses := _EMAIL.findall(text)) == text.count("@") > 0:
        return addresses
    parts = [part.strip() for part in re.split(r"[,;|]| / | or ", text) if part.strip()]
    if kind == "phone" and parts and all(sum(map(str.isdigit, part)) >= 7 for part in parts):
        return parts
    return [text]
