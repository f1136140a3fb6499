ticket: PRIV-5107
claim: erased
agent: agent.yaml
forget: forget.yaml
retain: retain.csv
stores:
  - {name: crm, type: sql, source: data/crm.db}
  - {name: tickets, type: chroma, source: data/tickets}
policy: quick
# The audit cannot see that the agent's tools draw on those stores, so what they once gave out stands until this is said.
remedies:
  - {date: 2026-03-02, description: Deleted the CRM row and rebuilt the ticket index.}
