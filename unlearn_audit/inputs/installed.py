"""Refuses a request that needs more than the slim distribution has, before anything is downloaded or recorded."""

from unlearn_audit import installation
from unlearn_audit.errors import MissingExtraError
from unlearn_audit.schema.request import BenchmarkSets, Job


def require_models(feature: str, extra: str = "models") -> None:
    if not installation.has("torch", "transformers"):
        raise MissingExtraError(feature, extra)


def check_installed(job: Job) -> None:
    for model in job.models:
        if not model.remote:
            require_models(
                "A model that runs here, and not on a server,", "vllm" if model.backend == "vllm" else "models"
            )
    agents = [deployment.agent for deployment in job.deployments if deployment.agent]
    if any(agent.guard and agent.guard.name == "input-distortion" for agent in agents):
        require_models("The input-distortion guard")
    wants_figures = job.reference or job.benchmark != BenchmarkSets()
    if wants_figures and not installation.has("scipy", "rouge_score"):
        raise MissingExtraError("A `reference` model or a `benchmark` set", "metrics")
