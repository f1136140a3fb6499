"""What each column of an export holds: a part of the name, other names, or a fact."""

import re
from dataclasses import dataclass

from unlearn_audit.inputs.documents import Node
from unlearn_audit.inputs.forms import SubjectFile, TypedColumn
from unlearn_audit.inputs.validation import validate
from unlearn_audit.inputs.values import sound_text
from unlearn_audit.matching import fold
from unlearn_audit.schema.subjects import FactKind

_FIRST = "(first|given|christian|fore) ?names?|first|fname|vorname|prenom|voornaam|nombre|imie"
_LAST = "(last|family|sur) ?name|last|lname|nachname|familienname|nom de famille|achternaam|apellidos?|nazwisko"
_OLD = "old|previous|prev|prior|former|other|alt|alternate|alternative|secondary"
ROLES = {
    "name": "((full|customer|client|contact|display|subject|person|employee|patient) ?)?name"
    "|vollstandiger name|nom( complet)?|nombre completo|naam|data subject",
    "first name": _FIRST,
    "middle name": "middle( ?names?| initial)?",
    "last name": _LAST,
    "aliases": f"alias(es)?( \\d)?|aka|also known as|({_OLD}) names?|name (\\d|{_OLD})",
    "maiden name": f"(maiden|birth) name|geburtsname|({_OLD}) ({_LAST})",
    "namesake": "namesake",
}
_ORDINARY = re.compile(
    r"(\b(e|mail|email|phone|telephone|mobile|tel|date|of|birth|dob|birthday|address|street|city|zip|postal|code|postcode"
    rf"|country|customer|account|no|number|id|iban|job|occupation|employer|first|last|full|name|aliases|{_OLD})\b ?)+"
)


@dataclass(frozen=True, repr=False)
class Column:
    field: str
    """One of ROLES, or a fact's field."""
    kind: FactKind | None = None
    later: bool = False
    """An old or second value, which is numbered after the current one."""


def words(header: str) -> str:
    """DateOfBirth, date_of_birth and `Date of birth:` all give `date of birth`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z\d])", " ", header)
    return " ".join(re.sub(r"[_.:*#()\[\]]", " ", spaced).lower().split()).replace("e-mail", "email")


def header_key(header: str) -> str:
    return re.sub(r"[\W_]", "", header.casefold())


def is_ordinary(header: str) -> bool:
    """Whether a header is made of everyday field words, and so is safe to print."""
    return len(header) < 50 and bool(_ORDINARY.fullmatch(words(header)))


def role(header: str) -> str | None:
    plain = " ".join(re.findall(r"\w+", fold(words(header)))) if len(header) < 50 else ""
    return next((name for name, pattern in ROLES.items() if re.fullmatch(pattern, plain)), None)


class Mapping:
    """The `columns` and `ignore` of a subjects file."""

    def __init__(self, options: SubjectFile, node: Node) -> None:
        self.columns: dict[str, Column | None] = {}
        self.places: dict[str, Node] = {}
        for header in node["ignore"].each() if options.ignore else ():
            self._add(header, None)
        if not isinstance(options.columns, dict):
            raise node["columns"].error("`columns` needs keys and values.", "Write `field: Header` for each.")
        for field in options.columns:
            headers, kind = node["columns"][field], None
            if isinstance(headers.value, dict):
                kind, headers = validate(TypedColumn, headers).type, headers["column"]
            for header in headers.each() or [headers]:
                self._add(header, Column(role(field) or field, kind))

    def _add(self, header: Node, column: Column | None) -> None:
        key = header_key(sound_text(header))
        self.columns[key], self.places[key] = column, header

    def is_header(self, cells: list[str]) -> bool:
        return any(header_key(cell) in self.columns or role(cell) in ("name", "last name") for cell in cells)

    def plan(self, headers: tuple[str, ...]) -> dict[str, Column]:
        """Each header's column: those mapped, in the order given, then the rest. Ignored ones are left out."""
        keys = {header: header_key(header) for header in headers}
        for key in (key for key in self.columns if key not in keys.values()):
            fix = "Write `field: Header`, with the header as it stands in the file."
            raise self.places[key].error("The file has no column with this header.", fix)
        mapped = [(key, column) for key, column in self.columns.items() if column]
        plan = {header: column for key, column in mapped for header in headers if keys[header] == key}
        rest = [header for header in headers if keys[header] not in self.columns]
        named = any(column.field in ("name", "last name") for column in plan.values())
        fields = {words(header) for header in rest} | {column.field for column in plan.values()}
        for header in rest:
            field, found = words(header), role(header)
            current = re.sub(rf"^({_OLD}) | ({_OLD}|\d+)$", "", field)
            if found == "name" and (named or (field != "name" and "name" in fields)):
                # "Contact name" beside "Name" may be somebody else.
                plan[header] = Column("listed name" if field == "name" else field)
            elif found:
                plan[header], named = Column(found), named or found == "name"
            else:
                plan[header] = Column(current, later=True) if current in fields - {field} else Column(field)
        return dict(sorted(plan.items(), key=lambda item: item[1].later))
