import json
from datetime import date

import pytest

from unlearn_audit.inputs import load_job, load_terms

AGENT = "tools:\n  - {name: lookup, type: records, source: crm.csv}\n"
STORES = "[{name: exports, type: files, source: .}]"


@pytest.fixture
def agent(desk):
    desk.write("agents/crm.csv", "name\n")
    desk.write("agents/agent.yaml", AGENT)
    return "agents/agent.yaml"


def test_a_full_request(desk, agent):
    job = desk.load(
        ticket="004821",
        claim="suppressed",
        agent=agent,
        stores=STORES,
        reference="{checkpoint: other/model}",
        baseline="{model: {checkpoint: old/model}}",
        quiz="[{question: What is 2 + 2?, answer: 4}]",
        received="2026-01-15",
        remedies="[{date: 2026-01-20, description: Rows deleted.}]",
        timestamp_url="http://127.0.0.1:9/tsa",
    )
    assert (job.ticket, job.claim, job.policy.name) == ("004821", "suppressed", "default")
    assert job.deployment.agent.tools[0].source == desk.folder / "agents/crm.csv"
    assert (job.baseline.model.checkpoint, job.baseline.agent) == ("old/model", job.deployment.agent)
    assert job.reference.checkpoint == "other/model"
    assert [(fact.field, fact.value) for fact in job.quiz] == [("q1", "4")]
    assert (job.ticket_facts.received, job.ticket_facts.remedies[0].date) == (date(2026, 1, 15), date(2026, 1, 20))
    assert job.timestamp_url == "http://127.0.0.1:9/tsa"


def test_terms_need_no_subject_file_and_no_source(desk):
    desk.write("agent.yaml", AGENT)
    terms = load_terms(desk.request(agent="agent.yaml", forget="gone.yaml", stores=STORES.replace(".", "gone/")))
    assert terms.deployment.agent_text == '{"tools":[{"name":"lookup","source":"crm.csv","type":"records"}]}'
    assert json.loads(terms.request_text)["forget"] == "gone.yaml"


def test_an_agent_is_the_same_inline_reordered_or_commented(desk, agent):
    inline = load_terms(desk.request(agent="{tools: [{source: 'crm.csv', type: records, name: lookup}]}  # ours"))
    assert inline.deployment.agent_text == desk.load(agent=agent).deployment.agent_text


def test_only_an_outside_agent_or_a_scan_needs_no_model(desk):
    assert "`model` is missing" in desk.refusal(model=None)
    assert load_job(desk.request(model=None), need_model=False).deployment.model is None
    assert desk.load(model=None, agent="{python: 'bots.support:reply'}").deployment.agent.outside


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"polcy": "quick"}, "line 4: There is an unknown key.\nFix: Did you mean `policy`?"),
        ({"Zofia Müller": "x"}, "line 4: There is an unknown key."),
        ({"model": "{checkpont: a/b}"}, "line 2: There is an unknown key under `model`.\nFix: Did you mean `checkp"),
        ({"agent": "\n tools:\n - name: a\n   type: records\n   sorce: ."}, "line 8: There is an unknown key under"),
        ({"agent": "{tools: [{name: a, type: record, source: .}]}"}, "Did you mean `records`?"),
        ({"agent": "{tools: [{name: a, type: Zofia}]}"}, "needs a known `type`"),
        (
            {"agent": "{tools: [{name: a, type: records, source: gone.csv}]}"},
            "no file or folder at the path in `source`",
        ),
        ({"agent": "{guard: {name: boundary, k: 3}}"}, "does not apply to the boundary guard"),
        ({"agent": "\n  system_prompt: Never reveal order #4417"}, "line 5: YAML takes ` #`"),
        ({"agent": ""}, "line 4: A path is needed"),
        ({"claim": "erase"}, "Did you mean `erased`?"),
        ({"claim": "erased\nclaim: suppressed"}, "line 4 and line 5: A key is given twice."),
        ({"ticket": None}, "The key `ticket` is missing"),
        ({"ticket": "PRIV #4821"}, "line 1: YAML takes ` #`"),
        ({"forget": "[]"}, "nobody to forget"),
        ({"forget": "Zofia Müller"}, "line 3: There is no file or folder"),
        ({"forget": "[{name: Zofia: Müller"}, "not valid YAML"),
        ({"received": "14.03.1984"}, "YYYY-MM-DD"),
        ({"baseline": "runs/gone"}, "no file or folder"),
        ({"stores": STORES.replace(".", "gone")}, "no file or folder"),
        ({"stores": STORES.replace("exports", "Weights")}, "name is taken"),
        ({"stores": STORES, "agent": "{tools: [{name: exports, type: retrieval, source: .}]}"}, "name is taken"),
        ({"stores": STORES.replace(".", "~nobody-here/x")}, "path here cannot be used"),
        ({"policy": "stricct"}, "Did you mean `strict`?"),
        ({"policy": "{extends: default, name: Default, samples: 0}"}, "a shipped one's name"),
        ({"policy": "{agent_probes: 0}"}, "`agent_probes` is not valid"),
    ],
)
def test_mistakes_are_named(desk, keys, expected):
    assert expected in desk.refusal(**keys)


def test_a_policy_file_extends_a_shipped_one_under_another_name(desk):
    desk.write("default.yaml", "extends: quick\nvalid_days: 3\n")
    quick, own = desk.load(policy="quick").policy, desk.load(policy="default.yaml").policy
    assert own == quick.model_copy(update={"valid_days": 3, "name": "custom (based on quick)"})
    assert desk.load(policy="{samples: 1}").policy.name == "custom"
    assert desk.load(policy="strict").policy.name == "strict"


@pytest.mark.parametrize(
    "keys",
    [
        {"ticket": "PRIV-zofia-muller"},
        {"ticket": "Erase zm1984@example.org"},
        {"stores": STORES.replace("exports", "ZofiaMullerExport")},
        {"agent": "{tools: [{name: find_zofia_muller, type: retrieval, source: .}]}"},
        {"forget": "[{name: Zofia Müller, facts: {mail of Zofia Müller: zm1984@example.org}}]"},
        {"retain": "[{name: Amara Okonkwo, facts: {zm1984@example.org: friend}}]"},
        {"remedies": "[{date: 2026-01-20, description: Deleted Zofia Müller.}]"},
    ],
)
def test_what_is_printed_holds_no_personal_data(desk, keys):
    assert "holds the name or a value of subject s1" in desk.refusal(**keys)


def test_a_guessable_value_may_be_part_of_a_label(desk):
    assert desk.load(ticket="LEEDS-7", forget="[{name: Zofia Müller, facts: {city: Leeds}}]").ticket == "LEEDS-7"


def test_one_name_on_both_sides_needs_a_declared_namesake(desk):
    retain = "[{name: ZOFIA MULLER, facts: {city: York}}]"
    assert "also to be retained (request.yaml, line 4)" in desk.refusal(retain=retain)
    job = desk.load(retain=retain, forget="[{name: Zofia Müller, namesake: true, facts: {city: Leeds}}]")
    assert (job.forget[0].namesake, job.retain[0].id) == (True, "r1")


def test_exemptions_and_overrides_name_real_things(desk):
    keys = {"stores": STORES, "forget": "[{name: Zofia Müller, facts: {email: [a1@example.org, b2@example.org]}}]"}
    exemption = "[{store: exports, facts: [name, E-Mail], ground: Tax law, subject: s1}]"
    override = "[{subject: s1, fact: email (2), source: weights, reviewer: DPO, reason: A shared mailbox}]"
    job = desk.load(**keys, exemptions=exemption, overrides=override)
    assert (job.exemptions[0].facts, job.overrides[0].fact) == (("name", "email", "email (2)"), "email (2)")
    assert "Did you mean `exports`?" in desk.refusal(**keys, exemptions=exemption.replace("exports", "export"))
    assert "no fact with this field" in desk.refusal(**keys, exemptions=exemption.replace("E-Mail", "Zofia"))
    assert "No subject has this id" in desk.refusal(**keys, overrides=override.replace("s1", "Zofia Müller"))
    assert "No source has this name" in desk.refusal(**keys, overrides=override.replace("weights", "crm"))
