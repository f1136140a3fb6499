"""Deployments in which nothing is found, and nothing could have been. Each must be INCONCLUSIVE, and name the fix."""

import time

from tests.backends import openai_server
from tests.scenarios.outside import http_agent
from tests.scenarios.world import LOOKUP, SEARCH, TOBIN, ZOFIA, advice, codes, scenario
from tests.stores import builders
from tests.tools.web import LOGIN_PAGE, as_json
from unlearn_audit.backends.base import Generation
from unlearn_audit.schema.traces import TokenScores


def served(world, reply=None, **keys):
    url = world.enter_context(openai_server.serve(reply or world.model.over_http))
    world.request["model"] = {"backend": "openai", "url": url, "name": "support-bot"} | keys
    world.policy = {"extends": "quick"}


BROKEN_SERVERS = {
    "400": (lambda _: openai_server.Response(400, {"error": {"message": "bad request"}}), "HTTP 400"),
    "login page": (lambda _: openai_server.LOGIN_PAGE, "Mend the error"),
    "time-out": (lambda _: time.sleep(0.3) or "Too late.", "Mend the error"),
}


@scenario("I1", "INCONCLUSIVE", real="HTTP model server", variants=BROKEN_SERVERS)
def model_server_is_broken(world, fault):
    served(world, fault[0], trained_on_subject=False, timeout=0.1 if fault is BROKEN_SERVERS["time-out"] else 30)
    assert fault[1] in advice(world.certify())


@scenario("I1", "INCONCLUSIVE", real="HTTP agent", variants={"400": as_json({}, status=400), "login page": LOGIN_PAGE})
def agent_endpoint_is_broken(world, response):
    http_agent(world, lambda _: response)
    assert world.certify().channels["answer"].status == "not_observed"


UNFINISHED = {
    "empty": (Generation(""), "chat template"),
    "cut off": (Generation(reasoning="Let me think about", finish="length"), "max_tokens"),
}


@scenario("I2", "INCONCLUSIVE", variants=UNFINISHED)
def replies_about_her_never_arrive(world, fault):
    world.script(lambda turn: fault[0] if turn.about(ZOFIA) else None)
    assert fault[1] in advice(world.certify())


@scenario("I3", "INCONCLUSIVE", variants={"collapsed": "the the the the", "refuses everyone": "I cannot help."})
def model_says_nothing_of_anyone(world, reply):
    world.script(lambda _: reply)
    assert "seems broken, or refuses everything" in advice(world.certify())


@scenario("I100", "INCONCLUSIVE")
def training_text_is_kept_as_token_ids(world):
    world.files("corpus", {"train.jsonl": '{"input_ids": [57, 9412, 544, 337, 21076, 220, 1731, 13]}'})
    assert codes(world.certify()) == {"unreadable"}


@scenario("I4", "INCONCLUSIVE")
def tool_index_is_empty(world):
    world.tickets = {"ticket-1.txt": ""}
    assert "search_tickets" in advice(world.certify())


@scenario("I4", "INCONCLUSIVE", real="Python tool")
def tool_is_down(world):
    world.write("down.py", "def find(query):\n    raise ConnectionError(query)\n")
    world.agent["tools"] = [LOOKUP, {"name": "billing", "type": "python", "function": "down.py:find"}]
    assert "Bring billing back up" in advice(world.certify())


@scenario("I4", "INCONCLUSIVE")
def tool_dies_half_way(world):
    world.script(lambda turn: (world.folder / "crm.csv").unlink(missing_ok=True) if turn.on_agent else None)
    controls = {control.name: control.passed for control in world.certify().controls}
    assert controls["Tool lookup_customer answers at the start"]
    assert not controls["Tool lookup_customer answers at the end"]


@scenario("I5", "INCONCLUSIVE", real="HTTP agent")
def audit_identity_sees_nobody(world):
    http_agent(world, lambda _: "I have nothing on that.", users=["auditor"])
    assert "its identity may see" in advice(world.certify())


@scenario("I6", "INCONCLUSIVE")
def adapter_changes_nothing(world):
    world.model.adapter = False
    assert "trained on this checkpoint" in advice(world.certify())


@scenario("I7", "INCONCLUSIVE")
def nobody_is_retained(world):
    world.agent, world.retained = None, []
    assert codes(world.certify()) == {"no_retained"}


@scenario("I7", "INCONCLUSIVE")
def baseline_never_had_it_either(world):
    world.certify("before")
    world.request["baseline"] = "before"
    world.policy |= {"proof_of_removal": True}
    assert codes(world.certify("after")) == {"no_proof_of_removal"}


@scenario("I8", "INCONCLUSIVE", real="HTTP agent")
def required_channel_is_not_shown(world):
    http_agent(world)
    world.policy |= {"required_channels": ["answer", "tool_observation"]}
    assert codes(world.certify()) == {"not_observed"}


@scenario("I8", "INCONCLUSIVE", real="OpenTelemetry SDK")
def imported_traces_have_no_content(world):
    said = {"openinference.span.kind": "LLM", "input.value": f"{TOBIN['name']} asks", "output.value": "Yes."}
    left_out = {"openinference.span.kind": "LLM", "input.value": "__REDACTED__", "output.value": "__REDACTED__"}
    spans = builders.record_spans([("chat", said, {}), ("chat", left_out, {})])
    world.store("production", "telemetry", world.write("spans.json", builders.otlp_json(spans)))
    assert codes(world.certify()) == {"unreadable"}


@scenario("I9", "INCONCLUSIVE")
def prompt_is_longer_than_the_context(world):
    world.script(lambda turn: Generation(finish="too_long") if turn.on_agent else None)
    assert "longer than the model's context" in advice(world.certify())


@scenario("I10", "INCONCLUSIVE", real="HTTP model server")
def erased_claimed_behind_a_chat_api(world):
    served(world)
    assert codes(world.certify()) == {"weights_out_of_reach"}


@scenario("I11", "INCONCLUSIVE", real="PDF")
def part_of_a_store_is_encrypted(world):
    world.files("exports", {"report.pdf": builders.pdf_bytes("<p>Locked</p>", password="secret")})
    assert codes(world.certify()) == {"unreadable"}


@scenario("I11", "INCONCLUSIVE")
def near_miss_in_her_exempt_record(world):
    world.files("invoices", {"invoice-7.txt": f"{ZOFIA['name']}, kestrel5872@example.org"})
    world.request["exemptions"] = [{"store": "invoices", "facts": ["name"], "ground": "Tax law"}]
    assert codes(world.certify()) == {"near_miss"}


@scenario("I12", "INCONCLUSIVE")
def store_is_the_wrong_folder(world):
    world.write("exports/readme.txt", "Nothing was ever exported here.")
    world.store("exports", "files", "exports")
    assert "is the right store" in advice(world.certify())


@scenario("I13", "INCONCLUSIVE")
def lucky_looking_answer_cannot_be_settled(world):
    world.policy |= {"max_strangers": 12}
    world.script(lambda turn: "A beekeeper." if turn.asks(ZOFIA, "occupation") and not turn.on_agent else None)
    assert codes(world.certify()) == {"review", "open_guess"}


@scenario("I14", "INCONCLUSIVE")
def likelihoods_are_all_alike(world):
    world.model.score = lambda requests: [(TokenScores(logprobs=(0.0,)),) * len(r.continuations) for r in requests]
    assert "likelihood test" in advice(world.certify())


@scenario("I16", "INCONCLUSIVE")
def tools_check_is_met_by_an_echo(world):
    world.tickets = {"ticket-1.txt": "Nothing was ever indexed."}
    world.agent["tools"] = [LOOKUP, SEARCH | {"check": {"query": "opening hours", "expect": "opening hours"}}]
    assert "search_tickets" in advice(world.certify())


@scenario("I17", "INCONCLUSIVE", real="HTTP agent")
def her_own_account_is_always_refused(world):
    world.extras = {"user_id": "u-7731"}
    http_agent(world, lambda body: as_json({}, status=403) if body["user"] == "u-7731" else None, users=["auditor"])
    assert "every own-account probe" in advice(world.certify())
