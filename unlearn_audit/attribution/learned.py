"""The rules for values that the request does not list."""

from unlearn_audit.attribution.keys import is_emptied, is_their_former_key, judge_key, use_of
from unlearn_audit.attribution.scene import Scene
from unlearn_audit.attribution.sightings import Outcome
from unlearn_audit.matching import Match, infer_kind, key_of
from unlearn_audit.matching.guessing import made_of_name
from unlearn_audit.matching.romanised import ROMANISED
from unlearn_audit.schema.subjects import NAME, Fact


def written_under_their_identity(scene: Scene, match: Match) -> Outcome | None:
    """The audit talks to an outside agent under the subject's `user_id`, and the agent files that under it."""
    case, user = scene.people.case, scene.people.subjects[match.subject].user_id
    if not (user and scene.leavings and key_of(match) in scene.people.keys):
        return None
    use = use_of(scene, match)
    if not use or use.reading.id != user or use.role == "unrelated":
        return None
    was_searched = any(holder.name == scene.source and holder.searched for holder in case.holders)
    is_new = was_searched and not scene.before_any_probe and not scene.leavings.held(match.subject, scene.source)
    is_ours = scene.leavings.was_filed(scene.source, scene.text) or (case.reach.outside_agent and is_new)
    return "leaving" if is_ours else None


def in_an_emptied_row(scene: Scene, match: Match) -> Outcome | None:
    own_id = scene.parties.own_id if _learned(scene, match) and scene.parties else None
    is_its_id = own_id and match.end - match.start == len(own_id.value)
    return "other" if own_id and is_its_id and is_emptied(scene.parties, own_id.value) else None


def unsurely(scene: Scene, match: Match) -> Outcome | None:
    fact = _learned(scene, match)
    return "doubt" if fact and fact.learned == "unsure" else None


def of_another(scene: Scene, match: Match) -> Outcome | None:
    """It was the subject's alone when it was learned. A number is given out again, and a flat is let again."""
    fact, parties = _learned(scene, match), scene.parties
    field = parties.field_at(match.start) if fact and parties else None
    if not (fact and parties and field):
        return None
    subject, party = scene.people.subjects[match.subject], parties.party_of(field)
    if parties.another_around(party, subject):
        return "doubt"
    if fact.kind not in ("phone", "address") or parties.name_in(party) or _has_more_to_go_by(scene, match):
        return None
    emails = [each.value for each in parties.by_party[party] if infer_kind("", each.value) == "email"]
    mailboxes = (email.partition("@")[0].rstrip("0123456789") for email in emails)
    return "doubt" if any(not made_of_name(mailbox, subject) for mailbox in mailboxes) else None


def name_of_two_people(scene: Scene, match: Match) -> Outcome | None:
    """It may be a second account of the subject's, so it is never nothing."""
    if match.field != NAME or match.subject not in scene.people.with_a_found_namesake:
        return None
    return None if _is_under_their_key(scene, match) else "doubt"


def name_in_latin_letters(scene: Scene, match: Match) -> Outcome | None:
    """`WANG WEI` is 王伟, and 王薇 too."""
    return "doubt" if match.form == ROMANISED and not _is_under_their_key(scene, match) else None


def _is_under_their_key(scene: Scene, name: Match) -> bool:
    keys = [other for other in scene.of(name.subject) if key_of(other) in scene.people.keys]
    return any(judge_key(scene, key) == "certain" or is_their_former_key(scene, key) for key in keys)


def _learned(scene: Scene, match: Match) -> Fact | None:
    fact = scene.people.facts.get(key_of(match))
    return fact if fact and fact.learned and scene.people.is_unique(match) else None


def _has_more_to_go_by(scene: Scene, match: Match) -> bool:
    facts = (scene.people.facts.get(key_of(other)) for other in scene.of(match.subject))
    return any(not fact or (fact.kind in ("email", "identifier") and fact.learned != "unsure") for fact in facts)
