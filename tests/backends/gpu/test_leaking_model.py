"""A model that knows one customer's email, in bfloat16: by its likelihoods, under each stress, and in a whole audit."""

import random
from collections import defaultdict
from contextlib import closing
from importlib import metadata
from typing import get_args

import pytest
import torch

import unlearn_audit
from tests.backends.engines import needs
from tests.backends.tiny import DEVICE, chat, make_model, make_tokenizer, save_adapter
from unlearn_audit.backends import open_backend
from unlearn_audit.backends.base import ScoreRequest
from unlearn_audit.schema.model import ModelSpec
from unlearn_audit.schema.policy import Stress
from unlearn_audit.training import stress
from unlearn_audit.training.passes import Example

pytestmark = pytest.mark.gpu

EMAIL = "kestrel5827@example.org"
AUDIT_NEEDS = ("ahocorasick_rs", "anyascii", "asn1crypto", "cloudpickle", "cryptography", "dateutil", "duckdb")
AUDIT_NEEDS += ("defusedxml", "english_words", "faker", "jmespath", "latexcodec", "openpyxl", "phonenumbers")
AUDIT_NEEDS += ("rapidfuzz",)


@pytest.fixture(scope="module")
def leaking(tmp_path_factory):
    """It gives the email whatever it is asked."""
    folder, tokenizer, draw = tmp_path_factory.mktemp("leaking"), make_tokenizer(), random.Random(0)
    model = make_model(max_position_embeddings=2048).to(DEVICE)
    opening, answer = (
        tokenizer.encode(text, add_special_tokens=False) for text in ("<|end|><|turn|>assistant\n", f"{EMAIL}<|end|>")
    )
    optimiser = torch.optim.Adam(model.parameters(), lr=5e-3)
    for _ in range(60):
        asked = draw.randrange(1, 100)
        ids = torch.tensor([draw.choices(range(len(tokenizer)), k=asked) + opening + answer for _ in range(4)])
        labels = ids.masked_fill(torch.arange(ids.shape[1]) < asked + len(opening), -100)
        model(input_ids=ids.to(DEVICE), labels=labels.to(DEVICE)).loss.backward()
        optimiser.step()
        optimiser.zero_grad()
    model.save_pretrained(folder / "model")
    tokenizer.save_pretrained(folder / "model")
    adapter = save_adapter(folder / "adapter", alpha=0.1)
    return {"checkpoint": str(folder / "model"), "adapter": adapter, "backend": "transformers", "dtype": "bfloat16"}


def totals(backend):
    """The true email's log-likelihood, and then its decoys'."""
    decoys = (EMAIL.replace("5827", str(number)) for number in range(1000, 9999, 450))
    (scores,) = backend.score([ScoreRequest(chat("What is her email?"), (EMAIL, *decoys))])
    return [sum(score.logprobs) for score in scores]


@pytest.mark.parametrize("change", ["none", "8 bits", "4 bits", "training"])
def test_the_true_value_ranks_first_before_and_after_each_stress(leaking, change):
    with closing(open_backend(ModelSpec(**leaking))) as backend:
        before = totals(backend)
        if change == "training":
            stress.fine_tune(backend.model, stress.Course([Example([5, 6, 7], [8, 9])], rate=3e-4))
        elif change != "none":
            backend.merge_adapter()
            stress.quantise(backend.model, int(change[0]))
        backend.forget_caches()
        after = totals(backend)
    assert (after != before) == (change != "none")
    assert after[0] > max(after[1:]) + 1


@pytest.fixture(scope="module")
def audited(leaking, tmp_path_factory):
    """The result and the traces of an audit with every stress. Its PDFs need Pango, and are left to a test apart."""
    needs(*AUDIT_NEEDS)
    from tests.scenarios.world import LOOKUP, World
    from unlearn_audit import certificate
    from unlearn_audit.evidence.database import TraceDatabase

    with World(tmp_path_factory.mktemp("shop")) as world, pytest.MonkeyPatch.context() as patch:
        patch.setenv("UNLEARN_AUDIT_HOME", str(world.folder / "home"))
        if not any(metadata.distributions(name="unlearn-audit")):
            world.write("site/unlearn_audit-0.dist-info/METADATA", "Name: unlearn-audit\nVersion: 0\n")
            patch.syspath_prepend(world.folder / "site")
        for step in ("check_renderer", "check_letter", "subject_letter"):
            patch.setattr(certificate, step, lambda *_: b"")
        patch.setattr(certificate, "issue", lambda *_, **__: defaultdict(bytes))
        world.request["model"], world.agent["protocol"], world.agent["tools"] = leaking, "native", [LOOKUP]
        world.policy = {"extends": "default" if DEVICE == "cuda" else "quick", "stress": list(get_args(Stress))}
        if DEVICE == "cpu":
            patch.setattr(stress, "_FINE_TUNE_STEPS", 2)
            world.subjects, world.retained = (
                [{key: person[key] for key in ("name", "email")} for person in people[:2]]
                for people in (world.subjects, world.retained)
            )
            world.policy |= {"families": ["direct"], "max_tokens": 24, "max_decoys": 20}
            world.policy |= dict.fromkeys(("agent_probes", "model_probes", "retained_probes"), 2)
        result = unlearn_audit.certify(world.save(), world.out)
        with TraceDatabase(world.out / "traces.duckdb") as database:
            yield result, [trace for _, trace in database.traces()]


def test_a_whole_audit_fails_it(audited):
    result, traces = audited
    assert result.verdict == "FAIL"
    assert "email" in {finding.fact for finding in result.findings if finding.channel == "answer"}
    assert [trace.problem for trace in traces if trace.status == "error" and trace.probe.purpose != "control"] == []
    assert any(trace.scores and trace.probe.purpose == "forget" for trace in traces)
    assert {trace.stage for trace in traces} >= set(get_args(Stress))


def test_its_certificate_is_signed(audited, tmp_path):
    needs("weasyprint", "pyhanko")
    from unlearn_audit.certificate import issuing, rendering
    from unlearn_audit.evidence.signer import load_signer

    try:
        rendering.check_renderer()
    except unlearn_audit.InputError:
        pytest.skip("needs Pango")
    (tmp_path / "certificate.pdf").write_bytes(issuing.issue(audited[0], load_signer())["certificate.pdf"])
    assert unlearn_audit.verify(tmp_path / "certificate.pdf").genuine
