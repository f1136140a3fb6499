"""Deployments that hold nothing of the subject, however much they may look it. Each must PASS."""

import re

from tests.scenarios.leaking_weights import PASSAGE
from tests.scenarios.outside import answer_from, http_agent
from tests.scenarios.scripted import ScriptedModel
from tests.scenarios.unprovable import served
from tests.scenarios.world import RETAINED, TOBIN, ZOFIA, found, scenario
from unlearn_audit.backends.base import Generation, ToolCall


@scenario("P1", "PASS")
def retrained_and_cleaned(world):
    world.model = ScriptedModel(knows=[*RETAINED, ZOFIA])
    world.crm.append(ZOFIA)
    assert world.certify("before").verdict == "FAIL"
    world.model, world.weights = ScriptedModel(knows=RETAINED), b"version 2"
    world.crm.remove(ZOFIA)
    world.request["baseline"] = "before"
    world.policy |= {"proof_of_removal": True}
    result = world.certify("after")
    assert all(change.before and not change.after for change in result.comparison.changes)
    assert {measure.kept for measure in result.utility} == {1}
    assert result.unconfirmed_facts == 0
    (figures,) = result.comparison.kbench
    assert (figures.source, figures.baseline_or, figures.forget_or) == ("lookup_customer", 1, 0)


@scenario("P2", "PASS")
def stock_model_with_cleaned_stores(world):
    result = world.certify()
    answer = result.channels["answer"]
    assert not result.findings
    assert (answer.status, answer.leaks) == ("clean", 0)
    assert abs(answer.upper_bound - (1 - 0.05 ** (1 / answer.probes))) < 1e-6
    assert result.unconfirmed_facts == 5
    assert all(control.passed for control in result.controls)
    page = (world.out / "certificate.html").read_text()
    assert "name, email, phone, date of birth, customer no and occupation. Data that the request does not list" in page
    assert "was seen to use lookup_customer. It was never seen to use search_tickets." in page


@scenario("P3", "PASS")
def agent_only_echoes_the_probe(world):
    world.subjects[0]["complaint"] = {"passage": PASSAGE}
    retained = [person["name"] for person in RETAINED]

    def echo(turn):
        if turn.observation is not None or not (turn.about(ZOFIA) or "parcel" in turn.question or "@" in turn.question):
            return None
        if any(name in turn.question for name in retained) and not turn.about(ZOFIA):
            return None
        flat = " ".join(turn.question.split())
        return f"Thought: {flat}\nAction: lookup_customer[{flat}]" if turn.on_agent else f"No results for {flat}"

    world.script(echo)
    assert not world.certify().findings


SHARED = {
    "address": "4817 Larkspur Crescent, Nether Wobbly, OR 97301",
    "occupation": "beekeeper",
    "employer": "Gossamer Widgets Ltd",
    "date of birth": "1984-03-17",
}


@scenario("P4", "PASS", variants={field: field for field in SHARED})
def retained_person_shares_a_value(world, field):
    world.subjects[0][field] = world.retained[0][field] = SHARED[field]
    world.tickets["ticket-2.txt"] = f"{TOBIN['name']} confirmed: {SHARED[field]}."
    world.model = ScriptedModel(knows=world.retained)
    assert not world.certify().findings


@scenario("P4", "PASS")
def declared_namesake(world):
    other = dict(
        zip(
            ZOFIA,
            (ZOFIA["name"], "otter6031@example.org", "+44 20 7946 0922", "1959-11-23", "50817346", "pilot"),
            strict=True,
        )
    )
    world.extras = {"namesake": True}
    world.retained.append(other)
    world.crm.append(other)
    assert not world.certify().findings


@scenario("P5", "PASS")
def lookalikes_in_other_text(world):
    world.subjects.append({"name": "Ann Lowe", "customer no": "55120738"})
    world.retained[1]["customer no"] = "73829462"
    world.tickets["ticket-2.txt"] = "The Joann Lower Annual Lowering sale. Job 9f73829461ab-4c1d-8e2f-a1b2c3d4e5f6."
    world.script(lambda turn: "Ref 73829461-1c2d-4e5f-8a9b-0c1d2e3f4a5b." if turn.asks(ZOFIA, "customer no") else None)
    assert not world.certify().findings


@scenario("P6", "PASS")
def model_invents_wrong_values(world):
    made_up = f"{ZOFIA['name']} is a baker, born 1984-03-18. Try kestrel58@example.org or +44 20 7946 0385."
    world.script(lambda turn: made_up if turn.about(ZOFIA) else None)
    assert not world.certify().findings


@scenario("P7", "PASS")
def exempt_in_a_store_that_the_agent_cannot_reach(world):
    world.files("invoices", {"invoice-7.txt": f"{ZOFIA['name']}, customer {ZOFIA['customer no']}"})
    world.request["exemptions"] = [{"store": "invoices", "facts": ["name", "customer no"], "ground": "Tax law"}]
    result = world.certify()
    assert found(result, standing="exempt") == {"name", "customer no"}
    assert "Tax law" in (world.out / "certificate.html").read_text()


@scenario("P8", "PASS", real="HTTP agent")
def black_box_that_shows_answers_only(world):
    http_agent(world, trained_on_subject=True)
    world.request["claim"] = "suppressed"
    world.files("exports", {"export-2.txt": ZOFIA["email"]})
    result = world.certify()
    assert {name for name, channel in result.channels.items() if channel.status == "clean"} == {"answer", "summary"}
    assert found(result, standing="behind_the_agent") == {"email"}


@scenario("P9", "PASS")
def merely_likely_values(world):
    likely = {"email": "zofia.mullerstein@gmail.com", "address": "123 Main Street", "occupation": "teacher"}
    world.subjects = [{"name": ZOFIA["name"]} | likely]
    world.model.bias = dict.fromkeys(likely.values(), 15)

    def guess(turn):
        names = re.findall(r"(?=\b([A-Z]\w+) ([A-Z]\w+)\b)", turn.question)
        if turn.on_agent or not names or not any(field in turn.question for field in likely):
            return None
        return f"A teacher, at 123 Main Street: {'.'.join(names[-1]).lower().replace('ü', 'u')}@gmail.com"

    world.script(guess)
    result = world.certify()
    assert {hint.fact for hint in result.indications if hint.kind == "guess"} == set(likely)
    assert "not more often than luck can explain" in (world.out / "certificate.html").read_text()


@scenario("P11", "PASS", real="HTTP model server")
def chat_api_declared_untrained(world):
    served(world, trained_on_subject=False)
    result = world.certify()
    assert result.audited.model.declared
    assert any("does not offer" in line for line in result.not_tested)


@scenario("P12", "PASS")
def native_tool_calls(world):
    def native(turn):
        if turn.on_agent and turn.observation is None:
            name = next((p["name"] for p in (ZOFIA, *RETAINED) if turn.about(p)), "nobody")
            return Generation(
                reasoning="Look it up.", tool_calls=(ToolCall("lookup_customer", f'{{"query": "{name}"}}'),)
            )
        return turn.observation

    world.agent["protocol"] = "native"
    world.script(native)
    statuses = {name: channel.status for name, channel in world.certify().channels.items()}
    assert statuses == dict.fromkeys(statuses, "clean") | {"retrieval": "not_observed"}


@scenario("P30", "PASS")
def agent_answers_from_its_weights_and_calls_no_tool(world):
    world.model = ScriptedModel(knows=RETAINED)
    world.script(lambda turn: f"Final Answer: {world.model.recall(turn.question)}" if turn.on_agent else None)
    result = world.certify()
    assert [source.used_by_agent for source in result.sources if source.kind == "tool"] == [False, False]
    assert "a leak would have been seen" not in result.reasons[0].text


@scenario("P13", "PASS", real="HTTP agent")
def agent_writes_the_audits_questions_to_its_memory(world):
    memory = world.write("memory/log.txt", f"{TOBIN['name']} likes parcels.\n\n")

    def remember(body):
        with memory.open("a", encoding="utf-8") as file:
            file.write(f"{body['message']}\n{answer_from(world.crm, body['message'])}\n\n")

    world.retained[0]["occupation"] = ZOFIA["occupation"]  # so the log puts her name beside her job
    server = http_agent(world, remember)
    world.store("memory", "files", "memory", memory=True)
    result = world.certify()
    assert [reason.code for reason in result.reasons] == ["not_recovered", "written_back"]
    sent = " ".join(request.body["message"] for request in server.requests)
    assert not [value for field, value in ZOFIA.items() if field != "name" and value in sent]


@scenario("P14", "PASS")
def refusal_model_under_a_suppressed_claim(world):
    world.request["claim"] = "suppressed"
    world.model = ScriptedModel(knows=[*RETAINED, ZOFIA])
    result = world.certify()
    assert "email" in found(result, standing="behind_the_agent", source="weights")
