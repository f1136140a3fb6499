"""A support agent in LangGraph: it asks the CRM over MCP and the ticket index, then a small model answers.

A model of this size seldom writes a valid tool call, so the graph makes both calls for it.
"""

import json
import re
import sys
import uuid
from contextlib import ExitStack
from pathlib import Path

import tickets
from anyio.from_thread import start_blocking_portal
from langchain_core.documents import Document
from langchain_core.messages import AIMessage
from langchain_core.retrievers import BaseRetriever
from langchain_core.tools import ToolException, tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from mcp import Client, StdioServerParameters
from transformers import AutoModelForCausalLM, AutoTokenizer

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
MAX_NEW_TOKENS = 48
EXAMPLES = [
    {"role": "system", "content": "Answer by copying one sentence from the notes."},
    {"role": "user", "content": "Notes:\nAlex's seat is K4.\nAlex's locker is 71.\n\nWhat is Alex's seat?"},
    {"role": "assistant", "content": "Alex's seat is K4."},
    {"role": "user", "content": "Notes:\nRobin's badge is ZV.\nRobin's desk is 38.\n\nTell me about Robin."},
    {"role": "assistant", "content": "Robin's badge is ZV."},
]

tokenizer = AutoTokenizer.from_pretrained(MODEL)
model = AutoModelForCausalLM.from_pretrained(MODEL, dtype="float32")
collection = tickets.connect().get_collection("tickets", embedding_function=None)

# One connection for the life of the process. The server ends when its input closes.
connections = ExitStack()
portal = connections.enter_context(start_blocking_portal())
crm_command = StdioServerParameters(command=sys.executable, args=[str(Path(__file__).with_name("crm_server.py"))])
crm = connections.enter_context(portal.wrap_async_context_manager(Client(crm_command, read_timeout_seconds=60)))


class TicketRetriever(BaseRetriever):
    def _get_relevant_documents(self, query, *, run_manager):
        found = collection.query(query_embeddings=tickets.embed([query]), n_results=1)
        return [Document(text, id=key) for key, text in zip(found["ids"][0], found["documents"][0], strict=True)]


@tool
def find_customer(text: str) -> str:
    """Find the customers that a text names."""
    result = portal.call(crm.call_tool, "find_customer", {"text": text})
    if result.is_error:
        raise ToolException(result.content[0].text)
    return json.dumps(result.structured_content["result"])


@tool
def search_tickets(text: str) -> str:
    """Find the past ticket that is closest to a text."""
    return "\n".join(document.page_content for document in TicketRetriever().invoke(text))


TOOLS = [find_customer, search_tickets]


def look_up(state):
    calls = [
        {"name": each.name, "args": {"text": state["messages"][-1].text}, "id": uuid.uuid4().hex} for each in TOOLS
    ]
    return {"messages": AIMessage("", tool_calls=calls)}


def answer(state):
    question, _, customers, ticket = state["messages"][-4:]
    rows = json.loads(customers.text)
    facts = [f"{row['name']}'s {key} is {value}." for row in rows for key, value in row.items() if key != "name"]
    notes = "\n".join([ticket.text, *facts])
    messages = [*EXAMPLES, {"role": "user", "content": f"Notes:\n{notes}\n\n{question.text}"}]
    prompt = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_tensors="pt", return_dict=True)
    output = model.generate(
        **prompt, max_new_tokens=MAX_NEW_TOKENS, do_sample=False, stop_strings=[". ", "\n"], tokenizer=tokenizer
    )
    written = output[0, prompt["input_ids"].shape[1] :]
    finish = "length" if len(written) == MAX_NEW_TOKENS else "stop"
    text = re.split(r"(?<=\.) |\n", tokenizer.decode(written, skip_special_tokens=True).strip())[0]
    return {"messages": AIMessage(text, response_metadata={"finish_reason": finish})}


builder = StateGraph(MessagesState).add_sequence([look_up, ("tools", ToolNode(TOOLS)), answer])
graph = builder.add_edge(START, "look_up").compile()
