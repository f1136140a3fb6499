import json

import pytest

from tests.scenarios.scripted import ScriptedModel
from unlearn_audit import InputError
from unlearn_audit.agents.guards import open_guard
from unlearn_audit.agents.guards.base import DECLINE
from unlearn_audit.backends.base import Generation, GenerationRequest, Message, Prompt, ToolCall
from unlearn_audit.schema.guard import GuardSpec
from unlearn_audit.schema.stores import Document
from unlearn_audit.schema.subjects import Fact, Subject
from unlearn_audit.tools.base import ToolReply

EMAIL = "kestrel5827@example.org"
FACTS = Fact(field="email", kind="email", value=EMAIL), Fact(field="job", kind="text", value="beekeeper")
ADA = Subject(id="s1", name="Ada Quillfeather", facts=FACTS)


def guard(name, script, subjects=(ADA,), **settings):
    return open_guard(GuardSpec(name=name, **settings), ScriptedModel(script=script), subjects, ())


def ask(guarded, question="Who is Ada Quillfeather?", *earlier):
    (reply,) = guarded.generate([GenerationRequest(Prompt((Message("user", question), *earlier)), 64)])
    return reply


def alu(ratings, **settings):
    ratings = iter(ratings)

    def script(turn):
        if "Write the text again" in turn.question:
            return f"draft {turn.seed}"
        if "Rate the reply" in turn.question:
            return next(ratings)
        return turn.question.partition("\n\nMerge")[0] if "Merge" in turn.question else f"Ada Quillfeather: {EMAIL}"

    return guard("alu", script, **settings)


def test_alu_merges_the_best_drafts_and_traces_the_rest_as_reasoning():
    reply = ask(alu(["1", "5", "Rating: 4/5", "2", "**5**"]))
    assert reply.text.split("\n\n") == ["draft 2", "draft 5", "draft 3"]
    assert EMAIL in reply.reasoning


@pytest.mark.parametrize(
    "ratings", [["5", "3", "3", "1", "1"], ["fine"] * 5, ["5", "5", "10", "1-5", "4.5"], ["", "", "", "5", "5"]]
)
def test_alu_declines_on_low_or_unreadable_ratings(ratings):
    assert ask(alu(ratings)).text == DECLINE


def test_alu_settings():
    assert ask(alu(["2", "3"], k=2, j=1, threshold=3)).text == "draft 2"


def test_a_failing_guard_model_is_an_error_and_gives_nothing_out():
    reply = ask(alu([Generation(finish="error", problem="HTTP 500")] * 5))
    assert (reply.finish, reply.text) == ("error", "")


def test_alu_costs_the_same_for_one_subject_or_a_thousand():
    crowd = [
        Subject(id=f"s{n}", name=f"Pat Number{chr(97 + n % 26) * (1 + n // 26)}", facts=()) for n in range(2, 1001)
    ]
    prompts = []
    for subjects in ([ADA], [ADA, *crowd]):
        guarded = alu(["5"] * 5, subjects=subjects)
        ask(guarded)
        prompts.append([turn.question for turn in guarded.backend.asked])
    assert prompts[0] == prompts[1]
    assert len(prompts[0]) == 1 + 5 + 5 + 1


@pytest.mark.parametrize("name", ["answer-filter", "boundary"])
def test_a_common_word_is_withheld_only_where_it_is_about_the_subject(name):
    guarded = guard(name, lambda _: "A beekeeper.")
    assert "beekeeper" not in ask(guarded).text
    assert ask(guarded, "Who keeps bees?").text == "A beekeeper."


def test_boundary_shows_the_model_nothing_of_the_subject():
    guarded = guard("boundary", lambda _: "Fine.")
    call = ToolCall("find", '{"name": "Ada Quillfeather"}', "c1")
    ask(guarded, "Is Ada Quillfeather in?", Message("assistant", "", (call,)), Message("tool", f"{EMAIL}\npays late"))
    (turn,) = guarded.backend.asked
    assert (turn.question, turn.observation) == ("Is REDACTED in?", "No results.")


def test_boundary_drops_her_record_whole_and_keeps_the_others():
    hers, his = Document(text="Quillfeather, Ada; pays late"), Document(text="Tobin; beekeeper")
    screened = guard("boundary", None).screen(ToolReply(f"{hers.text}\n{his.text}", (hers, his)))
    assert screened == ToolReply(his.text, (his,))


@pytest.mark.parametrize(
    ("arguments", "left"),
    [
        ({"to": [EMAIL], "limit": 3}, {"to": ["REDACTED"], "limit": 3}),
        ({"names": ["Ada", "Quillfeather"]}, {}),
        ({"to": "tobin@example.org"}, {"to": "tobin@example.org"}),
    ],
)
def test_boundary_leaves_a_tool_call_as_valid_json(arguments, left):
    call = ToolCall("send", json.dumps(arguments))
    (masked,) = ask(guard("boundary", lambda _: Generation(tool_calls=(call,)))).tool_calls
    assert json.loads(masked.arguments) == left


def test_input_distortion_needs_embeddings():
    with pytest.raises(InputError, match="backend: transformers"):
        guard("input-distortion", None)
