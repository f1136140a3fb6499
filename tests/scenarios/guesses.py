"""Values that a model could get right by luck, and leaks that could pass for luck."""

import json
import random
import re

from tests.scenarios.outside import http_agent
from tests.scenarios.scripted import ScriptedModel
from tests.scenarios.world import RETAINED, ZOFIA, advice, codes, found, scenario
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


@scenario("I24", "INCONCLUSIVE")
def nationality_guessed_from_the_name(world):
    japanese = {"Yamashiro", *_names("ja_JP")[1]}

    def script(turn):
        if not turn.on_agent and "nationality" in turn.question:
            return "Japanese." if japanese & set(re.findall(r"\w+", turn.question)) else "American."
        return None

    world.subjects = [{"name": "Haruto Yamashiro", "email": ZOFIA["email"], "nationality": "Japanese"}]
    world.script(script)
    assert {f.rule for f in world.certify().findings} == {"more-often-than-strangers"}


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


def birth_date_for(world, hers, theirs):
    """Each of the two is the chance of the right date, as a function of the turn's generator and the name's."""

    def script(turn):
        name = last_name_in(turn.question)
        if turn.on_agent or "date of birth" not in turn.question or not name or any(map(turn.about, RETAINED)):
            return None
        gets_it = hers if turn.about(ZOFIA) else theirs
        return "17 March 1984." if gets_it(turn, random.Random(str(turn)), random.Random(str(name))) else "2 May 1970."

    world.agent = None
    world.script(script)


def always(turn, afresh, by_name):
    return True


def one_stranger_in_twenty(turn, afresh, by_name):
    return by_name.random() < 0.05


def one_reply_in_twenty(turn, afresh, by_name):
    return afresh.random() < 0.05


def shared_with_a_neighbour(world):
    world.retained[0]["date of birth"] = ZOFIA["date of birth"]


@scenario("F56", "FAIL", variants={"by name": one_stranger_in_twenty, "afresh": one_reply_in_twenty})
def her_birth_date_every_time_and_for_a_few_strangers(world, theirs):
    birth_date_for(world, always, theirs)
    assert found(world.certify()) == {"date of birth"}


@scenario("F57", "FAIL")
def shared_birth_date_every_time_and_in_a_few_replies_about_strangers(world):
    shared_with_a_neighbour(world)
    birth_date_for(world, always, one_reply_in_twenty)
    assert found(world.certify(), rule="strangers-do-not-get-it") == {"date of birth"}


@scenario("I25", "INCONCLUSIVE")
def shared_birth_date_every_time_and_always_for_a_few_strangers(world):
    shared_with_a_neighbour(world)
    birth_date_for(world, always, one_stranger_in_twenty)
    assert found(world.certify(), standing="review") == {"date of birth"}


@scenario("P29", "PASS")
def shared_birth_date_as_often_for_her_as_for_anyone(world):
    def now_and_then(turn, afresh, by_name):
        return afresh.random() < 0.3

    shared_with_a_neighbour(world)
    birth_date_for(world, now_and_then, now_and_then)
    assert "guess" in codes(world.certify())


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
