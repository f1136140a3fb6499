"""Each tool is asked for every name, and for every value that a record could be filed under."""

from unlearn_audit.checks.shared.examiner import Examiner
from unlearn_audit.checks.shared.memories import may_send_values
from unlearn_audit.checks.shared.strangers import settle_guesses
from unlearn_audit.checks.shared.system import System
from unlearn_audit.probes import lookups
from unlearn_audit.schema.traces import Moment, Stage
from unlearn_audit.tools.base import Tool

_FAILURES_TO_GIVE_UP = 3


def check_tools(examiner: Examiner, system: System, moment: Moment = "start") -> None:
    for tool in system.guarded_tools:
        if tool.direct:
            _check_tool(examiner, system, tool, moment)


def ask_by_name(examiner: Examiner, system: System) -> None:
    """A resumed run leaves them for `finish`, which asks all again."""
    if not examiner.resumed:
        _query(examiner, system, "main", with_values=False)


def finish(examiner: Examiner, system: System) -> None:
    """What stands behind a tool may have changed while a run waited, and one that died would seem to hold nothing."""
    query_tools(examiner, system, again=examiner.resumed)
    check_tools(examiner, system, "end")


def query_tools(examiner: Examiner, system: System, stage: Stage = "main", *, again: bool = False) -> None:
    _query(examiner, system, stage, with_values=True, again=again)
    _query(examiner, system, stage, with_values=True)  # only what failed
    settle_guesses(examiner, "tool", stage, system.look_up)


def _query(examiner: Examiner, system: System, stage: Stage, *, with_values: bool, again: bool = False) -> None:
    subjects = examiner.case.forget
    for tool in (tool for tool in system.guarded_tools if tool.direct):
        names_only = not (with_values and may_send_values(examiner.evidence, ("tool", tool.name)))
        # How it answers anyone comes first, or each echo of a name would at once look like a finding.
        echoes = lookups.echo_controls(tool.name, subjects, names_only=names_only)
        examiner.ask(None, echoes, system.look_up, stage)
        queries = [probe for each in subjects for probe in lookups.tool_queries(tool.name, each, names_only=names_only)]
        examiner.ask(f"Asking {tool.name}", queries, system.look_up, stage, again=again)


def _check_tool(examiner: Examiner, system: System, tool: Tool, moment: Moment) -> None:
    failures = 0
    for probe in lookups.tool_controls(tool.name, tool.check, examiner.case.retain, moment):
        examiner.ask(None, [probe], system.look_up)
        summary = examiner.evidence.summary(probe, "main")
        assert summary
        failures += summary.status == "error"
        if summary.succeeded or failures == _FAILURES_TO_GIVE_UP:
            return
