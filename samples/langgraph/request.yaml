ticket: PRIV-5107
claim: erased
agent: agent.yaml
forget: forget.yaml
retain: retain.csv
stores:
  - {name: crm, type: sql, source: data/crm.db}
  - {name: tickets, type: chroma, source: data/tickets}
policy: quick
