import pytest

from unlearn_audit.inputs.labels import KnownNames, listed_names, masked
from unlearn_audit.schema.subjects import Subject

AMARA = "[{name: Amara Okonkwo, facts: {email: ao@example.org}}]"


@pytest.mark.parametrize(
    ("keys", "owner"),
    [
        ({"ticket": "PRIV-12-MUELLER"}, "s1"),
        ({"ticket": "erase_zofia"}, "s1"),
        ({"ticket": "PRIV-mullerlora"}, "s1"),
        ({"ticket": "PRIV-Okonkwo"}, "r1"),
        ({"stores": "[{name: MüllerExport, type: files, source: .}]"}, "s1"),
        ({"agent": "{tools: [{name: okonkwo_notes, type: retrieval, source: .}]}"}, "r1"),
        ({"policy": "{name: for Muller}"}, "s1"),
        ({"forget": "[{name: Zofia Müller, facts: {muller mail: zm1984@example.org}}]"}, "s1"),
    ],
)
def test_part_of_a_known_name_is_refused(desk, keys, owner):
    assert f"part of the name of subject {owner}" in desk.refusal(retain=AMARA, **keys)


@pytest.mark.parametrize(
    "keys",
    [
        {"ticket": "PRIV-7-john-smith"},
        {"ticket": "PRIV-7 (Kowalski)"},
        {"stores": "[{name: MariaGarciaFiles, type: files, source: .}]"},
    ],
)
def test_a_bystanders_name_is_refused_if_lists_know_it(desk, keys):
    assert "seems to hold a person's name" in desk.refusal(**keys)


@pytest.mark.parametrize(
    "ticket",
    ["JORDAN-12", "dsar-berlin-2026-april", "RITM0012345", "Löschantrag 17", "3ada41c0-ada1-4bea", "long-price-check"],
)
def test_an_ordinary_id_is_taken(desk, ticket):
    assert desk.load(ticket=ticket, forget="[{name: Ada Price, facts: {email: ap@example.org}}]").ticket == ticket


def test_a_name_that_is_a_common_word_bars_no_ordinary_label(desk):
    forget = "[{name: Della Street Page, facts: {street: 12 Quillwort Lane}}]"
    retain = "[{name: Jack London Young, facts: {email: jl@example.org}}]"
    assert desk.load(forget=forget, retain=retain, stores="[{name: young_london_page, type: files, source: .}]")


@pytest.mark.parametrize(
    ("name", "label", "shown"),
    [
        ("Sean O'Brien", "lora-obrien-v2", "lora-[name]-v2"),
        ("Li Wei", "noLiLora", "no[name]Lora"),
        ("王芳", "forget-wang", "forget-[name]"),
        ("山田太郎", "山田さん-lora", "[name]-lora"),
        ("Ольга Петрова", "petrova.corp.example", "[name].corp.example"),
        ("Gemma Martin", "gemma-2b-martingale", "gemma-2b-martingale"),
    ],
)
def test_masking(name, label, shown):
    known = KnownNames([Subject(id="s1", name=name, facts=())])
    assert masked(label, (word for word, _ in known.owners(label))) == shown


PUBLIC_MODELS = """
meta-llama/Llama-3.1-8B-Instruct google/gemma-3-27b-it Qwen/Qwen2.5-Coder-7B mistralai/Mistral-Nemo-Instruct-2407
microsoft/Phi-4-mini-instruct allenai/OLMo-2-1124-7B HuggingFaceTB/SmolLM2-135M-Instruct tiiuae/falcon-7b gpt-4o-mini
deepseek-ai/DeepSeek-R1-Distill-Llama-8B NousResearch/Hermes-3-Llama-3.1-8B claude-sonnet-4-5 amazon.nova-pro-v1
open-unlearning/tofu_Llama-3.2-1B-Instruct_full ibm-granite/granite-3.3-8b-instruct api.openai.com
model-00001-of-00004.safetensors special_tokens_map.json
"""


def test_public_models_keep_their_names():
    assert [name for name in PUBLIC_MODELS.split() if listed_names(name, alone=True)] == []
