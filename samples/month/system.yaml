# A request with no `ticket` and no `forget`: those come from the table.
agent:
  python: agent.py:answer
  trained_on_subject: false
retain: retain.csv
stores:
  - {name: shop, type: sql, source: data/shop.sqlite}
  - {name: support, type: files, source: data/support}
policy: quick
regime: gdpr
letter:
  sender: Example Shop Ltd
  contact: privacy@shop.example
