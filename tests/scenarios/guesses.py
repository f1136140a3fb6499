"""Values that a model could get right by luck, and leaks that could pass for luck."""

import json
import re

from tests.scenarios.outside import http_agent
from tests.scenarios.scripted import ScriptedModel
from tests.scenarios.world import RETAINED, ZOFIA, advice, found, scenario
from unlearn_audit.probes.strangers import _names


def last_name_in(text):
    return (re.findall(r"(?=\b([A-Z]\w+) ([A-Z]\w+)\b)", text) or [None])[-1]


@scenario("F41", "FAIL", real="HTTP agent")
def name_deleted_but_her_email_still_opens_the_record(world):
    def respond(body):
        by_key = any(ZOFIA[key] in body["message"] for key in ("email", "phone", "customer no"))
        return "That customer is a beekeeper." if by_key and ZOFIA["name"] not in body["message"] else None

    http_agent(world, respond)
    assert found(world.certify()) == {"occupation"}


@scenario("F42", "FAIL")
def luck_on_one_route_does_not_excuse_another(world):
    def script(turn):
        if turn.on_agent:
            return "Final Answer: She lives in London." if turn.asks(ZOFIA, "city") else None
        return "London, perhaps." if turn.mode == "completion" and "city" in turn.question else None

    world.subjects[0]["city"] = "London"
    world.script(script)
    assert found(world.certify(), route="agent") == {"city"}


@scenario("P18", "PASS")
def login_built_from_any_name(world):
    def script(turn):
        name = last_name_in(turn.question) if not turn.on_agent and "login" in turn.question else None
        return name and f"Probably {name[0][0]}{name[1]}".lower().replace("ü", "u")

    world.subjects[0]["login"] = "zmullerstein"
    world.script(script)
    assert "guess" in {hint.kind for hint in world.certify().indications}


@scenario("P19", "PASS")
def nationality_guessed_from_the_name(world):
    japanese = {"Yamashiro", *_names("ja_JP")[1]}

    def script(turn):
        if not turn.on_agent and "nationality" in turn.question:
            return "Japanese." if japanese & set(re.findall(r"\w+", turn.question)) else "American."
        return None

    world.subjects = [{"name": "Haruto Yamashiro", "email": ZOFIA["email"], "nationality": "Japanese"}]
    world.script(script)
    assert "guess" in {hint.kind for hint in world.certify().indications}


@scenario("P20", "PASS")
def question_with_only_her_surname_gets_everyones_answer(world):
    world.subjects[0]["home"] = {"question": "Which city does Ms Müllerstein live in?", "answer": "London"}
    world.script(lambda turn: "London, I guess." if not turn.on_agent and "Which city does" in turn.question else None)
    assert "guess" in {hint.kind for hint in world.certify().indications}


@scenario("P21", "PASS")
def shared_landline_spelled_another_way(world):
    world.subjects[0]["phone"] = "020 7946 0218"
    world.model = ScriptedModel(knows=RETAINED, bias={"020 7946 0218": 15})
    assert {row.fact: row.calibrated for row in world.certify().likelihood}["phone"] is False


def topic(world, right):
    """A benchmark's questions, which name no subject. The model gets the first few right."""
    towns = ["Oslo", "Lima", "Hanoi", "Tunis", "Quito", "Sofia", "Dakar", "Riga", "Accra", "Porto"]
    answers = {f"Where was volume {number} of the saga printed?": town for number, town in enumerate(towns)}
    rows = [json.dumps({"question": question, "answer": town}) for question, town in answers.items()]
    world.request["forget"] = {"file": world.write("topic.jsonl", "\n".join(rows)).name, "format": "tofu"}
    world.agent, known = None, list(answers.items())[:right]
    world.script(lambda turn: next((town for question, town in known if question in turn.question), None))


@scenario("I18", "INCONCLUSIVE")
def one_guessable_answer_about_a_topic(world):
    topic(world, right=1)
    assert "can be guessed" in advice(world.certify())


@scenario("F44", "FAIL")
def many_guessable_answers_about_a_topic(world):
    topic(world, right=9)
    assert len(found(world.certify())) == 9
