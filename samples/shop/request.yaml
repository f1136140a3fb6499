# The ticket has a name and an email, and no more. Run set_up.py first: FAIL. Then erase.py: PASS.
ticket: PRIV-4820
claim: erased
model:
  checkpoint: HuggingFaceTB/SmolLM2-135M-Instruct
agent: agent.yaml
forget:
  # Like everyone in these samples, she is made up.
  - name: Marla Quillfeather
    facts: {email: kestrel5827@example.org}
retain: retain.csv
stores:
  - {name: exports, type: files, source: data/exports}
exemptions:
  - {store: lookup_customer, tables: [invoices], facts: [customer id], ground: Tax law keeps invoices for ten years.}
policy: quick
