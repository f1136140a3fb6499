"""Why a server could not be read, in our own words. A driver's message may quote a password, a key or a row."""

from collections.abc import Callable

from unlearn_audit.stores.places import CannotRead, Items, Where

UNREACHABLE = "the server does not answer; check its host and port, and that it is running"
LOGIN_REFUSED = "the server refused the login; check the user name and password"
NO_DATABASE = "the server has no database of that name"
NO_TLS = "the TLS handshake failed; check that the server uses TLS, and that its certificate is trusted"

Cause = Callable[[Exception], str | None]
"""Names the cause of a driver's error, if it is a known one."""


def explained(items: Items, where: Where, cause: Cause) -> Items:
    """Passes items on, and turns a failure part-way into `Unreadable` with its cause."""

    def translated() -> Items:
        try:
            yield from items
        except Exception as error:
            if reason := cause(error):
                raise CannotRead(reason) from None
            raise

    return where.guard(translated(), "it could not be read")
