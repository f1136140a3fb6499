"""Templates to HTML, and HTML to PDF. A page is self-contained: it runs no script and loads nothing."""

import contextlib
import io
import logging
import re
import sys
from base64 import b64encode
from functools import cache, lru_cache
from logging.handlers import BufferingHandler
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from unlearn_audit.certificate import wording
from unlearn_audit.certificate.libraries import silence_libraries
from unlearn_audit.errors import InputError
from unlearn_audit.resources import TEMPLATES

if TYPE_CHECKING:
    import jinja2
    import weasyprint

PDF_VARIANT = "pdf/a-3b"  # PDF/A-2 would silently drop a JSON attachment.

_FILTERS = (
    "clip",
    "clip_name",
    "count",
    "day",
    "listing",
    "lower_bound",
    "moment",
    "percent",
    "sentence",
    "source_label",
    "upper_bound",
)
_BEYOND_OUR_FONTS = re.compile("[^\x00-\xff–‘’“”…]")
_LONGEST_TEXT = 1500
"""Laying out text is slow, so one runaway value is cut short. `result.json` has all of it."""


def check_renderer() -> None:
    """Call this before an audit, so that it does not run for an hour and then fail to print."""
    try:
        with contextlib.redirect_stdout(io.StringIO()):  # WeasyPrint prints advice of its own.
            import weasyprint  # noqa: F401
    except OSError:
        raise InputError(
            "Certificates are laid out by Pango, a system library that is missing here.",
            fix=(
                "Debian or Ubuntu: sudo apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0. "
                "Fedora: sudo dnf install pango. macOS: brew install pango."
            ),
        ) from None
    silence_libraries()


def render_html(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(context)


def lay_out(html: str) -> "weasyprint.Document":
    check_renderer()
    from weasyprint import HTML, URLFetcher

    # One letter without a font would break PDF/A, and garble all the text that is copied from the page.
    if missing := _without_a_font(frozenset(_BEYOND_OUR_FONTS.findall(html))):
        html = html.translate(dict.fromkeys(missing, "?")) + "<style>.no-font { display: inline }</style>"
    return HTML(string=html, url_fetcher=URLFetcher(allowed_protocols={"data"})).render()


@lru_cache(maxsize=8)
def _without_a_font(letters: frozenset[str]) -> list[int]:
    """The code points that no font on this machine draws. WeasyPrint tells only in its log."""
    from weasyprint import HTML

    log = BufferingHandler(capacity=sys.maxsize)
    logger = logging.getLogger("weasyprint")
    logger.addHandler(log)
    try:
        if letters:
            HTML(string=f"<p style='font-family: sans-serif'>{' '.join(letters)}").write_pdf()
    finally:
        logger.removeHandler(log)
    said = " ".join(record.getMessage() for record in log.buffer)
    return [int(code, 16) for code in re.findall(r"\(U\+([0-9A-F]+)\)", said)]


@cache
def _environment() -> "jinja2.Environment":
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_as_text,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(words=wording, font=_font)
    environment.filters.update({name: getattr(wording, name) for name in _FILTERS}, number="{:,}".format, prose=_prose)
    return environment


def _as_text(value: object) -> object:
    if isinstance(value, str) and not isinstance(value, Markup):
        return wording.printable(wording.clip(value, _LONGEST_TEXT))
    return value


def _prose(text: str) -> Markup:
    """Reasons and fixes put keys and commands in backticks, as a terminal shows them."""
    pieces = re.split(r"`([^`]+)`", str(_as_text(text)))
    return Markup().join(
        Markup("<code>{}</code>").format(piece) if place % 2 else piece for place, piece in enumerate(pieces)
    )


def _font(name: str) -> Markup:
    data = b64encode((TEMPLATES / "fonts" / f"{name}.woff2").read_bytes()).decode()
    return Markup("data:font/woff2;base64,") + data
