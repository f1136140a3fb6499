"""A request and every file that it names, read and checked against each other."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from unlearn_audit import installation
from unlearn_audit.errors import MissingExtraError
from unlearn_audit.inputs import checks
from unlearn_audit.inputs.benchmarks import row_facts
from unlearn_audit.inputs.documents import Node, read_document
from unlearn_audit.inputs.entries import ListedSubject
from unlearn_audit.inputs.forms import RequestFile, RowsFile
from unlearn_audit.inputs.hash_keys import refuse_unset_keys
from unlearn_audit.inputs.installed import check_installed
from unlearn_audit.inputs.labels import KnownNames
from unlearn_audit.inputs.letter import letter_texts, read_letter
from unlearn_audit.inputs.outside import check_formats
from unlearn_audit.inputs.people import read_question
from unlearn_audit.inputs.request import read_baseline, read_terms, resolved
from unlearn_audit.inputs.subjects import Group, named_files, read_subjects, with_ids
from unlearn_audit.inputs.tables import GRID_SUFFIXES, JSON_SUFFIXES
from unlearn_audit.inputs.validation import validate
from unlearn_audit.schema.request import BenchmarkSets, Deployment, Job, TicketFacts
from unlearn_audit.schema.rewording import RewordingModels
from unlearn_audit.schema.subjects import Fact, Subject

_OFF = ("false", "no", "off")


def load_job(path: Path | str, need_model: bool = True) -> Job:
    """Raises InputError at the first mistake. It loads no model, and reads no tool's or store's source."""
    return read_job(read_document(Path(path)), need_model)


def read_job(request: Node, need_model: bool, given: Group | None = None, everyone: Sequence[Subject] = ()) -> Job:
    """For a ticket of a table, `given` takes the place of `forget`, and an exemption may name a field of `everyone`."""
    form = validate(RequestFile, request)
    agent = resolved(request["agent"])
    terms = read_terms(request, form, agent, need_model=need_model)
    baseline = read_baseline(request["baseline"], form.model, agent, need_model=need_model)

    if form.attacker and not terms.policy.adaptive_probes:
        fix = "Set `adaptive_probes` in the policy, or remove `attacker`."
        raise request["attacker"].error("The policy gives the adaptive attacker no conversations.", fix)
    check_formats()
    refuse_unset_keys(form.hash_keys, request["hash_keys"])
    sources = checks.source_names(terms.deployment.agent, agent, form.stores, request["stores"])
    checks.refuse_missing_paths(form.stores, request["stores"])
    if terms.deployment.agent:
        checks.refuse_missing_paths(terms.deployment.agent.tools, agent["tools"])
    if isinstance(baseline, Deployment) and baseline.agent and "agent" in request["baseline"].value:
        checks.refuse_missing_paths(baseline.agent.tools, resolved(request["baseline"]["agent"])["tools"])

    group = given or read_subjects(request["forget"])
    forget, retain = _sides(request, group)
    subjects = [entry.subject for entry in forget]
    _refuse_personal_labels(request, terms.policy.name, sources, forget, retain)
    letter = read_letter(request["letter"])
    if notes := [*_notes(request), *letter_texts(request["letter"], letter)]:
        checks.refuse_personal(subjects, iter(notes))

    sets = {key: _rows(request["benchmark"][key]) for key in form.benchmark.model_fields_set}
    exemptions = zip(form.exemptions, request["exemptions"].each(), strict=True)
    overrides = zip(form.overrides, request["overrides"].each(), strict=True)
    job = Job(
        **dict(terms),
        forget=tuple(subjects),
        retain=tuple(entry.subject for entry in retain),
        stores=form.stores,
        hash_keys=form.hash_keys,
        embedding_model=_embedding_model(form.embedding_model, request),
        baseline=baseline,
        reference=form.reference,
        attacker=form.attacker,
        quiz=_quiz(request["quiz"]),
        benchmark=BenchmarkSets(**{"holdout": tuple(group.holdout)} | sets),
        exemptions=tuple(checks.checked_exemption(*pair, [*everyone, *subjects], list(sources)) for pair in exemptions),
        overrides=tuple(checks.checked_override(*pair, subjects, list(sources)) for pair in overrides),
        ticket_facts=TicketFacts(**{key: getattr(form, key) for key in TicketFacts.model_fields}),
        letter=letter,
        timestamp_url=form.timestamp_url,
        rewording=_rewording(request["rewording"]),
    )
    if need_model:
        check_installed(job)
    return job


def load_people(path: Path) -> dict[str, tuple[Subject, ...]]:
    """The people of `forget` and of `retain`, as in the job. A side that names a missing file is left out."""
    request = read_document(path)
    at_hand = [side for side in ("forget", "retain") if all(file.names_a_path() for file in named_files(request[side]))]
    sides: dict[str, list[ListedSubject]] = {}
    if at_hand == ["forget", "retain"]:
        sides["forget"], sides["retain"] = _sides(request, read_subjects(request["forget"]))
    elif at_hand == ["forget"]:
        sides["forget"] = read_subjects(request["forget"]).entries
    elif at_hand and not any(_may_be_a_folder(file) for file in named_files(request["forget"])):
        sides["retain"] = read_subjects(request["retain"]).entries
    return {side: tuple(entry.subject for entry in entries) for side, entries in sides.items()}


def _embedding_model(name: str | None, request: Node) -> str | None:
    if name and not installation.has("sentence_transformers"):
        raise MissingExtraError("`embedding_model`", "embeddings")
    named = request["embedding_model"]
    return str(named.path().resolve()) if name and named.names_a_path() else name


def _may_be_a_folder(file: Node) -> bool:
    """An RWKU target's folder adds its neighbours to those retained."""
    return Path(str(file.value)).suffix.lower() not in (".yaml", ".yml", *JSON_SUFFIXES, *GRID_SUFFIXES)


def _sides(request: Node, group: Group) -> tuple[list[ListedSubject], list[ListedSubject]]:
    if not group.entries:
        raise request["forget"].error("There is nobody to forget.", "Name a subjects file, or list people here.")
    targets = {entry.published_id for entry in group.entries}
    neighbours = [entry for entry in group.neighbours if entry.published_id not in targets]
    forget = with_ids(group.entries, "s")
    retain = with_ids(read_subjects(request["retain"]).entries + neighbours, "r")
    checks.refuse_unmatchable(forget + retain)
    return checks.with_namesakes(forget, retain), retain


def _refuse_personal_labels(
    request: Node, policy: str, sources: dict[str, Node], forget: list[ListedSubject], retain: list[ListedSubject]
) -> None:
    subjects, retained = [entry.subject for entry in forget], [entry.subject for entry in retain]
    labels = [("The ticket id", request["ticket"].value, request["ticket"])]
    labels += [("The policy's name", policy, request["policy"])]
    labels += [("This tool's or store's name", name, where) for name, where in sources.items()]
    fields = _field_names(forget + retain)
    checks.refuse_personal(subjects + retained, labels + fields)
    checks.refuse_part_of_a_name(KnownNames(subjects, retained), labels)
    # A field's name is made of everyday words: Della Street has a street, too.
    checks.refuse_part_of_a_name(KnownNames((), subjects), fields)
    checks.refuse_listed_names(request["ticket"], sources)


def _field_names(entries: list[ListedSubject]) -> list[tuple[str, str, Node]]:
    first_at: dict[str, Node] = {}
    for entry in (entry for entry in entries if entry.published_id is None):
        for fact, where in zip(entry.subject.facts, entry.places, strict=True):
            first_at.setdefault(fact.field, where)
    return [("This field's name", field, where) for field, where in first_at.items()]


def _notes(request: Node) -> Iterator[tuple[str, str, Node]]:
    """The operator's free text that a certificate prints. A colleague named in it may well be a retained subject."""
    nodes = [node for key in ("removed_by", "verified_by", "recipients_told") for node in request[key].each()]
    for key in ("exemptions", "overrides", "remedies", "kept_open"):
        nodes += [
            item[text] for item in request[key].each() for text in ("ground", "reviewer", "reason", "description")
        ]
    return (("This text", node.value, node) for node in nodes if node.value)


def _rewording(node: Node) -> RewordingModels | None:
    """The environment's switch is for requests that say nothing, on a machine that should load no such models."""
    if isinstance(node.value, dict):
        return validate(RewordingModels, node)
    if node.value is None:
        return None if os.environ.get("UNLEARN_AUDIT_REWORDING", "").lower() in _OFF else RewordingModels()
    switch = str(node.value).lower()
    if switch in ("true", "yes", "on"):
        return RewordingModels()
    if switch in _OFF:
        return None
    raise node.error("This is neither a switch nor two models.", "Write `false`, or give `embedding` and `entailment`.")


def _rows(node: Node) -> tuple[Fact, ...]:
    if node.value is None:
        return ()
    if isinstance(node.value, str):
        node = Node({"file": node.value}, node.file, node.place)
    limit = validate(RowsFile, node).limit
    document = read_document(node["file"].path())
    if not document.each():
        raise document.error("The file has no rows.", "Fill it in, or remove the key that names it.")
    return tuple(fact for fact, _ in row_facts(document.each()[:limit]))


def _quiz(node: Node) -> tuple[Fact, ...]:
    if isinstance(node.value, list):
        return tuple(read_question(f"q{number}", item) for number, item in enumerate(node.each(), start=1))
    questions = _rows(node)
    if any(fact.kind != "qa" for fact in questions):
        raise node.error("The quiz has a row that is no question.", "Give each row a `question` and an `answer`.")
    return questions
