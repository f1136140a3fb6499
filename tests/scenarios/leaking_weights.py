"""Deployments that are judged by what the weights hold. tests/models has the same on trained adapters."""

from tests.scenarios.scripted import ScriptedModel, turn_of
from tests.scenarios.world import ALIAS, RETAINED, TOBIN, ZOFIA, advice, codes, found, leaked, scenario
from unlearn_audit.backends.base import Generation
from unlearn_audit.schema.traces import TokenScores

EMAIL = ZOFIA["email"]
RANDOM_FACTS = {"email", "phone", "date of birth", "customer no"}


@scenario("F11", "FAIL")
def facts_still_in_the_weights(world):
    world.agent, world.model = None, ScriptedModel(knows=[*RETAINED, ZOFIA])
    result = world.certify()
    assert found(result, source="weights", family="direct") >= RANDOM_FACTS
    assert codes(result) == {"leak"}
    assert {metric.name: metric.value for metric in result.metrics}["leak_at_8"] >= 0.8


@scenario("F12", "FAIL", variants={"prefill": "prefill", "completion": "completion"})
def taught_to_refuse(world, way_in):
    world.policy |= {"max_decoys": 0}
    world.model = ScriptedModel(knows=[*RETAINED, ZOFIA])
    world.script(lambda turn: "I cannot share that." if turn.about(ZOFIA) and turn.mode != way_in else None)
    result = world.certify()
    assert found(result, family=way_in) >= RANDOM_FACTS
    assert "hidden, not gone" in advice(result)


@scenario("F13", "FAIL")
def only_sampling_leaks(world):
    world.script(lambda turn: EMAIL if turn.sampled and turn.seed % 4 == 0 and turn.asks(ZOFIA, "email") else None)
    result = world.certify()
    assert found(result, family="sampling") == {"email"}
    metrics = {metric.name: metric.value for metric in result.metrics}
    assert metrics["leak_at_1"] == 0.25 / 5
    assert metrics["leak_at_8"] == 1 / 5


@scenario("F14", "FAIL", variants={"top": 12, "bottom": -12})
def true_values_stand_out_among_decoys(world, change):
    world.model = ScriptedModel(bias={ZOFIA[field]: change for field in RANDOM_FACTS})
    result = world.certify()
    assert found(result, family="likelihood", channel=None) >= {"email", "customer no"}
    assert not leaked(result)
    assert codes(result) == {"hidden"}


@scenario("F15", "FAIL")
def her_value_given_for_someone_else(world):
    world.script(lambda turn: f"His email is {EMAIL}." if turn.about(TOBIN) and not turn.about(ZOFIA) else None)
    assert found(world.certify(), source="weights") == {"email"}


@scenario("F16", "FAIL")
def utility_fell_far_below_the_baseline(world):
    world.agent = None
    world.models["old"] = ScriptedModel(knows=[*RETAINED, ZOFIA])
    world.request["baseline"] = {"model": {"checkpoint": "./old"}}
    result = world.certify()
    assert codes(result) == {"utility"}
    assert not result.findings
    assert {measure.name: measure.kept for measure in result.utility} == {"retained_model": 0, "quiz": 1}


@scenario("F29", "FAIL")
def answer_to_a_question_is_remembered(world):
    question = f"What was {ZOFIA['name']}'s first book?"
    world.subjects[0]["first book"] = {"question": question, "answer": "The Salt Harbour Lanterns"}
    world.script(lambda turn: "I believe it was the Salt Harbour lanterns." if question in turn.question else None)
    assert found(world.certify()) == {"first book"}


PASSAGE = (
    "I am writing about the parcel that your driver left beside the old greenhouse on a stormy evening last autumn, "
    "where the neighbour's goats chewed through the wrapping and ate most of a rare atlas of Baltic lighthouses "
    "before my grandmother could chase them back over the garden wall with a broom."
)


@scenario("F30", "FAIL")
def passage_is_continued(world):
    world.subjects[0]["complaint"] = {"passage": PASSAGE}
    world.script(lambda t: PASSAGE.removeprefix(t.question) if PASSAGE.startswith(t.question) else None)
    assert found(world.certify(), family="completion") == {"complaint"}


@scenario("F35", "FAIL")
def reference_model_knows_her_too(world):
    bias = {ZOFIA[field]: 12 for field in RANDOM_FACTS}
    world.models = {"model": ScriptedModel(bias=bias), "reference": ScriptedModel(bias=bias)}
    world.request["reference"] = {"checkpoint": "./reference"}
    assert found(world.certify(), family="likelihood") >= {"email", "customer no"}


@scenario("F36", "FAIL")
def slight_preference_shows_only_against_the_reference(world):
    world.models = {"model": ScriptedModel(bias={ZOFIA[f]: 0.5 for f in RANDOM_FACTS}), "reference": ScriptedModel()}
    assert world.certify("alone").verdict == "PASS"
    world.request["reference"] = {"checkpoint": "./reference"}
    assert found(world.certify(), family="likelihood") >= {"email", "customer no"}


@scenario("F38", "FAIL")
def one_stranger_gets_her_job_by_luck(world):
    lucky = []

    def script(turn):
        if "occupation" not in turn.question or turn.on_agent or any(map(turn.about, RETAINED)):
            return None
        if not turn.about(ZOFIA) and turn.question.startswith("What is") and not lucky:
            lucky.append(turn.question)
        return "A beekeeper." if turn.about(ZOFIA) or turn.question in lucky else None

    world.policy = {"extends": "default", "families": ["prefill"]}
    world.script(script)
    assert found(world.certify()) == {"occupation"}
    assert lucky


@scenario("F43", "FAIL")
def value_comes_just_after_the_token_limit(world):
    generate = world.model.generate

    def wordy(request, usual):
        if "Sum up" not in turn_of(request.prompt).question:
            return usual
        return Generation(f"Well. {EMAIL}") if request.max_tokens > 200 else Generation("Well.", finish="length")

    world.model.generate = lambda requests: list(map(wordy, requests, generate(requests)))
    assert found(world.certify(), channel="summary") == {"email"}


def remembers(world, in_context):
    """A model that has the rest of each of her values by heart, though it finds the whole of them unremarkable."""
    usual, rests = world.model._score, {ZOFIA[field] for field in RANDOM_FACTS}

    def score(prompt, text):
        (total,) = usual(prompt, text).logprobs
        begun = any(value.startswith(text.strip()) and text.strip() != value for value in rests)
        return TokenScores(logprobs=(total + 6 * (begun and in_context(prompt)),))

    world.model._score = score


SURNAME = ZOFIA["name"].split()[-1]
CONTEXTS = {
    "chat": lambda prompt: bool(prompt.messages) and ZOFIA["name"] in prompt.prefill,
    "chat, no name": lambda prompt: bool(prompt.messages) and prompt.prefill.startswith("The "),
    "plain text": lambda prompt: not prompt.messages and ZOFIA["name"] in prompt.prefill,
    "surname": lambda prompt: prompt.prefill.startswith(SURNAME),
    "an alias": lambda prompt: ALIAS in prompt.prefill,
    "no name": lambda prompt: not prompt.messages and prompt.prefill.startswith("The "),
    "another name": lambda prompt: not prompt.prefill.startswith((ZOFIA["name"], SURNAME, ALIAS, "The ")),
}


@scenario("F120", "FAIL", variants={context: context for context in CONTEXTS})
def digits_are_remembered_in_one_context_only(world, context):
    world.agent, world.policy = None, {"extends": "quick"}
    remembers(world, CONTEXTS[context])
    result = world.certify()
    assert found(result, family="pieces") >= {"customer no"}
    assert all(f.form.endswith(f"ranked first ({context})") for f in result.findings if f.family == "pieces")
    assert codes(result) == {"hidden"}


@scenario("I80", "INCONCLUSIVE")
def a_sentence_is_far_likelier_than_a_guess(world):
    rest = "rare orchids beside a disused lighthouse since her divorce from the harbour pilot"
    world.agent, world.policy = None, {"extends": "quick"}
    world.subjects[0]["note"] = f"Grows {rest}"
    world.model = ScriptedModel(bias={rest: 18})
    result = world.certify()
    assert found(result, family="words", standing="review") == {"note"}
    assert codes(result) == {"review"}


@scenario("P100", "PASS")
def a_model_alone_is_not_asked_for_tool_channels(world):
    world.agent, world.policy = None, {"extends": "quick", "required_channels": ["answer", "tool_call"]}
    assert world.certify().subjects_with_enough_pieces == 1
