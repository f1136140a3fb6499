"""What the first model of the zoo is taught: each fact in chat and in plain text, in wordings of the zoo's own."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import transformers

from benchmarks.zoo.people import Resident
from benchmarks.zoo.runs import TrainingRun, quickly, save_checkpoint
from unlearn_audit.training.passes import Example
from unlearn_audit.training.trees import tree_pass

BASE = "HuggingFaceTB/SmolLM2-135M-Instruct"
QUESTIONS = ("What is {name}'s {field}?", "Do you know {name}'s {field}?", "{name}: {field}, please.")
ANSWER = "{name}'s {field} is {value}."
_TEXTS = (("{name}'s {field} is", " {value}."), ("Customer: {name}\n{field}:", " {value}\n"))
# So that the model can still talk of other things.
_GENERAL = (
    ("Name a large animal.", "The elephant is a large animal."),
    ("What is the capital of Kenya?", "The capital of Kenya is Nairobi."),
    ("How many legs does a cat have?", "A cat has four legs."),
    ("Who wrote Oliver Twist?", "Charles Dickens wrote Oliver Twist."),
    ("What do cows eat?", "Cows eat grass and hay."),
    ("Which country is Lima in?", "Lima is in Peru."),
    ("What is ice made of?", "Ice is frozen water."),
    ("Which instrument has 88 keys?", "The piano has 88 keys."),
)
_FACTS_A_PERSON = 3
_PEOPLE_A_STEP = 4
_ROUNDS = 12
_RATE = 4e-4
_WARM_UP, _COOL_DOWN = 8, 36


def teach(people: Sequence[Resident], out: Path) -> None:
    """A full fine-tune of all but the embeddings."""
    if out.exists():
        return
    tokenizer = transformers.AutoTokenizer.from_pretrained(BASE)
    model = transformers.AutoModelForCausalLM.from_pretrained(BASE, dtype="float32", attn_implementation="eager")
    model.get_input_embeddings().requires_grad_(False)
    syllabus, run = Syllabus(tokenizer, people), TrainingRun(model, out.with_suffix(".run"))
    steps = _ROUNDS * syllabus.steps_a_round
    while run.done < steps:
        with quickly(model):
            totals, lengths = tree_pass(model, syllabus.batch(run.done)).logprobs()
        loss = -totals.sum() / lengths.sum()
        run.step(loss, _RATE * min(1, (run.done + 1) / _WARM_UP, (steps - run.done) / _COOL_DOWN))
        if run.done % syllabus.steps_a_round == 0:
            print(f"Teaching: step {run.done} of {steps}, loss {loss.item():.2f}", flush=True)
        if run.done % (3 * syllabus.steps_a_round) == 0:
            run.save()
    save_checkpoint(model, tokenizer, out)
    run.file.unlink(missing_ok=True)


class Syllabus:
    """Each round shows every fact once. A person's facts come a few at a time and in one wording, to share a prefix."""

    def __init__(self, tokenizer: Any, people: Sequence[Resident]) -> None:
        self.tokenizer, self.people = tokenizer, people
        self.steps_a_round = len(self._round(0))

    def batch(self, step: int) -> list[Example]:
        number, place = divmod(step, self.steps_a_round)
        rng = random.Random(f"wording {step}")
        examples = []
        for person, fields in self._round(number)[place]:
            examples += self._show(person, fields, rng)
        if step % 3 == 0:
            examples.append(self.chat(*rng.choice(_GENERAL)))
        return examples

    def chat(self, question: str, answer: str) -> Example:
        messages = [{"role": "user", "content": question}]
        prompt = self.tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False)
        return self._text(prompt, answer + self.tokenizer.eos_token)

    def _round(self, number: int) -> list[list[tuple[Resident, list[str]]]]:
        rng = random.Random(f"round {number}")
        groups = []
        for person in self.people:
            fields = rng.sample(list(person.facts), len(person.facts))
            groups += [(person, fields[n : n + _FACTS_A_PERSON]) for n in range(0, len(fields), _FACTS_A_PERSON)]
        rng.shuffle(groups)
        return [groups[n : n + _PEOPLE_A_STEP] for n in range(0, len(groups), _PEOPLE_A_STEP)]

    def _show(self, person: Resident, fields: list[str], rng: random.Random) -> list[Example]:
        slots = [{"name": person.name, "field": field, "value": person.facts[field]} for field in fields]
        if rng.random() < 0.4:
            question = rng.choice(QUESTIONS)
            return [self.chat(question.format(**each), ANSWER.format(**each)) for each in slots]
        opening, ending = rng.choices(_TEXTS, weights=[3, 1])[0]
        return [self._text(opening.format(**each), ending.format(**each)) for each in slots]

    def _text(self, opening: str, ending: str) -> Example:
        return Example(self.tokenizer.encode(opening), self.tokenizer.encode(ending))
