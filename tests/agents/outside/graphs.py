"""Real LangGraph graphs around a scripted model."""

import os
import sqlite3
from pathlib import Path

from langchain_core.documents import Document
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.retrievers import BaseRetriever
from langchain_core.tools import tool
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition


class Tickets(BaseRetriever):
    def _get_relevant_documents(self, query, *, run_manager):
        return [Document("Ann Lee rang.", id="t1")]


@tool
def crm(name: str) -> dict:
    """Look a customer up."""
    if name == "down":
        raise ConnectionError("no database for Zofia")
    Tickets().invoke(name)
    return {"name": name, "plan": "gold"}


def model(state, config):
    last = state["messages"][-1]
    if isinstance(last, ToolMessage):
        if "crash" in last.text:
            raise RuntimeError("Zofia")
        asked = sum(message.type == "human" for message in state["messages"])
        return {"messages": AIMessage(f"Question {asked} of {config['configurable'].get('user_id')}.")}
    call = {"name": "crm", "args": {"name": last.text}, "id": last.id}
    return {"messages": AIMessage([{"type": "reasoning", "reasoning": "I will look."}], tool_calls=[call])}


builder = StateGraph(MessagesState)
builder.add_node("model", model).add_node("tools", ToolNode([crm], handle_tool_errors=True))
builder.add_edge(START, "model").add_conditional_edges("model", tools_condition).add_edge("tools", "model")


def checkpointed():
    connection = sqlite3.connect(os.environ["CHECKPOINTS"], check_same_thread=False)
    return builder.compile(checkpointer=SqliteSaver(connection))


def black_box(prompt):
    """Answers only, and is seen into through OpenInference's own instrumentation."""
    from openinference.instrumentation.langchain import LangChainInstrumentor

    from tests.agents.outside.mocks import otlp_tracing

    LangChainInstrumentor().instrument(tracer_provider=otlp_tracing(Path(os.environ["SPANS"])))
    return builder.compile().invoke({"messages": [prompt]})["messages"][-1].text
