"""The certificate's pages, as HTML and as an unsigned PDF."""

from collections import Counter
from datetime import UTC
from typing import NamedTuple

from unlearn_audit.certificate import overview
from unlearn_audit.certificate.grouping import finding_rows, grouped
from unlearn_audit.certificate.rendering import PDF_VARIANT, lay_out, render_html
from unlearn_audit.evidence.signer import Signer
from unlearn_audit.schema.result import Result

PDF_ROWS = 30
HTML_ROWS = 1000
"""The most rows of one table. `result.json` has them all."""


class PageRoom(NamedTuple):
    """How much page one shows. What it shortens is in full on the later pages."""

    sources: int
    items: int
    sentence: int
    name: int
    type_size: float
    air: float


ROOMS = (
    PageRoom(sources=10, items=6, sentence=360, name=70, type_size=8.6, air=1.6),
    PageRoom(sources=10, items=5, sentence=300, name=60, type_size=8.2, air=1.0),
    PageRoom(sources=8, items=3, sentence=220, name=44, type_size=7.6, air=0.8),
    PageRoom(sources=6, items=2, sentence=140, name=30, type_size=7.3, air=0.7),
    PageRoom(sources=4, items=1, sentence=100, name=22, type_size=7.0, air=0.6),
)


def room_on_page_one(result: Result, signer: Signer) -> PageRoom:
    """The most generous layout in which the overview is one page. Only laying it out can tell."""
    for room in ROOMS[:-1]:
        if len(lay_out(certificate_html(result, signer, room, rows=0)).pages) == 1:
            return room
    return ROOMS[-1]


def certificate_pdf(result: Result, signer: Signer, room: PageRoom, envelope: bytes) -> bytes:
    document = lay_out(certificate_html(result, signer, room, PDF_ROWS))
    from weasyprint import Attachment

    issued = result.issued.astimezone(UTC)
    attachment = Attachment(
        string=envelope,
        name="certificate.dsse.json",
        description="The signed record of this audit",
        created=issued,
        modified=issued,
        relationship="Source",
    )
    pdf: bytes = document.write_pdf(pdf_variant=PDF_VARIANT, attachments=[attachment])
    return pdf


def certificate_html(result: Result, signer: Signer, room: PageRoom, rows: int = HTML_ROWS) -> str:
    """Open-ended: the trailer that holds the envelope closes the document. With `rows=0`, page one alone."""
    changes = result.comparison.changes if result.comparison else ()
    return render_html(
        "certificate/certificate.html",
        result=result,
        signer=signer,
        room=room,
        rows=rows,
        short_grid=overview.grid_rows(result, room.sources),
        full_grid=overview.grid_rows(result),
        reasons=overview.leading_reasons(result)[: min(room.items, 3)],
        notes=overview.notes(result, room.items, room.name),
        finding_rows=finding_rows(result.findings, rows),
        grouped=grouped,
        changes=sorted(changes, key=lambda change: (not change.after, not change.before)),
        facts_before=Counter(channel for change in changes for channel in change.before),
        facts_after=Counter(channel for change in changes for channel in change.after),
        likelihood=sorted(result.likelihood, key=lambda row: (row.outcome == "unremarkable", row.p_high)),
    )
