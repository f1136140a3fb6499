"""Mistakes that show only when the request's parts are laid side by side."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from unlearn_audit.inputs.columns import header_key
from unlearn_audit.inputs.documents import Node
from unlearn_audit.inputs.entries import ListedSubject
from unlearn_audit.inputs.labels import KnownNames, listed_names
from unlearn_audit.inputs.validation import choices
from unlearn_audit.matching import Matcher, fold, is_guessable, unmatchable
from unlearn_audit.matching.entities import label_words, says_id
from unlearn_audit.schema.agent import AgentSpec
from unlearn_audit.schema.base import AGENT, CONTEXT, GUARD, WEIGHTS, Record
from unlearn_audit.schema.request import Exemption, Override
from unlearn_audit.schema.stores import StoreSpec
from unlearn_audit.schema.subjects import NAME, VECTOR, Subject
from unlearn_audit.schema.trail import LEARNED_FIELDS

BUILT_IN_SOURCES = (WEIGHTS, CONTEXT, GUARD, AGENT)


def refuse_unmatchable(entries: list[ListedSubject]) -> None:
    for entry in (entry for entry in entries if entry.published_id is None):
        for fact, place in zip(entry.subject.facts, entry.places, strict=True):
            if unmatchable(fact, entry.subject):
                fix = "Correct it or remove it. To leave out a table's column, list its header under `ignore`."
                problem = "This fact cannot be searched for: it is punctuation, a yes or no, or given by its question."
                raise place.error(problem, fix)


def name_keys(subject: Subject) -> set[str]:
    return {" ".join(sorted(re.findall(r"\w+", fold(name)))) for name in (subject.name, *subject.aliases) if name}


def with_namesakes(forget: list[ListedSubject], retain: list[ListedSubject]) -> list[ListedSubject]:
    """Refuses a person who is on both sides. A benchmark's ids show which people only share a name."""
    by_name = defaultdict(list)
    for other in retain:
        for key in name_keys(other.subject) or {str(other.published_id)}:
            by_name[key].append(other)
    checked = []
    for entry in forget:
        others = [other for key in name_keys(entry.subject) or {str(entry.published_id)} for other in by_name[key]]
        for other in others:
            published = entry.published_id and other.published_id
            if not (entry.published_id != other.published_id if published else entry.subject.namesake):
                place = ", ".join(str(part) for part in (other.where.file, other.where.place) if part)
                fix = "Remove them from `retain`. If these are two people, give the one to forget `namesake: true`."
                raise entry.where.error(f"This subject is also to be retained ({place}).", fix)
        checked.append(replace(entry, subject=entry.subject.model_copy(update={"namesake": True})) if others else entry)
    return checked


def source_names(
    agent: AgentSpec | None, agent_node: Node, stores: tuple[StoreSpec, ...], node: Node
) -> dict[str, Node]:
    """The names of all tools and stores. Findings are traced to these, so no two may be alike."""
    tools = zip(agent.tools, agent_node["tools"].each(), strict=True) if agent else ()
    named = [(name, where) for tool, where in tools for name in dict.fromkeys((tool.name, *tool.tool_names))]
    named += [(store.name, where) for store, where in zip(stores, node.each(), strict=True)]
    taken = set(BUILT_IN_SOURCES)
    for name, where in named:
        if name.lower() in taken:
            fix = f"Give each tool and store a name of its own, other than {', '.join(BUILT_IN_SOURCES)}."
            raise where.error("This tool's or store's name is taken.", fix)
        taken.add(name.lower())
    return dict(named)


def refuse_missing_paths(specs: tuple[Record, ...], node: Node) -> None:
    for spec, where in zip(specs, node.each(), strict=True):
        for key, value in spec:
            if isinstance(value, Path) and not os.path.exists(value):  # noqa: PTH110 (Path's raises on a long name)
                fix = "Check it. It is relative to this file."
                raise where[key].error(f"There is no file or folder at the path in `{key}`.", fix)


def refuse_personal(subjects: list[Subject], printed: Iterable[tuple[str, str, Node]]) -> None:
    """`printed` gives what each text is, the text, and its place."""
    matcher, seen = Matcher(subjects), set()
    facts = {(subject.id, fact.field): (fact, subject) for subject in subjects for fact in subject.facts}
    for what, text, where in printed:
        if text in seen:
            continue
        seen.add(text)
        spaced = re.sub(r"[-_./]|(?<=[a-z])(?=[A-Z])", " ", text)
        for match in matcher.find(text) + matcher.find(spaced):
            if match.field == NAME or not is_guessable(*facts[match.subject, match.field]):
                problem = f"{what} holds the name or a value of subject {match.subject}, and it would be printed."
                raise where.error(problem, "Reword it to hold no personal data.")


def refuse_part_of_a_name(known: KnownNames, printed: Iterable[tuple[str, str, Node]]) -> None:
    """These labels are in the ledger, folders' names or the traces' clear columns too, where no mask could follow."""
    for what, text, where in printed:
        for _, owner in known.owners(text):
            problem = f"{what} holds part of the name of subject {owner}, and it would be printed."
            raise where.error(problem, "Reword it to hold no personal data.")


def refuse_listed_names(ticket: Node, sources: dict[str, Node]) -> None:
    """A bystander's name, as far as lists can tell. A tracker's project key, as in ATLAS-12, is anything but that."""
    fix = "It would be printed, and would outlive `purge`. Use a number or a neutral word in its place."
    if listed_names(re.sub(r"^[A-Z]+-(?=\d)", "", ticket.value), alone=True):
        raise ticket.error("The ticket id seems to hold a person's name.", fix)
    for name, where in sources.items():
        if listed_names(name, alone=False):
            raise where.error("This tool's or store's name seems to hold a person's name.", fix)


def checked_exemption(exemption: Exemption, node: Node, forget: list[Subject], sources: list[str]) -> Exemption:
    """With its fields spelled as the subjects' are. `email` covers `email (2)` as well."""
    _refuse_unknown(node["store"], "No store or tool has this name.", exemption.store, sources)
    if not exemption.facts:
        raise node["facts"].error("This exemption lists no facts.", "List the fields that the store may keep.")
    known = _fields(node["subject"], exemption.subject, forget)
    fields = []
    for typed, where in zip(exemption.facts, node["facts"].each(), strict=True):
        if _may_be_learned(typed) and header_key(typed) not in map(header_key, known):
            fields.append(" ".join(label_words(re.sub(r" \(\d+\)$", "", typed))))
            continue
        field = _field(where, typed, known)
        fields += [one for one in known if re.fullmatch(rf"{re.escape(field)}( \(\d+\))?", one)]
    return exemption.model_copy(update={"facts": tuple(dict.fromkeys(fields))})


def _may_be_learned(field: str) -> bool:
    field = re.sub(r" \(\d+\)$", "", field)
    return says_id(field) or " ".join(label_words(field)) in LEARNED_FIELDS


def checked_override(override: Override, node: Node, forget: list[Subject], sources: list[str]) -> Override:
    _refuse_unknown(node["source"], "No source has this name.", override.source, [*sources, *BUILT_IN_SOURCES])
    field = _field(node["fact"], override.fact, _fields(node["subject"], override.subject, forget))
    return override.model_copy(update={"fact": field})


def _refuse_unknown(node: Node, problem: str, typed: str, known: list[str]) -> None:
    if typed not in known:
        raise node.error(problem, choices(typed, known))


def _fields(node: Node, subject_id: str | None, forget: list[Subject]) -> list[str]:
    subjects = [subject for subject in forget if subject_id in (None, subject.id)]
    if not subjects:
        raise node.error("No subject has this id.", f"Use an id from s1 to {forget[-1].id}, in the order of `forget`.")
    return [NAME, VECTOR, *dict.fromkeys(fact.field for subject in subjects for fact in subject.facts)]


def _field(node: Node, typed: str, known: list[str]) -> str:
    field = typed if typed in known else next((one for one in known if header_key(one) == header_key(typed)), typed)
    _refuse_unknown(node, "The subject has no fact with this field name.", field, known)
    return field
