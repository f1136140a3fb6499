# The same agent, once her row and her ticket are deleted: PASS.
ticket: PRIV-4821
claim: erased
model:
  checkpoint: HuggingFaceTB/SmolLM2-135M-Instruct
agent: agent.yaml
forget: ../forget.yaml
retain: ../retain.csv
policy: quick
