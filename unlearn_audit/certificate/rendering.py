"""Templates to HTML, and HTML to PDF. A page is self-contained: it runs no script and loads nothing."""

import contextlib
import io
from base64 import b64encode
from functools import cache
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

    return HTML(string=html, url_fetcher=URLFetcher(allowed_protocols={"data"})).render()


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
    for each in ("clip", "count", "day", "listing", "lower_bound", "moment", "percent", "source_label", "upper_bound"):
        environment.filters[each] = getattr(wording, each)
    environment.filters["number"] = "{:,}".format
    return environment


def _as_text(value: object) -> object:
    return wording.printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _font(name: str) -> Markup:
    data = b64encode((TEMPLATES / "fonts" / f"{name}.woff2").read_bytes()).decode()
    return Markup("data:font/woff2;base64,") + data
