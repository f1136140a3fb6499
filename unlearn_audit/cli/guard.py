from contextlib import suppress
from pathlib import Path

import click

from unlearn_audit.cli import options


@click.command("guard")
@click.argument("request", type=options.PATH)
@click.option("--port", type=click.IntRange(0, 65535), default=8411, show_default=True, help="On 127.0.0.1.")
def command(request: Path, port: int) -> None:
    """Serve the request's model behind its guard, as an OpenAI-compatible API."""
    from unlearn_audit.remedies.proxy import open_proxy

    with open_proxy(request, port) as proxy, suppress(KeyboardInterrupt):
        click.echo(f"Serving the {proxy.guard_name} guard at {proxy.url}. Ctrl-C stops it.")
        proxy.serve_forever()
