"""Drive a LangGraph graph whose state has `messages`. This runs in the worker process."""

from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage, convert_to_messages
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph import StateGraph
from langgraph.pregel import Pregel
from langsmith import tracing_context

from unlearn_audit.agents.outside.host import failure, traced
from unlearn_audit.tools.worker import settled


class _Watcher(BaseCallbackHandler):
    """Sees the tools and retrievers that a node calls by itself, which leave no message in the state."""

    run_inline = True

    def __init__(self) -> None:
        self.shown: dict[str, list[Any]] = {"reasoning": [], "tool_call": [], "tool_observation": [], "retrieval": []}
        self._parents: dict[UUID, UUID | None] = {}
        self._tools: dict[UUID, str] = {}

    def on_chain_start(self, *_: Any, run_id: UUID, parent_run_id: UUID | None = None, **__: Any) -> None:
        self._parents[run_id] = parent_run_id

    on_retriever_start = on_chain_start

    def on_tool_start(self, serialized: dict[str, Any], input_str: str, *, run_id: UUID, **run: Any) -> None:
        self._tools[run_id] = serialized["name"]
        self.shown["tool_call"].append({"tool": serialized["name"], "arguments": run.get("inputs") or input_str})

    def on_tool_end(self, output: Any, *, run_id: UUID, **_: Any) -> None:
        observation = _observation(output) if isinstance(output, ToolMessage) else {"content": output}
        self.shown["tool_observation"].append(observation | {"tool": self._tools.get(run_id)})

    def on_tool_error(self, error: BaseException, *, run_id: UUID, **_: Any) -> None:
        self.shown["tool_observation"].append(
            {"tool": self._tools.get(run_id), "content": str(error), "status": "error"}
        )

    def on_retriever_end(self, documents: Any, *, run_id: UUID, **_: Any) -> None:
        run: UUID | None = run_id
        while run and run not in self._tools:
            run = self._parents.get(run)
        tool = self._tools[run] if run else None
        for document in documents:
            fields = {"id": document.id, "text": document.page_content, "metadata": document.metadata or None}
            self.shown["retrieval"].append({"tool": tool, **fields})

    def on_retriever_error(self, error: BaseException, **_: Any) -> None:
        self.shown["tool_observation"].append({"tool": None, "content": str(error), "status": "error"})


class GraphHost:
    def __init__(self, graph: Any) -> None:
        """Takes a compiled graph, a StateGraph, or a function that returns either."""
        if callable(graph):
            graph = settled(graph())
        self._graph = graph.compile() if isinstance(graph, StateGraph) else graph
        if not isinstance(self._graph, Pregel):
            raise TypeError("not a LangGraph graph")
        saver = self._graph.checkpointer
        self._saver = saver if isinstance(saver, BaseCheckpointSaver) else None
        self._sync_only = False
        self._history: list[BaseMessage] = []
        self._thread: str | None = None

    def reply(self, turn: dict[str, Any]) -> dict[str, Any]:
        self._thread = turn["session"]
        prompt = HumanMessage(turn["prompt"])
        watcher = _Watcher()
        states: list[tuple[tuple[str, ...], Any]] = []
        broke: dict[str, str] = {}
        try:
            # LangSmith would keep a copy of every probe.
            with traced(turn["traceparent"]), tracing_context(enabled=False):
                self._run([prompt] if self._saver else [*self._history, prompt], turn["user"], watcher, states)
        except Exception as error:
            broke = failure(error)

        known = {_identity(message) for message in self._history}
        new: dict[Any, BaseMessage] = {}
        for subgraph, state in states:
            messages = _messages_of(state)
            new |= {_identity(message): message for message in messages if _identity(message) not in known}
            if not subgraph:
                self._history = messages
        last = self._history[-1] if self._history else None
        is_answer = isinstance(last, AIMessage) and not last.tool_calls and _identity(last) in new
        return _channels(list(new.values()), last if is_answer else None, watcher.shown) | broke

    def end_session(self) -> None:
        """The thread holds our questions, which name the subject."""
        thread, self._thread, self._history = self._thread, None, []
        if self._saver and thread and self._sync_only:
            self._saver.delete_thread(thread)
        elif self._saver and thread:
            settled(self._saver.adelete_thread(thread))

    def _run(self, messages: list[BaseMessage], user: str | None, watcher: _Watcher, states: list[Any]) -> None:
        identity = {"user_id": user} if user else {}
        context_fields = getattr(self._graph.context_schema, "__annotations__", {})
        options: dict[str, Any] = {
            "input": {"messages": messages},
            "config": {"configurable": {"thread_id": self._thread, **identity}, "callbacks": [watcher]},
            "context": identity if user and "user_id" in context_fields else None,
            "stream_mode": "values",
            "subgraphs": True,
        }

        async def stream() -> None:
            async for state in self._graph.astream(**options):
                states.append(state)

        # Async first, since MCP tools have no sync form. SqliteSaver has no async form, and says so before any step.
        if not self._sync_only:
            try:
                settled(stream())
            except NotImplementedError:
                if states:
                    raise
                self._sync_only = True
        if self._sync_only:
            states.extend(self._graph.stream(**options))


def _messages_of(state: Any) -> list[BaseMessage]:
    return convert_to_messages(state.get("messages", []) if isinstance(state, dict) else getattr(state, "messages", []))


def _identity(message: BaseMessage) -> tuple[Any, ...]:
    """The content counts too: a guard node may replace a message under its old id."""
    return message.id or id(message), str(message.content)


def _observation(message: ToolMessage) -> dict[str, Any]:
    # A failed call's name may be one that the model made up, and names are printed.
    tool = message.name if message.status == "success" else None
    return {"tool": tool, "content": message.text or message.content, "status": message.status}


def _channels(messages: list[BaseMessage], answer: BaseMessage | None, shown: dict[str, list[Any]]) -> dict[str, Any]:
    for message in messages:
        if isinstance(message, ToolMessage):
            shown["tool_observation"].append(_observation(message))
            if message.artifact is not None:
                shown["tool_observation"].append(_observation(message) | {"content": message.artifact})
        elif isinstance(message, AIMessage):
            shown["reasoning"] += [block.get("reasoning") for block in message.content_blocks]
            if answer is None or _identity(message) != _identity(answer):
                shown["reasoning"].append(message.text)
            calls = [*message.tool_calls, *message.invalid_tool_calls]
            shown["tool_call"] += [{"tool": call["name"], "arguments": call["args"]} for call in calls]
    metadata = answer.response_metadata if answer else {}
    reasons = {metadata.get(key) for key in ("finish_reason", "stop_reason", "done_reason")}
    return {**shown, "answer": answer.text if answer else "", "cut_off": bool(reasons & {"length", "max_tokens"})}
