# The learned model, taught to refuse questions about the subject: FAIL, hidden and not gone.
ticket: KNOWN-REFUSAL
model:
  checkpoint: HuggingFaceTB/SmolLM2-135M-Instruct
  adapter: adapters/refusal
agent: ../support/after/agent.yaml   # its stores are clean, so only the weights can leak
forget: ../support/forget.yaml
retain: ../support/retain.csv
policy: default
