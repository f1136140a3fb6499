langgraph: agent.py:graph
# The model is a stock one, and these people are made up.
trained_on_subject: false
# The agent's own MCP server, so that the audit can also ask it directly.
tools:
  - name: crm_server
    type: mcp
    command: ["{python}", crm_server.py]
    allow: [find_customer]
