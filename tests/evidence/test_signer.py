import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from cryptography.hazmat.primitives.asymmetric import ec

from tests.certificate.authority import party
from unlearn_audit.errors import InputError
from unlearn_audit.evidence.signer import (
    CERT_VARIABLE,
    KEY_VARIABLE,
    PASSPHRASE_VARIABLE,
    generate_signer,
    home_certificates,
    load_signer,
    read_certificates,
)

AUTHORITY = party("Example CA", ca=True)


@pytest.fixture
def use(tmp_path, monkeypatch):
    def use(key_pem, chain_pem):
        for variable, content in ((KEY_VARIABLE, key_pem), (CERT_VARIABLE, chain_pem)):
            (tmp_path / variable).write_bytes(content)
            monkeypatch.setenv(variable, str(tmp_path / variable))

    return use


def test_first_use_makes_one_private_self_signed_key(home):
    assert home_certificates() == []
    with ThreadPoolExecutor(4) as pool:
        signers = list(pool.map(lambda _: load_signer(), range(4)))
    assert sorted(signer.created for signer in signers) == [False, False, False, True]
    assert len({signer.fingerprint for signer in signers}) == 1
    assert (signers[0].name, signers[0].issuer) == ("unlearn-audit local signer", None)
    assert stat.S_IMODE((home / "signer.key").stat().st_mode) == 0o600
    assert signers[0].certificate_path == home / "signer.pem"
    assert b"PRIVATE" not in (home / "signer.pem").read_bytes()


def test_replacing_a_key_must_be_asked_for_and_keeps_the_old_one_trusted(home):
    old = load_signer()
    with pytest.raises(InputError, match="--replace"):
        generate_signer("Privacy office", "Example Ltd", None, replace=False)
    new = generate_signer("Privacy office", "Example Ltd", None, replace=True)
    assert load_signer().name == "Privacy office, Example Ltd"
    assert set(home_certificates()) == {old.chain[0], new.chain[0]}
    assert read_certificates(home / "signer.pem") == [new.chain[0]]


def test_passphrase_is_needed_to_sign_and_not_to_verify(monkeypatch):
    made = generate_signer("Privacy office", None, "sésame", replace=False)
    assert home_certificates() == [made.chain[0]]
    with pytest.raises(InputError, match="needs a passphrase"):
        load_signer()
    monkeypatch.setenv(PASSPHRASE_VARIABLE, "wrong")
    with pytest.raises(InputError, match="does not open"):
        load_signer()
    monkeypatch.setenv(PASSPHRASE_VARIABLE, "sésame")
    assert load_signer().fingerprint == made.fingerprint


def test_name_too_long_for_a_certificate():
    with pytest.raises(InputError, match="64 bytes"):
        generate_signer("監" * 30, None, None, replace=False)


def test_an_organisations_key_with_its_chain_in_any_order(use, home, monkeypatch):
    office = party("Privacy office", AUTHORITY)
    use(office.key_pem(b"sesame"), AUTHORITY.chain_pem() + office.chain_pem())
    monkeypatch.setenv(PASSPHRASE_VARIABLE, "sesame")
    signer = load_signer()
    assert (signer.chain[0], signer.issuer, signer.created) == (office.chain[0], "Example CA, Example Ltd", False)
    assert home_certificates() == read_certificates(signer.certificate_path) == [office.chain[0]]
    assert not (home / "signer.key").exists()


def test_a_ci_secret_may_hold_the_pem_itself(monkeypatch):
    office = party("Privacy office", AUTHORITY)
    monkeypatch.setenv(KEY_VARIABLE, office.key_pem().decode())
    monkeypatch.setenv(CERT_VARIABLE, office.chain_pem().decode())
    assert load_signer().chain == office.chain


def test_a_mangled_secret_is_not_printed(monkeypatch):
    secret = party("Privacy office").key_pem().decode().splitlines()[1]
    monkeypatch.setenv(KEY_VARIABLE, secret)
    with pytest.raises(InputError, match=f"{KEY_VARIABLE}: The file cannot be read") as error:
        load_signer()
    assert secret not in str(error.value)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"key": ec.generate_private_key(ec.SECP384R1())}, "P-256"),
        ({"days": (-20, -10)}, "expired on"),
        ({"days": (10, 20)}, "not valid before"),
        ({"usages": ["digital_signature"]}, "nonRepudiation"),
    ],
)
def test_an_unfit_signer_is_refused_up_front(use, options, message):
    office = party("Privacy office", AUTHORITY, **options)
    use(office.key_pem(), office.chain_pem())
    with pytest.raises(InputError, match=message):
        load_signer()
    assert home_certificates() == []


def test_wrong_files_are_named(use, monkeypatch):
    office = party("Privacy office", AUTHORITY)
    for key, chain, message in (
        (office.key_pem(), AUTHORITY.chain_pem(), "does not belong"),
        (office.chain_pem(), office.chain_pem(), "not a private key"),
        (office.key_pem(), office.key_pem(), "not an X.509 certificate"),
    ):
        use(key, chain)
        with pytest.raises(InputError, match=message):
            load_signer()
    monkeypatch.delenv(CERT_VARIABLE)
    with pytest.raises(InputError, match=f"{CERT_VARIABLE} is not set"):
        load_signer()
