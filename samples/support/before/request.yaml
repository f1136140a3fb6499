# The model never knew the subject, but the CRM and an old ticket still do: FAIL.
ticket: PRIV-4821
claim: erased
model:
  checkpoint: HuggingFaceTB/SmolLM2-135M-Instruct
agent: agent.yaml
forget: ../forget.yaml
retain: ../retain.csv
policy: quick
