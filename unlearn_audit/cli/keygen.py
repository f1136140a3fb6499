import os

import click


@click.command("keygen")
@click.option("--name", help="Who signs, as certificates will print it.")
@click.option("--organisation", help="Their organisation.")
@click.option(
    "--replace", is_flag=True, help="Sign with a new key from now on. What the old one signed still verifies."
)
def command(name: str | None, organisation: str | None, replace: bool) -> None:
    """Make the signing key, under a name of your own.

    If UNLEARN_AUDIT_KEY_PASSPHRASE is set, the key is stored under that passphrase. If
    UNLEARN_AUDIT_SIGNING_KEY is a pkcs11: URI, the key is made on that token, and never leaves it.
    """
    from unlearn_audit.cli.terminal import say
    from unlearn_audit.evidence.signer import PASSPHRASE_VARIABLE, generate_signer

    signer = generate_signer(name, organisation, os.environ.get(PASSPHRASE_VARIABLE), replace=replace)
    say(f"Made a self-signed key for {signer.name}, with the fingerprint {signer.fingerprint}.")
    say(f"Give {signer.certificate_path} to whoever must verify your certificates.")
