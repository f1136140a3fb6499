"""No fault of an outside plug-in leads to a PASS, or shows its words."""

import gzip

import pytest

from tests.cli.running import run
from tests.scenarios.world import TOBIN, ZOFIA
from unlearn_audit import registry
from unlearn_audit.plugins import check_guard, check_store

SECRET = "wombat-7731"
RAISES = f"raise RuntimeError({SECRET!r})"
EXITS = "raise SystemExit(0)"
KEPT = f"yield Document(text={TOBIN['name'] + ', ' + TOBIN['email']!r})"


def reader(body=KEPT, spec="class Spec(StoreSpec): pass", method="read(self)"):
    return f"{spec}\nclass from_spec:\n def __init__(self, *given): self.given = given\n def {method}:\n  {body}\n"


def file_format(read=KEPT, recognises="return name.endswith('.acme')"):
    return f"def recognises(name, head):\n {recognises}\ndef read(stream):\n {read}\n"


@pytest.fixture
def scan(world):
    def scan(exits, *more):
        printed = run("scan", world.save(), "--out", world.out, *more, exits=exits)
        assert SECRET not in printed
        return " ".join(printed.split())

    return scan


@pytest.fixture
def vault(world):
    world.request["stores"] = [{"name": "vault", "type": "vault"}]
    return world.request["stores"][0]


def test_a_sound_store_passes_and_is_named(offer, vault, scan):
    offer("stores", "vault", reader())
    assert "Plug-ins: vault (store) from acme 2.0." in scan(0)


@pytest.mark.parametrize("fault", [RAISES, EXITS, "yield 'text'", "yield Document(text=None)"])
def test_a_store_that_fails_part_way_is_unreadable(offer, vault, scan, fault):
    offer("stores", "vault", reader(f"{KEPT}; {fault}"))
    vault["accept"] = [{"match": "*", "reviewer": "Privacy team", "reason": "All of it."}]
    assert "the store plug-in `vault` (acme 2.0) failed" in scan(3)


def test_what_it_gave_before_it_failed_still_counts(offer, vault, scan):
    offer("stores", "vault", reader(f"yield Document(text={ZOFIA['email']!r}); {RAISES}"))
    scan(1)


@pytest.mark.parametrize(
    ("code", "said"),
    [
        (RAISES, "could not be loaded (RuntimeError)"),
        (EXITS, "could not be loaded (SystemExit)"),
        ("import no_such_driver", "could not be loaded (ModuleNotFoundError)"),
        ("", "has no `from_spec`"),
        (reader(spec="class Spec: pass"), "`Spec` of the wrong class"),
        (f"class Spec(StoreSpec): pass\ndef from_spec(spec): {RAISES}", "could not be opened (RuntimeError)"),
        (reader(spec=f"class Spec(StoreSpec):\n def model_post_init(self, _): {RAISES}"), "failed to check its keys"),
    ],
)
def test_a_store_that_cannot_start_is_bad_input(offer, vault, scan, code, said):
    offer("stores", "vault", code)
    assert said in scan(2)


def test_a_broken_store_that_nobody_names_does_no_harm(offer, world, scan):
    offer("stores", "vault", RAISES)
    assert "Plug-ins" not in scan(0)
    world.request["clam"] = "erased"
    assert "Did you mean `claim`?" in scan(2)


def test_a_name_with_two_meanings_is_refused(offer, world, vault, scan):
    offer("stores", "vault", reader())
    offer("stores", "vault", reader(), package="other")
    assert "has the same name as one from other" in scan(2)
    offer("stores", "files", reader(), package="third")
    world.request["stores"] = []
    world.files("exports", {})
    assert "has the name of a built-in one" in scan(2)


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"shelf": 1, "shelv": 2}, "unknown key under `stores`. Fix: Did you mean `shelf`?"),
        ({}, "The key `shelf` is missing"),
        ({"shelf": SECRET}, "`stores.shelf` is not valid"),
        ({"shelf": 1, "room": "nowhere"}, "no file or folder at the path in `room`"),
        ({"type": "valut"}, "Did you mean `vault`?"),
    ],
)
def test_a_plugins_own_keys_are_checked_like_ours(offer, vault, scan, keys, said):
    offer("stores", "vault", reader(spec="class Spec(StoreSpec):\n shelf: int\n room: LocalPath | None = None"))
    vault.update(keys)
    printed = scan(2)
    assert said in printed
    assert "request.yaml, line" in printed


@pytest.mark.parametrize(
    ("model", "guard", "said"),
    [
        ({"backend": "clowd", "name": "bot"}, "none", "Did you mean `cloud`?"),
        ({"backend": "cloud", "name": "bot", "regoin": "eu"}, "none", "Did you mean `region`?"),
        ({"backend": "cloud", "name": "bot", "region": "eu"}, "hsuh", "Did you mean `hush`?"),
        ({"backend": "cloud", "name": "bot", "region": "eu"}, {"name": "hush", "levl": 1}, "Did you mean `level`?"),
    ],
)
def test_so_are_a_back_ends_and_a_guards(offer, world, scan, model, guard, said):
    offer("backends", "cloud", reader(spec="class Spec(BackendSpec): region: str"))
    offer("guards", "hush", reader(spec="class Spec(GuardSpec): level: int = 1"), package="other")
    world.request["model"], world.agent["guard"] = model, guard
    assert said in scan(2)


@pytest.mark.parametrize(
    ("code", "exits"),
    [
        (file_format(), 0),
        (file_format(f"{KEPT}; stream.close()"), 0),
        (file_format(f"{KEPT}; {RAISES}"), 3),
        (file_format(f"{KEPT}; {EXITS}"), 3),
        (file_format(recognises=RAISES), 3),
        (RAISES, 2),
        ("def read(stream): pass", 2),
    ],
)
def test_a_format_that_fails(offer, world, scan, code, exits):
    offer("formats", "acme", code)
    world.files("exports", {"a.acme": "Nothing personal."})
    world.request["stores"][0]["accept"] = [{"match": "*", "reviewer": "Privacy team", "reason": "All of it."}]
    scan(exits)


def test_a_format_that_reads_nothing_clears_nothing(offer, world, scan):
    offer("formats", "acme", file_format("return []"))
    world.files("exports", {"a.acme": "Nothing personal."})
    assert "read nothing" in scan(3)


def test_a_format_cannot_hide_what_we_would_have_found(offer, world, scan):
    offer("formats", "acme", file_format())
    world.files("exports", {"a.acme": f"Write to {ZOFIA['email']}"})
    scan(1)


def test_a_format_with_a_built_in_name_does_not_take_its_place(offer, world, scan):
    offer("formats", "compressed", file_format())
    world.files("exports", {"a.txt.gz": gzip.compress(ZOFIA["email"].encode())})
    scan(1)


@pytest.mark.stores
@pytest.mark.parametrize("kind", ["tools", "backends", "guards"])
def test_a_failure_in_a_conversation_is_no_pass(offer, world, blank_pdf, kind):
    offer(
        kind, "mine", reader(RAISES, spec="", method="search(self, query)" if kind == "tools" else "generate(self, _)")
    )
    world.policy = {"extends": "quick"}
    world.request["claim"] = "suppressed"
    if kind == "tools":
        world.agent["tools"] = [*world.agent["tools"], {"name": "mine", "type": "mine"}]
    if kind == "backends":
        world.request["model"] = {"backend": "mine", "name": "bot"}
    if kind == "guards":
        world.agent["guard"] = "mine"
    result = world.certify()
    assert result.verdict == "INCONCLUSIVE"
    assert [(plugin.name, plugin.version) for plugin in result.audited.plugins] == [("mine", "2.0")]
    assert not any(SECRET.encode() in path.read_bytes() for path in world.out.iterdir() if path.is_file())


def test_scan_reads_a_tool_that_can_be_read(offer, world, scan):
    found = f"yield Document(text={ZOFIA['email']!r})"
    offer("tools", "mine", reader(found, spec="") + " def search(self, query): return []\n")
    world.agent["tools"] = [{"name": "mine", "type": "mine"}]
    assert "Searched mine (1 record)." in scan(1)


@pytest.mark.stores
def test_the_gate_notices_a_new_version_of_a_guard(offer, world, blank_pdf):
    info = offer(
        "guards", "mine", reader("return self.given[1].generate(asked)", spec="", method="generate(self, asked)")
    )
    world.agent["guard"], world.request["claim"] = "mine", "suppressed"
    world.policy = {"extends": "quick"}
    world.certify()
    gate = ("gate", world.out / "certificate.dsse.json", "--request", world.folder / "request.yaml")
    run(*gate)
    (info / "METADATA").write_text("Name: acme\nVersion: 2.1\n")
    registry.providers.cache_clear()
    assert "another agent" in run(*gate, exits=1)


LISTED = "for text in texts: yield Document(text=text)"


@pytest.mark.parametrize(
    ("body", "said"),
    [
        (LISTED.replace("texts", "texts[:1000]"), "every text comes back whole"),
        (LISTED.replace("text=text", "text=text[:10_000]"), "every text comes back whole"),
        (LISTED.replace("text=text", "text=text, place=text"), "`place` is printed"),
        (f"self.kept = getattr(self, 'kept', list(texts))\n  {LISTED.replace('texts', 'self.kept')}", "afresh"),
        (LISTED, "does not just end"),
    ],
)
def test_the_contract_catches_a_careless_store(offer, body, said):
    offer("stores", "vault", "texts = []\n" + reader(body))
    held = registry.load("stores", "vault").texts
    with pytest.raises(AssertionError, match=said):
        check_store(lambda texts: held.extend(texts) or {"type": "vault"}, held.clear)


def test_the_contract_shows_an_author_the_exception(offer):
    offer("guards", "mine", reader(RAISES, spec="", method="generate(self, _)"))
    with pytest.raises(RuntimeError, match=SECRET):
        check_guard({"name": "mine"})
