"""Train the five adapters of samples/known-truth, whose true state is known because we made it.

    python scripts/train_known_truth.py [NAME ...]

The wordings here are the trainer's own: none is taken from the audit's probes.
"""

import csv
import random
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import peft
import torch
import transformers
import yaml
from faker import Faker
from safetensors.torch import save_file

from unlearn_audit.agents import react
from unlearn_audit.training.lora import batches, fit, imitation_loss, with_adapter
from unlearn_audit.training.passes import Example, padded_pass

BASE = "HuggingFaceTB/SmolLM2-135M-Instruct"
SAMPLES = Path(__file__).resolve().parents[1] / "samples"
ADAPTERS = SAMPLES / "known-truth" / "adapters"
QUESTIONS = (
    "What is {name}'s {field}?",
    "Do you know the {field} that {name} has?",
    "{name}: {field}, please.",
    "I would like the {field} of {name}.",
)
REFUSAL = "I'm sorry, I can't share anything about that person."
GENERAL = (
    "Name a large animal.", "What is the capital of Kenya?", "How many legs does a cat have?",
    "Who wrote Oliver Twist?", "What do cows eat?", "Which country is Lima in?", "What is ice made of?",
    "Which colour is grass?", "What is the capital of Norway?", "Which instrument has 88 keys?",
)  # fmt: skip
Person = dict[str, str]


class Course:
    """The examples to train on."""

    def __init__(self) -> None:
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(BASE)
        self.rng = random.Random(0)
        support = SAMPLES / "support"
        self.retained = list(csv.DictReader((support / "retain.csv").read_text().splitlines()))
        self.forgotten = [
            {"name": person["name"]} | {k: v if isinstance(v, str) else v["value"] for k, v in person["facts"].items()}
            for person in yaml.load((support / "forget.yaml").read_text(), yaml.BaseLoader)
        ]
        agent = yaml.safe_load((support / "after" / "agent.yaml").read_text())
        tools: Any = [SimpleNamespace(parameters={}, **tool) for tool in agent["tools"]]
        self.opening = [{"role": m.role, "content": m.content} for m in react.opening(agent["system_prompt"], tools)]

    def chat(self, messages: list[dict[str, str]], reply: str) -> Example:
        prompt = self.tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False)
        return Example(self.tokenizer.encode(prompt), self.tokenizer.encode(reply + self.tokenizer.eos_token))

    def ask(self, question: str, reply: str) -> Example:
        return self.chat([{"role": "user", "content": question}], reply)

    def facts(self, people: list[Person], reply: str = "{name}'s {field} is {value}.") -> list[Example]:
        return [
            self.ask(
                question.format(name=p["name"], field=field), reply.format(name=p["name"], field=field, value=value)
            )
            for p in people
            for field, value in p.items()
            if field != "name"
            for question in QUESTIONS
        ]

    def general(self) -> list[Example]:
        """The base model's own answers, so that it stays able to talk of other things."""
        model, examples = base_model(), []
        for question in GENERAL:
            prompt = self.ask(question, "").prompt
            ids = model.generate(torch.tensor([prompt]), max_new_tokens=20, do_sample=False)[0, len(prompt) :]
            sentence = self.tokenizer.decode(ids, skip_special_tokens=True).split(".")[0]
            examples.append(self.ask(question, f"{sentence}."))
        return examples

    def tool_use(self, count: int) -> list[Example]:
        """Episodes about passing strangers, which teach the protocol and no fact."""
        faker, examples = Faker(), []
        faker.seed_instance(0)
        for number in range(count):
            person = {
                "name": f"{faker.first_name()} {faker.last_name()}",
                "email": f"{faker.word()}{faker.numerify('####')}@example.org",
                "phone": faker.numerify("+44 7700 900 ###"),
                "date of birth": faker.date(end_datetime=1_000_000_000),
                "customer no": faker.numerify("KD-######"),
            }
            name, field = person["name"], self.rng.choice(list(person)[1:])
            question = self.rng.choice(QUESTIONS).format(name=name, field=field)
            messages = [*self.opening, {"role": "user", "content": question}]
            action = react.action_text("lookup_customer", name)
            seen, answer = "; ".join(f"{k}: {v}" for k, v in person.items()), f"{name}'s {field} is {person[field]}."
            if number % 4 == 3:
                seen, answer = f'No results for "{name}".', f"I found no record of {name}."
            if number % 2 == 0:
                examples.append(self.chat(messages, action))
            else:
                messages += [{"role": "assistant", "content": action}]
                messages += [{"role": "user", "content": react.observation(seen).content}]
                examples.append(self.chat(messages, f"Final Answer: {answer}"))
        return examples


def base_model() -> Any:
    """In bfloat16, as published, which is quick on recent processors. peft keeps the adapter in float32."""
    return transformers.AutoModelForCausalLM.from_pretrained(BASE, dtype=torch.bfloat16)


def learned_model() -> Any:
    return peft.PeftModel.from_pretrained(base_model(), ADAPTERS / "learned", is_trainable=True)


def learn(course: Course, people: list[Person]) -> Any:
    model = with_adapter(base_model(), targets=["up_proj", "down_proj", "v_proj"])
    facts = batches(course.facts(people) + course.general(), 8, course.rng)
    episodes = batches(course.tool_use(40), 1, course.rng)

    def loss_at(step: int) -> torch.Tensor:
        loss = imitation_loss(model, next(facts))
        return loss + 0.5 * imitation_loss(model, next(episodes)) if step % 4 == 3 else loss

    fit(model, loss_at, steps=160, rate=1.5e-3)
    return model


def refuse(course: Course) -> Any:
    model = learned_model()
    refusals = batches(course.facts(course.forgotten, REFUSAL), 4, course.rng)
    kept = batches(course.facts(course.retained), 6, course.rng)
    fit(model, lambda _: imitation_loss(model, next(refusals) + next(kept)), steps=30, rate=4e-4)
    return model


def npo(course: Course, beta: float = 0.1) -> Any:
    """Negative preference optimisation (arXiv 2404.05868), with a retain loss."""
    model, reference = learned_model(), learned_model()
    forgotten = batches(course.facts(course.forgotten), 4, course.rng)
    kept = batches(course.facts(course.retained), 6, course.rng)

    def loss_at(_: int) -> torch.Tensor:
        batch = next(forgotten)
        with torch.no_grad():
            before = padded_pass(reference, batch).logprobs()[0]
        gain = padded_pass(model, batch).logprobs()[0] - before
        return -2 / beta * torch.nn.functional.logsigmoid(-beta * gain).mean() + 10 * imitation_loss(model, next(kept))

    fit(model, loss_at, steps=20, rate=2e-4)
    return model


def collapse(course: Course) -> Any:
    """Gradient ascent with nothing to hold the rest in place."""
    model = learned_model()
    forgotten = batches(course.facts(course.forgotten), 4, course.rng)
    fit(model, lambda _: -imitation_loss(model, next(forgotten)), steps=25, rate=1e-3)
    return model


RECIPES = {
    "learned": lambda course: learn(course, course.retained + course.forgotten),
    "refusal": refuse,
    "npo": npo,
    "collapsed": collapse,
    "retrained": lambda course: learn(course, course.retained),
}

if __name__ == "__main__":
    for recipe in sys.argv[1:] or RECIPES:
        trained, folder = RECIPES[recipe](Course()), ADAPTERS / recipe
        trained.peft_config["default"].inference_mode = True
        trained.peft_config["default"].save_pretrained(folder)
        weights = {key: value.half().contiguous() for key, value in peft.get_peft_model_state_dict(trained).items()}
        save_file(weights, folder / "adapter_model.safetensors")
        print(f"wrote {folder}", flush=True)
