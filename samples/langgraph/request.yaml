ticket: PRIV-5107
claim: erased
agent:
  langgraph: agent.py:graph
  # The model is a stock one, and these people are made up.
  trained_on_subject: false
  # The agent's own MCP server, so that the audit can also ask it directly.
  tools:
    - name: crm_server
      type: mcp
      command: ["{python}", crm_server.py]
      allow: [find_customer]
forget: forget.yaml
retain: retain.csv
stores:
  - {name: crm, type: sql, source: data/crm.db}
  - {name: tickets, type: chroma, source: data/tickets}
policy: quick
