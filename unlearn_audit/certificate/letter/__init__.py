"""The letter to the person who asked: `contents` says what it tells them, and `sandbox` runs the template.

It is made from the result and the request's `letter`, and names no subject, model, tool or store.
"""

from markupsafe import Markup

from unlearn_audit.certificate.letter.contents import letter_contents
from unlearn_audit.certificate.letter.samples import sample_results
from unlearn_audit.certificate.letter.sandbox import fill_in
from unlearn_audit.certificate.rendering import PDF_VARIANT, lay_out, render_html
from unlearn_audit.errors import InputError
from unlearn_audit.inputs.letter_languages import refuse_unwritten_language, sentences_of
from unlearn_audit.schema.letter import Letter
from unlearn_audit.schema.result import Result


def subject_letter(result: Result, letter: Letter | None = None) -> bytes:
    """Plain language, as an unsigned PDF."""
    pdf: bytes = lay_out(letter_html(result, letter or Letter())).write_pdf(pdf_variant=PDF_VARIANT)
    return pdf


def letter_html(result: Result, letter: Letter) -> str:
    contents = letter_contents(result, letter)
    return render_html(
        "letter/page.html",
        result=result,
        body=Markup(fill_in(letter, contents)),
        language=contents["language"],
        title=contents["title"],
        no_font=sentences_of(letter)["no_font"],
    )


def check_letter(letter: Letter) -> None:
    """Call this before an audit. A template is tried on each outcome, and must tell the others from `erased`."""
    if letter.template is None:
        refuse_unwritten_language(letter)
        return
    bodies = {outcome: fill_in(letter, letter_contents(result, letter)) for outcome, result in sample_results().items()}
    erased = bodies.pop("erased")
    for outcome, body in bodies.items():
        if body == erased:
            raise InputError(
                f"The template says the same for the outcome `{outcome}` as for `erased`, which would mislead.",
                file=letter.template_file,
                fix="Print `sections.found.lead` and `sections.found.text`, or choose your words by `outcome`.",
            )
