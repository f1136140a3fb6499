"""Signing through PKCS#11, on a real SoftHSM."""

import shutil
import subprocess
from pathlib import Path

import pkcs11
import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from pkcs11 import Attribute, ObjectClass
from pkcs11.util.ec import decode_ec_private_key

from tests.certificate.authority import party
from tests.certificate.results import PASS
from tests.cli.running import run
from unlearn_audit.certificate import issue, verify
from unlearn_audit.errors import InputError
from unlearn_audit.evidence.signer import CERT_VARIABLE, KEY_VARIABLE, PASSPHRASE_VARIABLE, load_signer

MODULE, PIN = "/usr/lib/softhsm/libsofthsm2.so", "made-up-pin"
AUTHORITY = party("Example CA", ca=True)
CARD = party("Privacy office", AUTHORITY)

pytestmark = pytest.mark.skipif(not (shutil.which("softhsm2-util") and Path(MODULE).exists()), reason="needs SoftHSM")


def session():
    return pkcs11.lib(MODULE).get_token(token_label="privacy office").open(rw=True, user_pin=PIN)


@pytest.fixture(scope="module", autouse=True)
def token(tmp_path_factory):
    """With a key that asks for the PIN at each signature, as a smart card's does, and one on another curve."""
    settings = tmp_path_factory.mktemp("softhsm") / "softhsm2.conf"
    settings.write_text(f"directories.tokendir = {tmp_path_factory.mktemp('tokens')}\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SOFTHSM2_CONF", str(settings))
        command = ["softhsm2-util", "--init-token", "--free", "--label", "privacy office", "--pin", PIN]
        subprocess.run([*command, "--so-pin", "made-up-too"], check=True, capture_output=True)
        with session() as opened:
            for label, key in {"card": CARD.key, "p384": ec.generate_private_key(ec.SECP384R1())}.items():
                stored = decode_ec_private_key(
                    key.private_bytes(Encoding.DER, PrivateFormat.TraditionalOpenSSL, NoEncryption())
                )
                flags = dict.fromkeys((Attribute.TOKEN, Attribute.SIGN, Attribute.ALWAYS_AUTHENTICATE), True)
                opened.create_object(stored | flags | {Attribute.LABEL: label, Attribute.ID: label.encode()})
        yield
        pkcs11.unload(MODULE)


@pytest.fixture
def use(monkeypatch):
    def use(path, query=f"module-path={MODULE}", pin=PIN):
        monkeypatch.setenv(KEY_VARIABLE, f"pkcs11:token=privacy%20office;{path}?{query}")
        monkeypatch.setenv(PASSPHRASE_VARIABLE, pin)

    return use


def assert_signs(folder, trust):
    for name, content in issue(PASS, load_signer()).items():
        (folder / name).write_bytes(content)
    assert [verify(file, trust).genuine for file in folder.glob("certificate.*")] == [True] * 3


def test_keygen_makes_a_key_that_signs_and_never_leaves_the_token(use, home, tmp_path, blank_pdf):
    use("object=signer")
    assert "Privacy office" in run("keygen", "--name", "Privacy office")
    assert_signs(tmp_path, [])
    certificate = load_signer().chain[0]
    certificate.verify_directly_issued_by(certificate)
    assert not [file for file in home.rglob("*") if file.is_file() and b"PRIVATE" in file.read_bytes()]
    with session() as opened:
        key = opened.get_key(ObjectClass.PRIVATE_KEY, label="signer")
        assert key[Attribute.NEVER_EXTRACTABLE]
        assert key[Attribute.ALWAYS_SENSITIVE]
    assert "already has this key" in run("keygen", "--replace", exits=2)


def test_a_key_that_an_authority_certified(use, monkeypatch, tmp_path, blank_pdf):
    use("id=%63%61%72%64;type=private", f"module-path={MODULE}&pin-value={PIN}", pin="")
    monkeypatch.setenv(CERT_VARIABLE, CARD.chain_pem().decode())
    assert_signs(tmp_path, [AUTHORITY.saved(tmp_path / "authority.pem")])
    monkeypatch.setenv(CERT_VARIABLE, party("Someone else").chain_pem().decode())
    with pytest.raises(InputError, match="does not belong"):
        load_signer()


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"path": "object=card"}, "no certificate for the signing key"),
        ({"path": "object=absent"}, "no such key"),
        ({"path": "object=p384"}, "P-256"),
        ({"path": "object=card;serial=0"}, "No token matches"),
        ({"path": "object=card", "pin": "made-up-wrong"}, "refused the PIN"),
        ({"path": "object=card", "pin": ""}, "needs its PIN"),
        ({"path": "object=card", "query": "module-path=absent.so"}, "cannot be loaded"),
        ({"path": "object=card", "query": f"pin-value={PIN}"}, "needs a `module-path`"),
        ({"path": f"objet=card;{PIN}"}, "not known"),
    ],
)
def test_each_mistake_is_named_and_no_pin_is_shown(use, settings, words):
    use(**settings)
    with pytest.raises(InputError, match=words) as raised:
        load_signer()
    assert "made-up" not in str(raised.value)
