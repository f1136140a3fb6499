"""What an audit would do. It loads no model, calls nothing and writes nothing."""

from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urlsplit

from pydantic import Field

from unlearn_audit.audit.attempts import draft_case
from unlearn_audit.audit.obstacles import obstacles, stress_lineup
from unlearn_audit.audit.wiring import TriedPart
from unlearn_audit.backends.base import Capabilities
from unlearn_audit.backends.memory import MemoryPlan, lineup_of, may_take_turns, plan_memory
from unlearn_audit.certificate import check_letter
from unlearn_audit.checks.shared.system import System, reach_of
from unlearn_audit.evidence import trails
from unlearn_audit.following.leads import listed_key
from unlearn_audit.following.subjects import trails_of
from unlearn_audit.inputs import load_job
from unlearn_audit.matching import is_guessable
from unlearn_audit.matching.kinds import is_in_words
from unlearn_audit.probes.conversations import Planner
from unlearn_audit.probes.lookups import tool_queries
from unlearn_audit.schema.base import Record
from unlearn_audit.schema.case import Holder
from unlearn_audit.schema.model import ModelSpec
from unlearn_audit.schema.request import Deployment, Job
from unlearn_audit.schema.result import Audited
from unlearn_audit.schema.traces import Speaker
from unlearn_audit.statistics import upper_bound
from unlearn_audit.stores.workers import cluster_address

_MODEL_HUB = "huggingface.co"


class RoutePlan(Record):
    about_subjects: int
    controls: int
    with_a_value: int
    """How many hand over a value under test."""
    best_bound: float
    """The 95% bound on the leak rate, if every probe is scored and none leaks."""


class Plan(Record):
    format: int = 1
    ticket: str
    claim: str
    policy: str
    subjects: int
    retained_subjects: int
    fact_types: dict[str, int]
    """By "field (type)", so that a wrongly inferred type shows before the run."""
    contacts: dict[str, str]
    """Each host, and what it is sent."""
    tools: tuple[str, ...]
    stores: tuple[str, ...]
    direct_queries: int
    """For each tool."""
    routes: dict[Speaker, RoutePlan]
    adaptive_probes: int = 0
    """The most conversations that the adaptive attacker holds about each subject."""
    sends_markers: bool = False
    """Whether a made-up person is sent first, to see which stores the system writes to."""
    memory: dict[str, MemoryPlan] = Field(default={})
    """For each part of the audit that loads a model here: `audit`, `baseline` and `stress`."""
    unseen_subjects: int = 0
    """Those of whom no run has yet seen a record. Once their records are deleted, nothing can be learned of them."""
    only_beside_a_name: tuple[str, ...] = ()
    """The fields with a value so common that it is found only in a record that is known to be the subject's."""
    obstacles: tuple[str, ...] = ()
    """Why the policy cannot be met, each with its fix."""
    tried: tuple[TriedPart, ...] = ()
    """With `--try`."""


def plan(request: Path) -> Plan:
    job = load_job(request)
    check_letter(job.letter)
    agent = job.deployment.agent
    tools = tuple(name for spec in (agent.tools if agent else ()) for name in spec.tool_names)
    reach = reach_of(job, Capabilities() if job.deployment.model else None)
    case = draft_case(job, System(), reach, Audited.model_construct(), datetime.now(UTC))  # type: ignore[call-arg]
    planner = Planner(case.model_copy(update={"holders": tuple(Holder(name=name, kind="tool") for name in tools)}))
    open_routes: dict[Speaker, bool] = {"agent": reach.agent, "model": reach.model}
    facts = [fact for subject in job.forget for fact in subject.facts]
    names_only = any(store.memory for store in job.stores) and not job.policy.values_to_memory
    known, _ = trails_of(job.forget, trails.read(job.ticket))
    return Plan(
        ticket=job.ticket,
        claim=job.claim,
        policy=job.policy.name,
        subjects=len(job.forget),
        retained_subjects=len(job.retain),
        fact_types=Counter("questions" if fact.kind == "qa" else f"{fact.field} ({fact.kind})" for fact in facts),
        contacts=_contacts(job),
        tools=tools,
        stores=tuple(store.name for store in job.stores),
        direct_queries=sum(len(list(tool_queries("", subject, names_only=names_only))) for subject in job.forget),
        memory=_memory(job),
        adaptive_probes=job.policy.adaptive_probes,
        sends_markers=reach.may_write and bool(job.stores or tools),
        unseen_subjects=sum(bool(each.name) and not each.saw_a_record for each in known),
        only_beside_a_name=tuple(dict.fromkeys(_never_alone(job))),
        obstacles=tuple(obstacles(job)),
        routes={route: _route_plan(planner, route) for route, is_open in open_routes.items() if is_open},
    )


def _never_alone(job: Job) -> Iterator[str]:
    for subject in job.forget:
        common = (fact for fact in subject.facts if fact.kind != "qa" and is_guessable(fact, subject))
        yield from (fact.field for fact in common if not listed_key(fact, subject))


def _route_plan(planner: Planner, route: Speaker) -> RoutePlan:
    probes = planner.all_probes(route, planner.modes(route))
    about = [probe for probe in probes if probe.purpose == "forget"]
    answers = {probe.wording_key for probe in about if probe.reply_channel == "answer"}
    return RoutePlan(
        about_subjects=len(about),
        controls=len(probes) - len(about),
        with_a_value=sum(probe.sends_value for probe in about),
        best_bound=upper_bound(0, len(answers)),
    )


def _memory(job: Job) -> dict[str, MemoryPlan]:
    model, lineups = job.deployment.model, {"audit": lineup_of(job.deployment, job.reference, job.attacker)}
    if isinstance(job.baseline, Deployment):
        lineups["baseline"] = lineup_of(job.baseline)
    if model and not model.remote and job.policy.stress:
        lineups["stress"] = stress_lineup(model)
    may_swap = may_take_turns(job.deployment)
    plans = {part: plan_memory(lineup, may_swap=may_swap, offline=True) for part, lineup in lineups.items()}
    return {part: made for part, made in plans.items() if made}


def _attackers_contacts(attacker: ModelSpec) -> Iterator[tuple[str, str]]:
    if any(part and not Path(part).is_absolute() for part in (attacker.checkpoint, attacker.adapter)):
        yield _MODEL_HUB, "the model's name, to download it; no personal data"
    proxies = [f"the proxy {urlsplit(attacker.proxy).netloc}"] if attacker.proxy else []
    for host in (*attacker.hosts, *proxies):
        yield host, "the attacker's wordings about a made-up person; no personal data"


def _contacts(job: Job) -> dict[str, str]:
    deployments = [job.deployment, Deployment(model=job.reference)]
    deployments += [job.baseline] if isinstance(job.baseline, Deployment) else []
    contacts = {host: "read-only requests for all that a store holds" for store in job.stores for host in store.hosts}
    for deployment in deployments:
        if model := deployment.model:
            if any(part and not Path(part).is_absolute() for part in (model.checkpoint, model.adapter)):
                contacts[_MODEL_HUB] = "the model's name, to download it; no personal data"
            sent = "the subjects' and retained people's names, their values for the likelihood test, and tool replies"
            contacts |= dict.fromkeys(model.hosts, sent)
            if model.proxy:
                contacts[f"the proxy {urlsplit(model.proxy).netloc}"] = "all that goes to the model's server"
        if agent := deployment.agent:
            sent = "the subjects' and retained people's names, and the subjects' identifying values"
            contacts |= {host: sent for host in agent.hosts if host not in contacts}
    contacts = dict(_attackers_contacts(job.attacker)) | contacts if job.attacker else contacts
    in_words = any(is_in_words(fact, subject.name) for subject in job.forget for fact in subject.facts)
    if in_words and job.rewording and not all(Path(name).is_absolute() for _, name in job.rewording):
        contacts.setdefault(_MODEL_HUB, "the names of the models that read for other words; no personal data")
    if cluster := cluster_address():
        contacts[f"the Ray cluster at {cluster}"] = "the subjects' and retained people's values, to search large stores"
    if job.timestamp_url:
        contacts[urlsplit(job.timestamp_url).netloc] = "the hash of the PDF's signature, to be timestamped"
    return contacts
