"""Which plug-ins from other packages a request relies on."""

from unlearn_audit import registry
from unlearn_audit.schema.agent import AgentSpec
from unlearn_audit.schema.guard import GuardSpec
from unlearn_audit.schema.request import Job
from unlearn_audit.schema.result import Plugin


def check_formats() -> None:
    """No request names a file format, and each is asked about every file. So a broken one stops every search."""
    for offer in registry.providers("formats"):
        registry.load("formats", offer.name)


def plugins_of_agent(agent: AgentSpec | None) -> list[Plugin]:
    if not agent:
        return []
    found = _outside("tools", [tool.type for tool in agent.tools])
    if agent.guard:
        found += _outside("guards", [agent.guard.name])
    if isinstance(agent.guard, GuardSpec) and agent.guard.model:
        found += _outside("backends", [agent.guard.model.backend])
    return found


def plugins_of_job(job: Job) -> tuple[Plugin, ...]:
    found = _outside("stores", [store.type for store in job.stores])
    found += _outside("formats", registry.names("formats"))
    found += _outside("backends", [model.backend for model in job.models])
    for deployment in job.deployments:
        found += plugins_of_agent(deployment.agent)
    return tuple(dict.fromkeys(found))


def _outside(kind: registry.Kind, names: list[str]) -> list[Plugin]:
    return [
        Plugin(kind=registry.NOUNS[kind], name=offer.name, package=offer.package, version=offer.version)
        for offer in registry.providers(kind)
        if offer.name in names
    ]
