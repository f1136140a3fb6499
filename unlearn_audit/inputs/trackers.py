"""What each column of a ticket table is: the ticket's id, something about the request, the tracker's own, or hers.

A tracker's export has dozens of columns that say nothing of the subject. Read as facts, the name of the colleague in
"Assignee" would have to be erased too.
"""

import re
import unicodedata
from collections.abc import Sequence
from datetime import date

from unlearn_audit.inputs.columns import is_ordinary, role, words

TICKET = "ticket"
ABOUT_THE_REQUEST = ("received", "regime", "extended", "language")

# For each, the better headers come first: a request often reached the company before its ticket was created.
_HEADERS = {
    TICKET: (
        "ticket( ?(id|no|nr|number|nummer|key|ref|reference))?|issue key|vorgangsschlüssel",
        "(request|case|dsar|dsr) (id|no|number|ref|reference)",
    ),
    "received": (
        "(date |request )?received( (on|at|date))?|request date|date of request|requested( (on|at))?|eingang(sdatum)?",
        "(date )?(opened|created|submitted)( (on|at|date))?|erstellt",
        "sys created on",
    ),
    "regime": ("regime|regulation|law",),
    "extended": ("(deadline )?extended",),
    "language": ("letter language",),
}
_MAY_BE_THE_TICKET = ("number", "key", "reference")
_TRACKER_ID = re.compile(r"[A-Z][A-Z\d_]*-?\d+")
_BOOKKEEPING = re.compile(
    r"(sys|project|issue|status|sla|satisfaction|approval|approvers?|epic|σ|inward|outward|time)( .*)?"
    r"|(assignee|reporter|creator|watchers|caller|(ticket |case )?owner|handler|agent|reviewer|team)( id| name| email)?"
    r"|(assigned|assignment|opened|closed|resolved|updated|created|requested|handled|verified|removed)( .*)?"
    r"|(last|target|actual|expected|start|end|due|close|completed?|resolution) (viewed|updated|date|start|end|on)"
    r"|(ticket|request|case|task|contact) (type|status|language|participants|channel)|(sub)?category|deadline|due"
    r"|(short )?description|summary|subject|title|(additional )?comments?( and work notes)?|attachments?|resolution"
    r"|(close |internal |work )?notes?|work (ratio|start|end|category)|parent( summary| key)?|done|verdict|remarks?"
    r"|priority|urgency|impact|severity|state|stage|active|type|channel|labels|tags|components?|environment|votes"
    r"|(fix|affects) versions?(/s)?|security level|(original|remaining) estimate|log work|watch list|rank|sprint"
    r"|story point(s| estimate)|development|flagged|organizations|chart .*|made sla|escalation"
)
_CUSTOM = re.compile(r"(?:Custom field|Benutzerdefinierte[sn]? Feld(?:er)?) \((.+)\)|(?:u_|variables\.)(.+)", re.I)
_REPEAT = re.compile(r" \(\d+\)$")
_WHOSE = re.compile(r"^(data subject|request[eo]r)('?s)? (?=\w)")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_JIRA_DATE = re.compile(rf"(\d\d?)/({'|'.join(_MONTHS)})/(\d\d|\d{{4}})(?: \d\d?:\d\d(?: [AP]M)?)?")


def own_name(header: str) -> str:
    """`Custom field (Email)`, `u_email` and `Data subject email` all give `email`."""
    header = _plain(header)
    if custom := _CUSTOM.fullmatch(header):
        header = custom[1] or custom[2]
    return _WHOSE.sub("", words(header))


def _plain(header: str) -> str:
    return _REPEAT.sub("", unicodedata.normalize("NFKC", header))


def printable(header: str) -> str | None:
    """Its name, if that is made of words that cannot be a person's."""
    name = own_name(header)
    is_made_of_ours = all(_BOOKKEEPING.fullmatch(word) or is_ordinary(word) for word in name.split())
    return name if name and (is_ordinary(name) or is_made_of_ours) else None


def is_header(cells: list[str]) -> bool:
    names = map(own_name, cells)
    return any(name in _MAY_BE_THE_TICKET or re.fullmatch("|".join(_HEADERS[TICKET]), name) for name in names)


def column_for(meaning: str, columns: dict[str, list[str]]) -> str | None:
    """The header of the column that has this meaning. `columns` gives each header's filled cells."""
    headers = [h for pattern in _HEADERS[meaning] for h in columns if columns[h] and re.fullmatch(pattern, own_name(h))]
    if meaning == TICKET:
        # In a spreadsheet, "Number" may as well be a phone's, and a ticket's id is printed.
        headers += [h for h in columns if own_name(h) in _MAY_BE_THE_TICKET and _are_mostly_ids(columns[h])]
    return headers[0] if headers else None


def _are_mostly_ids(cells: list[str]) -> bool:
    return 2 * sum(1 for cell in cells if _TRACKER_ID.fullmatch(cell)) > len(cells)


def bookkeeping(headers: Sequence[str]) -> set[str]:
    """Where a tracker marks the fields that a company added, the subject is in those."""
    custom = {header for header in headers if _CUSTOM.fullmatch(_plain(header))}

    def is_the_trackers(header: str) -> bool:
        name = own_name(header)
        if _BOOKKEEPING.fullmatch(name) or any(re.fullmatch("|".join(each), name) for each in _HEADERS.values()):
            return True
        return bool(custom) and header not in custom and not (role(name) or is_ordinary(name))

    return set(filter(is_the_trackers, headers))


def plain_date(text: str) -> str | None:
    """Jira writes `17/Mar/84 12:00 AM`. Of the years that this may mean, the latest that is not in the future."""
    written = _JIRA_DATE.fullmatch(text)
    if not written:
        return None
    year, now = int(written[3]), date.today().year
    year = year if year > 99 else now - (now - year) % 100
    return f"{year}-{_MONTHS.index(written[2]) + 1:02}-{int(written[1]):02}"
