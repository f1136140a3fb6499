import hashlib
from pathlib import Path

import click

from unlearn_audit.cli import options
from unlearn_audit.errors import InputError


@click.command("verify-page")
@click.argument("file", type=options.FILE, default="verify.html")
def command(file: Path) -> None:
    """Write a page that verifies certificates in a browser.

    It is one file, by default verify.html, that works offline. It is for those who cannot run `verify`.
    """
    from unlearn_audit.certificate.verifying_page import verifying_page
    from unlearn_audit.cli.terminal import say

    page = verifying_page()
    try:
        with file.open("xb") as new:
            new.write(page)
    except OSError as error:
        fix = "Name a new file in a folder that exists."
        raise InputError(f"The page cannot be written ({error.strerror}).", file=file, fix=fix) from None
    say(f"Wrote {file}, with the SHA-256 {hashlib.sha256(page).hexdigest()}.")
    say("Hand it over once, with signer.pem, and apart from any certificate.")
