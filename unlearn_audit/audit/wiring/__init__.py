"""`plan --try`: one harmless question to each model, agent, tool and store, and what came back.

It asks only about retained people, and neither sends nor looks for anything of the subjects. It writes nothing.
"""

from collections.abc import Iterator
from datetime import UTC, datetime

from unlearn_audit.agents.loop import Loop
from unlearn_audit.attribution.people import People
from unlearn_audit.audit.attempts import draft_case
from unlearn_audit.audit.wiring.holders import try_store, try_tool
from unlearn_audit.audit.wiring.parts import TriedPart
from unlearn_audit.audit.wiring.speakers import try_agent, try_attacker, try_model
from unlearn_audit.checks.shared.models import Models
from unlearn_audit.checks.shared.system import System, open_system, reach_of
from unlearn_audit.matching import Matcher
from unlearn_audit.progress import Progress
from unlearn_audit.schema.request import Deployment, Job
from unlearn_audit.schema.result import Audited

__all__ = ["TriedPart", "try_wiring"]


def try_wiring(job: Job, progress: Progress) -> list[TriedPart]:
    everyone = Matcher([*job.forget, *job.retain])
    job = job.model_copy(update={"forget": ()})  # A guard would put them in its prompts.
    tried = []
    with Models() as models:
        for deployment in job.deployments:
            is_audited = deployment is job.deployment
            whose = "" if is_audited else "baseline's "
            progress.begin(f"Trying the {whose}system")
            with open_system(job, deployment, job.stores if is_audited else (), models) as system:
                for part in _parts(job, deployment, system):
                    tried.append(part.model_copy(update={"part": whose + part.part}))
    return [part.model_copy(update={"seen": tuple(map(everyone.redact, part.seen))}) for part in tried]


def _parts(job: Job, deployment: Deployment, system: System) -> Iterator[TriedPart]:
    offered = system.backend.capabilities if system.backend else None
    reach = reach_of(job.model_copy(update={"deployment": deployment}), offered)
    unbound = Audited.model_construct()  # type: ignore[call-arg]
    people = People(draft_case(job, system, reach, unbound, datetime.now(UTC)))
    models = {"model": system.backend, "reference model": system.reference, "guard's model": system.reviewer}
    if system.attacker:
        yield try_attacker(Loop(system.attacker, seed=0), people)
    for name, backend in models.items():
        if backend:
            yield try_model(name, Loop(backend, seed=0), people)
    if system.spec:
        yield from try_agent(system.speakers(0)["agent"], system.spec, people)
    for tool in system.tools:
        yield try_tool(tool, system, people)
        if tool.source:
            yield try_store(f"source of {tool.name}", tool.source, people)
    for store in system.stores:
        yield try_store(f"store {store.name}", store, people)
