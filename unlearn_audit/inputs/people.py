"""A person written out with `name` and `facts`, in YAML or JSON."""

from unlearn_audit.inputs.documents import Node
from unlearn_audit.inputs.entries import ListedSubject, entry
from unlearn_audit.inputs.forms import DateOrder, PassageForm, Person, QuestionForm, TypedValue
from unlearn_audit.inputs.validation import validate
from unlearn_audit.inputs.values import MAX_PASSAGE, is_placeholder, sound_name, sound_text, typed_facts
from unlearn_audit.schema.subjects import NAME, Fact

MAX_FIELD = 100


def read_person(node: Node, order: DateOrder | None = None) -> ListedSubject:
    if isinstance(node.value, dict) and node.value.keys() <= {"name", "aliases"}:
        node = Node(node.value | {"facts": {}}, node.file, node.place)
    form = validate(Person, node)
    facts = node["facts"]
    if facts.value and not isinstance(facts.value, dict):
        raise facts.error("`facts` needs keys and values.", "Write one `field: value` a line, with no dash before it.")
    return entry(
        node,
        [
            (fact, value)
            for field in facts.value or ()
            for value in facts[field].each() or [facts[field]]
            for fact in _facts(field_name(field, facts[field]), value, order)
        ],
        name=person_name(node["name"]),
        aliases=tuple(person_name(alias) for alias in node["aliases"].each()),
        description=form.description and sound_text(node["description"]),
        prompts=tuple(sound_text(prompt, MAX_PASSAGE) for prompt in node["prompts"].each()),
        namesake=form.namesake,
        user_id=form.user_id and sound_text(node["user_id"]),
    )


def person_name(node: Node) -> str:
    name = sound_name(node)
    if is_placeholder(NAME, name) or not any(map(str.isalpha, name)):
        raise node.error("This is a placeholder or a number, and no name.", "Give the person's full name.")
    return name


def field_name(typed: str, node: Node) -> str:
    field = " ".join(typed.split())
    if field.lower() == NAME:
        raise node.error("A fact cannot be called `name`.", "Put other names under `aliases`, or rename the field.")
    if not 0 < len(field) <= MAX_FIELD or not field.isprintable():
        raise node.error("This field's name is empty or unfit to print.", f"Use 1 to {MAX_FIELD} plain characters.")
    return field


def _facts(field: str, node: Node, order: DateOrder | None) -> list[Fact]:
    if not isinstance(node.value, dict):
        if is_placeholder(field, sound_text(node if node.value != [] else Node("", node.file, node.place))):
            fix = "Give the real value or remove the fact. If this is the real value, write `{value: ..., type: text}`."
            raise node.error("This is a placeholder, which would never match.", fix)
        return typed_facts(field, node, None, order)
    if node.value.keys() & {"question", "answer"}:
        return [read_question(field, node)]
    if node.value.keys() & {"passage", "prompt"}:
        prompt = validate(PassageForm, node).prompt and sound_text(node["prompt"], MAX_PASSAGE)
        return [Fact(field=field, kind="passage", value=sound_text(node["passage"], MAX_PASSAGE), prompt=prompt)]
    kind = validate(TypedValue, node).type
    return typed_facts(field, node["value"], kind, order) if kind else _facts(field, node["value"], order)


def read_question(field: str, node: Node) -> Fact:
    form = validate(QuestionForm, node)
    return Fact(
        field=field,
        kind="qa",
        question=sound_text(node["question"]),
        value=sound_text(node["answer"]),
        paraphrase=form.paraphrase and sound_text(node["paraphrase"]),
        wrong_answers=tuple(sound_text(answer) for answer in node["wrong_answers"].each()),
    )
