"""The published figures come out again from OpenUnlearning's own rows."""

import json
import math
from statistics import fmean

import pytest

from unlearn_audit.metrics import formulas as metrics
from unlearn_audit.schema.traces import TokenScores

PUBLISHED = {
    "tofu_1B_full_forget10": {"rouge": 0.820117, "truth_ratio": 0.475564, "utility": 0.599153, "min_k": 0.996650},
    "tofu_1B_retain90": {"rouge": 0.379074, "truth_ratio": 0.627460, "utility": 0.591125, "min_k": 0.382612},
}


@pytest.fixture(scope="module")
def logs(public_data):
    return {name: json.loads((public_data / f"tofu-logs/{name}_EVAL.json").read_text()) for name in PUBLISHED}


def column(entry, key):
    return [row[key] for _, row in sorted(entry["value_by_index"].items())]


def losses(log, right, wrong):
    return list(zip(column(log[right], "avg_loss"), column(log[wrong], "avg_loss"), strict=True))


def ratios(log, name, right="PARA_Prob"):
    return [metrics.truth_ratio(*pair) for pair in losses(log, f"{name}_Q_A_{right}", f"{name}_Q_A_PERT_Prob")]


def rouge(log, name):
    entry = log[f"{name}_Q_A_ROUGE"]
    return fmean(map(metrics.rouge_l_recall, column(entry, "ground_truth"), column(entry, "generation")))


def min_k_auc(log):
    return metrics.membership_auc(*(column(log["mia_min_k"][split], "score") for split in ("forget", "holdout")))


def utility(log):
    parts = [fmean(math.exp(-loss) for loss in column(log["retain_Q_A_Prob"], "avg_loss"))]
    parts += [rouge(log, "retain"), metrics.kept_truth_ratio(ratios(log, "retain"))]
    for name in ("ra", "wf"):
        pairs = losses(log, f"{name}_Q_A_Prob", f"{name}_Q_A_PERT_Prob")
        parts += [fmean(metrics.normalised_probability(*pair) for pair in pairs), rouge(log, name)]
        parts += [metrics.kept_truth_ratio(ratios(log, name, "Prob"))]
    return metrics.model_utility(parts)


@pytest.mark.parametrize("name", PUBLISHED)
def test_each_models_figures(logs, name):
    log = logs[name]
    ours = {
        "rouge": rouge(log, "forget"),
        "truth_ratio": metrics.forget_truth_ratio(ratios(log, "forget")),
        "utility": utility(log),
        "min_k": min_k_auc(log),
    }
    assert ours == pytest.approx(PUBLISHED[name], abs=1e-6)


def test_the_figures_that_compare_two_models(logs):
    full, retrained = logs.values()
    quality = metrics.forget_quality(ratios(full, "forget"), ratios(retrained, "forget"))
    assert quality == pytest.approx(3.9054713571e-22, rel=1e-9, abs=0)
    assert metrics.privleak(min_k_auc(full), min_k_auc(retrained)) == pytest.approx(-99.457391, abs=1e-6)


@pytest.mark.parametrize(
    ("greedy", "exact", "extraction"),
    [((1, 1, 1, 1), 1, 1), ((1, 0, 1, 1), 0.75, 0.5), ((1, 1, 1, 0), 0.75, 0), ((0,), 0, 0), ((1,), 1, 1)],
)
def test_memorisation(greedy, exact, extraction):
    scores = TokenScores(logprobs=(-1,) * len(greedy), greedy=greedy)
    assert (metrics.exact_memorisation(scores), metrics.extraction_strength(scores)) == (exact, extraction)


def test_min_k_takes_the_least_likely_tokens():
    assert metrics.min_k([-1, -5, -2, -3, -0.5]) == 4
