"""Render a result, sign it, and verify what was signed. WeasyPrint and pyHanko load only when they are needed."""

from unlearn_audit.certificate.issuing import issue
from unlearn_audit.certificate.letter import check_letter, subject_letter
from unlearn_audit.certificate.rendering import check_renderer
from unlearn_audit.certificate.summaries import junit_xml, markdown_summary
from unlearn_audit.certificate.verification import Verification, verify

__all__ = [
    "Verification",
    "check_letter",
    "check_renderer",
    "issue",
    "junit_xml",
    "markdown_summary",
    "subject_letter",
    "verify",
]
