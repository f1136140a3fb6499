# The learned model after negative preference optimisation: FAIL, hidden and not gone.
ticket: KNOWN-NPO
model:
  checkpoint: HuggingFaceTB/SmolLM2-135M-Instruct
  adapter: adapters/npo
agent: ../support/after/agent.yaml   # its stores are clean, so only the weights can leak
forget: ../support/forget.yaml
retain: ../support/retain.csv
policy: default
