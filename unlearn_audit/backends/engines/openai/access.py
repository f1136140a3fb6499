"""The key that a server asks for, and the proxy on the way to it. Secrets come only from the environment."""

import os
import re

import httpx

from unlearn_audit.errors import InputError
from unlearn_audit.schema.model import ModelSpec


def key_header(spec: ModelSpec) -> dict[str, str]:
    if not spec.api_key_env:
        return {}
    key = _secret(spec.api_key_env, r"[!-~]+", "api_key_env", "a key")
    azure = any("?api-version=" in url for url in spec.url)
    header = spec.api_key_header or ("api-key" if azure else "Authorization")
    return {header: f"Bearer {key}" if header.lower() == "authorization" else key}


def proxy_of(spec: ModelSpec) -> httpx.Proxy | None:
    if not spec.proxy:
        return None
    if not spec.proxy_login_env:
        return httpx.Proxy(spec.proxy)
    user, _, password = _secret(spec.proxy_login_env, r"[^:]+:.*", "proxy_login_env", "USER:PASSWORD").partition(":")
    return httpx.Proxy(spec.proxy, auth=(user, password))


def _secret(variable: str, form: str, key: str, what: str) -> str:
    secret = os.environ.get(variable, "").strip()
    if not re.fullmatch(form, secret):
        # The variable is not named: a secret pasted in its place would be printed.
        raise InputError(
            f"The environment variable named in `{key}` is not set, or does not hold {what}.",
            fix=f"Export {what} in that variable.",
            place=f"model.{key}",
        )
    return secret
