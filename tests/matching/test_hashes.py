import base64
import hashlib
import hmac
import pickle
import uuid

import pytest

from tests.matching.people import MATCHER, ZOFIA, matcher_for
from unlearn_audit.inputs.hash_keys import with_keyed_hashes
from unlearn_audit.matching import Matcher

EMAIL = b"zm1984@example.org"
SHA256 = hashlib.sha256(EMAIL).digest()


def forms(text, matcher=MATCHER):
    found = [(match.field, match.form) for match in matcher.find(text)]
    assert not found or matcher.sift(["nothing", text]) == [1]
    return found


@pytest.mark.parametrize(("name", "algorithm"), [("MD5", "md5"), ("SHA-1", "sha1"), ("SHA-256", "sha256")])
def test_each_hash_is_found_in_each_encoding_and_named(name, algorithm):
    digest = hashlib.new(algorithm, EMAIL).digest()
    in_base64 = base64.b64encode(digest).decode()
    for text in [
        digest.hex(),
        f"https://gravatar.example/avatar/{digest.hex()}?s=80",
        f"VALUES (X'{digest.hex().upper()}')",
        f"COPY\t\\\\x{digest.hex()}",
        digest.hex(":"),
        f'{{"uid": "{in_base64}"}}',
        in_base64.replace("+", "%2B").replace("/", "%2F").replace("=", "%3D"),
        base64.urlsafe_b64encode(digest).decode().rstrip("="),
        base64.b64encode(digest.hex().encode()).decode(),
        f"user_{digest.hex()[:16]}.json",
    ]:
        assert forms(text) == [("email", f"{name} hash")], text


def test_an_md5_is_found_as_a_uuid():
    assert forms(str(uuid.UUID(bytes=hashlib.md5(EMAIL).digest()))) == [("email", "MD5 hash")]


def test_a_hash_that_only_starts_alike_is_another():
    written = SHA256.hex()
    for text in (written[:15], written[:-1] + "01"[written[-1] == "0"], written[:20] + "g"):
        assert forms(text) == [], text


@pytest.mark.parametrize(
    ("field", "listed", "hashed", "others"),
    [
        (
            "email",
            "Zofia.M+shop@gmail.com",
            "Zofia.M+shop@gmail.com|zofia.m+shop@gmail.com|ZOFIA.M+SHOP@GMAIL.COM|zofiam+shop@gmail.com|zofiam@gmail.com",
            "zofia@gmail.com",
        ),
        ("email", "zofia.m@example.org", "zofia.m@example.org", "zofiam@example.org"),
        ("email", "support+4821@example.org", "support+4821@example.org", "support@example.org"),
        ("phone", "+49 (0)151 2938 4756", "+4915129384756|4915129384756|015129384756", "+4415129384756"),
        ("phone", "0049 151 2938 4756 ext. 2", "+4915129384756|15129384756", "+4915129384757"),
        ("phone", "+39 06 4821 7736", "+390648217736|390648217736", "+39648217736"),
        ("phone", "020 7946 0358", "+442079460358|442079460358|02079460358|020 7946 0358", "+9992079460358"),
        ("phone", "(415) 293-8475", "+14152938475|14152938475|4152938475", "+14152938476"),
    ],
)
def test_values_are_normalised_as_the_platforms_ask(field, listed, hashed, others):
    matcher = matcher_for(field, listed)
    for text in hashed.split("|"):
        assert forms(hashlib.sha256(text.encode()).hexdigest(), matcher) == [(field, "SHA-256 hash")], text
    for text in others.split("|"):
        assert forms(hashlib.sha256(text.encode()).hexdigest(), matcher) == [], text


def test_a_hash_is_redacted_and_is_no_near_miss():
    assert MATCHER.redact(f"id {SHA256.hex()}.") == "id [s1]."
    assert MATCHER.near_misses(SHA256.hex()[:11] + "x", ZOFIA) == []


def test_keyed_hashes_are_found_only_under_their_key_which_is_not_kept(monkeypatch):
    secret = "5f1c9a7e03b2486d9c1e7a40"
    monkeypatch.setenv("AD_KEY", secret)
    subjects = with_keyed_hashes([ZOFIA], ["AD_KEY"])
    matcher = pickle.loads(pickle.dumps(Matcher(subjects)))
    for form, digest in [
        ("HMAC-SHA-256 hash", hmac.digest(secret.encode(), EMAIL, "sha256")),
        ("HMAC-SHA-1 hash", hmac.digest(bytes.fromhex(secret), EMAIL, "sha1")),
        ("salted SHA-256 hash", hashlib.sha256(secret.encode() + EMAIL).digest()),
        ("salted MD5 hash", hashlib.md5(EMAIL + b":" + secret.encode()).digest()),
    ]:
        assert forms(digest.hex(), matcher) == forms(base64.b64encode(digest).decode(), matcher) == [("email", form)]
        assert forms(digest.hex()) == []
    assert secret not in subjects[0].model_dump_json()
