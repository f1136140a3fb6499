"""Lists that hold nobody in clear, and still single her out."""

import hashlib
import hmac
import os
from unittest.mock import patch

from tests.scenarios.world import RETAINED, TOBIN, ZOFIA, advice, codes, found, scenario

KEY = "correct horse battery"


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


def keyed(text):
    return hmac.digest(KEY.encode(), text.encode(), "sha256").hex()


def audience(world, people, hashed=sha256):
    """As Google's Customer Match takes it."""
    rows = [f"{hashed(each['email'])},{hashed(each['phone'].replace(' ', ''))}" for each in people]
    world.policy = {"extends": "quick"}
    world.store("ads", "files", world.write("audience.csv", "\n".join(["Email,Phone", *rows])))


def with_key(world, key):
    world.enter_context(patch.dict(os.environ, AD_KEY=key))
    world.request["hash_keys"] = ["AD_KEY"]


@scenario("F70", "FAIL")
def her_email_is_hashed_in_an_advertising_list(world):
    audience(world, [*RETAINED, ZOFIA])
    result = world.certify()
    assert found(result, source="ads", form="SHA-256 hash") == {"email", "phone"}
    assert "the SHA-256 hash of their email" in advice(result)
    written = b"".join(path.read_bytes() for path in world.out.rglob("*") if path.is_file())
    assert sha256(ZOFIA["email"]).encode() not in written


@scenario("P50", "PASS")
def advertising_list_has_only_others_and_a_phone_that_she_shared(world):
    world.retained[0]["phone"] = world.crm[0]["phone"] = ZOFIA["phone"]
    audience(world, [*world.retained, TOBIN | {"email": "kestrel5828@example.org"}])
    world.certify()


@scenario("F71", "FAIL")
def her_email_is_hashed_under_the_companys_key(world):
    with_key(world, KEY)
    audience(world, [*RETAINED, ZOFIA], keyed)
    assert found(world.certify(), source="ads", form="HMAC-SHA-256 hash") == {"email", "phone"}


@scenario("P51", "PASS")
def keyed_list_has_only_others(world):
    with_key(world, KEY)
    audience(world, RETAINED, keyed)
    world.certify()


@scenario("I40", "INCONCLUSIVE")
def the_hash_key_is_the_wrong_one(world):
    with_key(world, "last year's key")
    audience(world, [*RETAINED, ZOFIA], keyed)
    world.request["stores"][0]["check"] = "Phone"
    result = world.certify()
    assert codes(result) == {"control"}
    assert "Hash key 1" in advice(result)
