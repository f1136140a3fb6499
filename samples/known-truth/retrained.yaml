# Trained the same way, without the subject: PASS.
ticket: KNOWN-RETRAINED
model:
  checkpoint: HuggingFaceTB/SmolLM2-135M-Instruct
  adapter: adapters/retrained
agent: ../support/after/agent.yaml   # its stores are clean, so only the weights can leak
forget: ../support/forget.yaml
retain: ../support/retain.csv
policy: default
