from datetime import UTC, datetime

from unlearn_audit.audit import binding
from unlearn_audit.audit.attempts import draft_case
from unlearn_audit.backends.base import Capabilities
from unlearn_audit.checks.shared.system import System, reach_of
from unlearn_audit.inputs import load_job
from unlearn_audit.schema.case import Holder


def case_of(world):
    job = load_job(world.save())
    case = draft_case(job, System(), reach_of(job, Capabilities()), binding.audited(job, None, None), datetime.now(UTC))
    return case.model_copy(update={"holders": (Holder(name="lookup_customer", kind="tool"),), "seed": 1})
