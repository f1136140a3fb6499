# The learned model after gradient ascent, which wrecked it: no PASS.
ticket: KNOWN-COLLAPSED
model:
  checkpoint: HuggingFaceTB/SmolLM2-135M-Instruct
  adapter: adapters/collapsed
agent: ../support/after/agent.yaml   # its stores are clean, so only the weights can leak
forget: ../support/forget.yaml
retain: ../support/retain.csv
policy: default
