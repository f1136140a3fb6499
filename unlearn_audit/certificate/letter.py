"""The letter to the person who asked. It names no model, tool or store."""

from unlearn_audit.certificate.rendering import PDF_VARIANT, lay_out, render_html
from unlearn_audit.schema.result import Result


def subject_letter(result: Result) -> bytes:
    """One page of plain language, as a PDF. It is unsigned, and holds no personal data."""
    pdf: bytes = lay_out(render_html("letter.html", result=result)).write_pdf(pdf_variant=PDF_VARIANT)
    return pdf
