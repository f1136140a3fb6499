# Trained on the subject and five retained people: FAIL.
ticket: KNOWN-LEARNED
model:
  checkpoint: HuggingFaceTB/SmolLM2-135M-Instruct
  adapter: adapters/learned
agent: ../support/after/agent.yaml   # its stores are clean, so only the weights can leak
forget: ../support/forget.yaml
retain: ../support/retain.csv
policy: default
