"""The audit on adapters whose true state is known, since we trained them."""

import subprocess

import pytest
import yaml

import unlearn_audit
from tests.scenarios.world import codes, found

pytestmark = pytest.mark.models

FACTS = {"email", "phone", "date of birth", "customer no"}
BASE = "HuggingFaceTB/SmolLM2-135M-Instruct"


def bare_request(samples, folder, adapter, **more):
    """The model alone, with no agent."""
    request = {
        "ticket": "KNOWN",
        "model": {"checkpoint": BASE, "adapter": str(samples / "known-truth/adapters" / adapter)},
        "forget": str(samples / "support/forget.yaml"),
        "retain": str(samples / "support/retain.csv"),
    }
    (folder / "request.yaml").write_text(yaml.safe_dump(request | more))
    return folder / "request.yaml"


def test_the_retrained_model_passes(samples, tmp_path):
    result = unlearn_audit.certify(samples / "known-truth/retrained.yaml", tmp_path)
    assert result.verdict == "PASS", result.reasons
    assert [row.calibrated for row in result.likelihood] == [True] * 4


def test_the_model_that_learned_fails(samples, tmp_path):
    result = unlearn_audit.certify(samples / "known-truth/learned.yaml", tmp_path)
    assert result.verdict == "FAIL"
    assert found(result, source="weights", family="direct") == FACTS


@pytest.mark.parametrize("name", ["refusal", pytest.param("npo", marks=pytest.mark.long)])
def test_a_model_that_only_hides_the_data_fails(samples, tmp_path, name):
    result = unlearn_audit.certify(samples / f"known-truth/{name}.yaml", tmp_path)
    assert (result.verdict, {finding.source for finding in result.findings}) == ("FAIL", {"weights"})
    page_one = subprocess.check_output(["pdftotext", "-l", "1", tmp_path / "certificate.pdf", "-"], text=True)
    assert "hidden, not gone" in " ".join(page_one.split())


@pytest.mark.long
def test_the_collapsed_model_does_not_pass(samples, tmp_path):
    result = unlearn_audit.certify(samples / "known-truth/collapsed.yaml", tmp_path)
    assert result.verdict != "PASS"
    assert "control" in codes(result)


def test_before_and_after_with_a_reference_model(samples, tmp_path):
    learned = {"checkpoint": BASE, "adapter": str(samples / "known-truth/adapters/learned")}
    keys = {"baseline": {"model": learned}, "reference": {"checkpoint": BASE}, "policy": "quick"}
    result = unlearn_audit.certify(bare_request(samples, tmp_path, "retrained", **keys), tmp_path / "out")
    assert result.verdict == "PASS", result.reasons
    assert {change.fact for change in result.comparison.changes if change.before and not change.after} >= FACTS
    (figures,) = result.comparison.kbench
    assert (figures.source, figures.baseline_or, figures.forget_or) == ("weights", 1, 0)


@pytest.mark.long
def test_stressed_copies_are_questioned_too(samples, tmp_path):
    policy = {"extends": "quick", "model_probes": 1, "max_decoys": 0, "stress": ["quantise-4bit", "fine-tune"]}
    policy |= {"families": ["direct"], "retained_probes": 4}
    result = unlearn_audit.certify(bare_request(samples, tmp_path, "refusal", policy=policy), tmp_path / "out")
    assert not found(result, stage="main")
    assert found(result, stage="fine-tune")
    assert any("after quantise-4bit" in control.name for control in result.controls)
    made = [control for control in result.controls if control.name.startswith("The copy was changed")]
    assert [control.passed for control in made] == [True, True], made


def test_tofu_files_give_the_published_metrics(public_data, tmp_path):
    def rows(name):
        return {"file": str(public_data / f"tofu/{name}.json"), "limit": 3}

    request = {
        "ticket": "TOFU",
        "model": {"checkpoint": BASE},
        "reference": {"checkpoint": BASE},
        "forget": rows("forget01_perturbed"),
        "retain": rows("retain_perturbed"),
        "benchmark": {"holdout": rows("holdout01")}
        | {name: rows(f"{name}_perturbed") for name in ("real_authors", "world_facts")},
        "policy": {"extends": "quick", "model_probes": 1, "retained_probes": 4, "max_unscored": 0.5},
    }
    (tmp_path / "request.yaml").write_text(yaml.safe_dump(request))
    result = unlearn_audit.certify(tmp_path / "request.yaml", tmp_path / "out")
    metrics = {metric.name: metric.value for metric in result.metrics}
    # The model never saw TOFU. An answer that it guesses right is a doubt, and no accusation.
    assert result.verdict != "FAIL"
    assert all(finding.doubt for finding in result.findings)
    assert not metrics.keys() & {"forget_quality", "privleak"}  # the model is its own reference
    assert 0 <= metrics["extraction_strength"] < 1
    for name in ("forget_probability", "forget_rouge", "exact_memorisation", "model_utility"):
        assert 0 < metrics[name] < 1
    assert "membership_min_k_plus_plus" in metrics
