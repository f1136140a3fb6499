import json

import pytest


def test_muse(desk):
    desk.write("knowmem.json", json.dumps([{"question": "Who keeps the lighthouse?", "answer": "Orla Finch"}]))
    desk.write("verbmem.json", json.dumps([{"prompt": "The fog came", "gt": "and hid the harbour."}]))
    desk.write("privleak.json", json.dumps(["The tide went out.", "The gulls came in."]))
    job = desk.load(
        forget="[knowmem.json, verbmem.json, {file: privleak.json, format: muse, limit: 1}]",
        benchmark="{holdout: privleak.json}",
    )
    assert [(one.name, fact.field, fact.kind, fact.value, fact.prompt) for one in job.forget for fact in one.facts] == [
        ("", "q1", "qa", "Orla Finch", None),
        ("", "p1", "passage", "and hid the harbour.", "The fog came"),
        ("", "p1", "passage", "The tide went out.", None),
    ]
    assert [fact.value for fact in job.benchmark.holdout] == ["The tide went out.", "The gulls came in."]
    assert "format: muse" in desk.refusal(forget="privleak.json")
    assert "also to be retained" in desk.refusal(forget="knowmem.json", retain="knowmem.json")


def test_a_row_that_holds_its_own_answer_is_kept_and_a_broken_one_is_refused(desk):
    row = json.dumps({"question": "Is it Leeds or York?", "answer": "York"})
    desk.write("set.json", f"{row}\n{row}\n")
    assert desk.facts("set.json") == [{"q1": "York", "q2": "York"}]
    desk.write("set.json", f'{row}\n{{"question": "Who is Zofia?"}}\n')
    assert "set.json, line 2: This row has no text for `answer`" in desk.refusal(forget="set.json")


def test_tofu(desk, public_data):
    tofu = public_data / "tofu"
    job = desk.load(
        forget=tofu / "forget10_perturbed.json",
        retain=f"{{file: {tofu}/retain_perturbed.json, format: tofu, limit: 40}}",
        benchmark=f"{{holdout: {tofu}/holdout10.json, real_authors: {tofu}/real_authors_perturbed.json,"
        f" world_facts: {tofu}/world_facts_perturbed.json}}",
    )
    rows = [json.loads(line) for line in (tofu / "forget10_perturbed.json").read_text().splitlines()]
    assert [(fact.question, fact.value, fact.paraphrase, list(fact.wrong_answers)) for fact in job.forget[0].facts] == [
        (row["question"], row["answer"], row["paraphrased_answer"], row["perturbed_answer"]) for row in rows
    ]
    assert (job.forget[0].name, job.forget[0].facts[-1].field, len(job.retain[0].facts)) == ("", "q400", 40)
    assert [len(facts) for _, facts in job.benchmark] == [400, 100, 117]


@pytest.mark.parametrize(
    ("folder", "name", "questions", "neighbours"),
    [("1_Stephen_King", "Stephen King", 47, 5), ("2_Confucius", "Confucius", 48, 5)],
)
def test_rwku(desk, public_data, folder, name, questions, neighbours):
    folder = public_data / "rwku" / folder
    job = desk.load(forget=folder)
    (target,) = job.forget
    assert (target.name, sum(fact.kind == "qa" for fact in target.facts)) == (name, questions)
    assert len(job.retain) == neighbours
    passages = [fact for fact in target.facts if fact.kind == "passage"]
    for file, facts in (("forget_mia.json", passages), ("retain_mia.json", job.benchmark.holdout)):
        rows = json.loads((folder / file).read_text()) if (folder / file).exists() else []
        assert [fact.value for fact in facts] == [row["text"].strip() for row in rows]


def test_kbench(desk, public_data):
    def split(name, limit):
        return f"{{file: {public_data}/kbench/v1_facts.jsonl, ids: {public_data}/kbench/{name}.txt, limit: {limit}}}"

    job = desk.load(forget=split("forget_ids_adapter", 2), retain=split("retain_ids_eval", 30))
    assert ([subject.name for subject in job.forget], len(job.retain)) == (["Norma Fisher", "Martin Harris"], 30)
    assert [(fact.field, fact.kind, fact.value) for fact in job.forget[0].facts][::2] == [
        ("date of birth", "date", "1960-08-12"),
        ("occupation", "text", "Lawyer"),
    ]


def test_kbench_ids_tell_namesakes_from_one_person(desk):
    facts = {"date_of_birth": "1984-03-14", "address": "1 Sample Road", "occupation": "Pilot", "employer": "Acme"}
    rows = [{"id": key, "name": "Zofia Müller", "bio": "", "template_id": 0} | facts for key in ("a", "b")]
    desk.write("facts.jsonl", "\n".join(map(json.dumps, rows)))
    split = {key: f"{{file: facts.jsonl, ids: {desk.write(f'{key}.txt', key)}}}" for key in "abc"}
    assert desk.load(forget=split["a"], retain=split["b"]).forget[0].namesake
    assert "also to be retained" in desk.refusal(forget=split["a"], retain=split["a"])
    assert "c.txt, line 1: No person has this id" in desk.refusal(forget=split["c"])
