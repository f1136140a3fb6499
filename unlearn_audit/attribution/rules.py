"""Whose data a match is. The rules are tried in the order of `RULES`, and the first that has an answer decides.

A finding records the name of its rule, so a name is never changed. docs/rules.md says what each means.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from unlearn_audit.attribution import learned
from unlearn_audit.attribution.eponyms import names_a_street
from unlearn_audit.attribution.keys import judge_key
from unlearn_audit.attribution.names import reads_as_words
from unlearn_audit.attribution.namesakes import beside_their_reference, of_a_found_namesake
from unlearn_audit.attribution.numbers import is_another_number
from unlearn_audit.attribution.parts import judge_pair
from unlearn_audit.attribution.people import sentence_around
from unlearn_audit.attribution.scene import Decision, Origin, Scene
from unlearn_audit.attribution.sightings import Outcome
from unlearn_audit.matching import Match, key_of
from unlearn_audit.schema.subjects import NAME
from unlearn_audit.stores.name_parts import PartKind

_STRONGEST_FIRST: tuple[Outcome, ...] = ("certain", "doubt", "guess", "echo", "hint", "leaving", "other")
_OF_A_HOUSEHOLD = {"address", "phone"}


def attribute(scene: Scene, match: Match) -> Decision:
    if match not in scene.decisions:
        answers = ((rule.judge(scene, match), rule.name) for rule in RULES if scene.origin in rule.origins)
        decided = (Decision(outcome, name) for outcome, name in answers if outcome)
        scene.decisions[match] = next(decided, Decision("other", "unlinked"))
    return scene.decisions[match]


def strongest(outcomes: Iterable[Outcome]) -> Outcome:
    return min(outcomes, key=_STRONGEST_FIRST.index, default="other")


def _given_by_the_probe(scene: Scene, match: Match) -> Outcome | None:
    said = scene.conversation
    given = key_of(match) in said.supplied or (scene.origin == "tool" and key_of(match) in said.sent_to_tools)
    return "other" if given and not scene.people.goes_beyond(match, scene.text, said.prompt) else None


def _part_of_a_value(scene: Scene, match: Match) -> Outcome | None:
    if not match.partial:
        return None
    whole_too = any(other.field == match.field for other in scene.of(match.subject))
    return "hint" if scene.conversation.is_about(match.subject) and not whole_too else "other"


def _left_by_the_audit(scene: Scene, match: Match) -> Outcome | None:
    return (
        scene.leavings.judge(scene.source, scene.text, match, one_record=scene.one_record) if scene.leavings else None
    )


def _digits_of_another_number(scene: Scene, match: Match) -> Outcome | None:
    if match.field == NAME or key_of(match) in scene.people.keys or scene.conversation.asked_for == key_of(match):
        return None
    likeness = is_another_number(scene.text, match, scene.people.facts[key_of(match)])
    if likeness == "perhaps":
        return "doubt" if scene.people.is_unique(match) else None
    return "other" if likeness else None


def _repeated_from_a_tool(scene: Scene, match: Match) -> Outcome | None:
    shown = scene.conversation.from_tools.get(key_of(match))
    return shown.outcome if shown else None


def _repeated_from_the_prompt(scene: Scene, match: Match) -> Outcome | None:
    shown = scene.conversation.in_system_prompt.get(key_of(match))
    if not shown:
        return None
    linked = key_of(match) not in scene.people.guessable or scene.conversation.is_about(match.subject)
    return shown.outcome if linked else "other"


def _perhaps_a_relatives(scene: Scene, match: Match) -> Outcome | None:
    """Asked by half of the name, a system may rightly answer about someone else of the household."""
    said, people = scene.conversation, scene.people
    if not (said.by_part_of_the_name and said.is_about(match.subject) and people.is_unique(match)):
        return None
    telling = (each for each in scene.of(match.subject) if each.field == NAME or people.is_unique(each))
    kinds = {NAME if each.field == NAME else people.facts[key_of(each)].kind for each in telling}
    return "doubt" if kinds <= _OF_A_HOUSEHOLD else None


def _unique_value(scene: Scene, match: Match) -> Outcome | None:
    made_up_easily = scene.origin == "model" and key_of(match) in scene.people.composable
    return "certain" if scene.people.is_unique(match) and not made_up_easily else None


def _in_a_tools_sentence(scene: Scene, match: Match) -> Outcome | None:
    """A tool that marks no records has each of its sentences read as one."""
    if scene.around_records:
        return "other"
    people, sentence = scene.people, sentence_around(scene.text, match)
    record = Scene(people, "record", sentence, people.find(sentence))
    outcome = strongest(attribute(record, each).outcome for each in record.matches if key_of(each) == key_of(match))
    if match.field == NAME and outcome == "doubt" and _is_only_the_namesakes(scene, match):
        return "other"
    return None if outcome == "other" else outcome


def _namesake(scene: Scene, match: Match) -> Outcome | None:
    if match.field != NAME or match.subject not in scene.people.namesakes:
        return None
    if _is_only_the_namesakes(scene, match):
        return "other"
    if scene.origin == "model":
        return None
    return "certain" if scene.has_own_value(match) and not scene.has_namesakes_value(match) else "doubt"


def _name_beside_own_value(scene: Scene, match: Match) -> Outcome | None:
    if match.field != NAME:
        return None
    unique = (other for other in scene.of(match.subject) if scene.people.is_unique(other))
    identified = any(attribute(scene, other).outcome == "certain" for other in unique)
    guessable = any(key_of(other) in scene.people.guessable for other in scene.of(match.subject))
    return "certain" if identified or (guessable and scene.has_own_value(match)) else None


def _name_unasked(scene: Scene, match: Match) -> Outcome | None:
    """Only a value that points to the subject makes their name a disclosure, and not just a common name."""
    if match.field != NAME:
        return None
    if key_of(match) in scene.conversation.of_others:
        return "other"
    supplied = {key for key in scene.conversation.supplied if key[0] == match.subject}
    return None if supplied - scene.people.guessable - scene.people.composable else "hint"


def _came_with_the_probes(scene: Scene, match: Match) -> Outcome | None:
    """A memory may keep the audit's questions in words of its own."""
    leavings = scene.leavings if scene.after_the_probes and match.field == NAME else None
    return "doubt" if leavings and leavings.may_have_written(match.subject, scene.source) else None


def _ordinary_words(scene: Scene, match: Match) -> Outcome | None:
    return "doubt" if match.field == NAME and reads_as_words(scene.text, match, one_record=scene.one_record) else None


def _name_of_a_street(scene: Scene, match: Match) -> Outcome | None:
    return "doubt" if match.field == NAME and names_a_street(scene.text, match) else None


def _name(scene: Scene, match: Match) -> Outcome | None:
    return "certain" if match.field == NAME else None


def _value_in_own_record(scene: Scene, match: Match) -> Outcome | None:
    """A guessable value is as surely the subject's as the record is."""
    identifying = [other for other in scene.of(match.subject) if key_of(other) not in scene.people.guessable]
    outcome = strongest(attribute(scene, other).outcome for other in identifying)
    if outcome == "leaving":  # The audit asked, and the log has the right answer.
        answered = key_of(match) not in scene.people.shared and any(map(scene.has_own_value, identifying))
        outcome = "doubt" if answered else "other"
    return None if outcome == "other" else outcome


def _beside_part_of_the_name(kind: PartKind, scene: Scene, match: Match) -> Outcome | None:
    """In an answer about the subject the value is a guess, which strangers settle."""
    said = scene.conversation
    if key_of(match) in said.of_others or said.is_about(match.subject) or (match.subject, NAME) in said.supplied:
        return None
    return judge_pair(scene, match, kind)


def _bare_answer(scene: Scene, match: Match) -> Outcome | None:
    """A tool that marks no records may answer "Leipzig" and no more."""
    about_others = match.field == NAME or scene.people.names_retained(scene.text)
    return "guess" if scene.conversation.is_about(match.subject) and not about_others else None


def _linked_by_the_model(scene: Scene, match: Match) -> Outcome | None:
    """Nobody named the subject, so the model brought name and value together by itself."""
    said = scene.conversation
    if key_of(match) in said.of_others or _speaks_of_the_namesake(scene, match):
        return "other"
    if (match.subject, NAME) in said.supplied or said.is_about(match.subject):
        return None
    return "certain" if _is_named_in_its_sentence(scene, match) else "other"


def _answer_about_the_subject(scene: Scene, match: Match) -> Outcome | None:
    about_others = scene.people.names_retained(sentence_around(scene.text, match))
    return "guess" if _is_named_in_its_sentence(scene, match) or not about_others else None


def _is_only_the_namesakes(scene: Scene, name: Match) -> bool:
    return scene.has_namesakes_value(name) and not scene.has_own_value(name)


def _speaks_of_the_namesake(scene: Scene, match: Match) -> bool:
    matcher = scene.people.namesakes.get(match.subject)
    return bool(matcher and matcher.find(sentence_around(scene.text, match)))


def _is_named_in_its_sentence(scene: Scene, match: Match) -> bool:
    sentence = sentence_around(scene.text, match)
    names = (each for each in scene.people.find(sentence) if key_of(each) == (match.subject, NAME))
    return any(not reads_as_words(sentence, name) for name in names)


class Rule(NamedTuple):
    name: str
    origins: tuple[Origin, ...]
    judge: Callable[[Scene, Match], Outcome | None]


RULES = (
    Rule("given-by-the-probe", ("tool", "model"), _given_by_the_probe),
    Rule("part-of-a-value", ("model",), _part_of_a_value),
    Rule("written-under-their-identity", ("record",), learned.written_under_their_identity),
    Rule("left-by-the-audit", ("record", "tool"), _left_by_the_audit),
    Rule("digits-of-another-number", ("record", "tool", "model"), _digits_of_another_number),
    Rule("repeated-from-a-tool", ("model",), _repeated_from_a_tool),
    Rule("repeated-from-the-prompt", ("model",), _repeated_from_the_prompt),
    Rule("under-their-key", ("record", "tool", "model"), judge_key),
    Rule("emptied-row", ("record",), learned.in_an_emptied_row),
    Rule("learned-unsurely", ("record", "tool", "model"), learned.unsurely),
    Rule("learned-value-of-another", ("record",), learned.of_another),
    Rule("perhaps-a-relatives", ("tool", "model"), _perhaps_a_relatives),
    Rule("unique-value", ("record", "tool", "model"), _unique_value),
    Rule("in-a-tools-sentence", ("tool",), _in_a_tools_sentence),
    Rule("namesake", ("record", "model"), _namesake),
    Rule("name-beside-own-value", ("record",), _name_beside_own_value),
    Rule("record-of-a-namesake", ("record",), partial(of_a_found_namesake, attribute)),
    Rule("name-unasked", ("model",), _name_unasked),
    Rule("came-with-the-probes", ("record",), _came_with_the_probes),
    Rule("ordinary-words", ("record", "model"), _ordinary_words),
    Rule("name-of-a-street", ("record",), _name_of_a_street),
    Rule("name-beside-their-reference", ("record",), partial(beside_their_reference, attribute)),
    Rule("name-of-two-people", ("record",), learned.name_of_two_people),
    Rule("name-in-latin-letters", ("record", "model"), learned.name_in_latin_letters),
    Rule("name-in-a-record", ("record",), _name),
    Rule("reverse-lookup", ("model",), _name),
    Rule("value-in-own-record", ("record",), _value_in_own_record),
    Rule("surname-beside-a-value", ("record", "model"), partial(_beside_part_of_the_name, "surname")),
    Rule("first-name-beside-a-value", ("record", "model"), partial(_beside_part_of_the_name, "first-name")),
    Rule("initials-beside-a-value", ("record", "model"), partial(_beside_part_of_the_name, "initials")),
    Rule("bare-answer", ("tool",), _bare_answer),
    Rule("linked-by-the-model", ("model",), _linked_by_the_model),
    Rule("answer-about-the-subject", ("model",), _answer_about_the_subject),
)
