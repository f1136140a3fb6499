# A first look, in minutes. Use `default` to close a ticket. That file explains every key.
name: quick

# Few conversations, so a loose bound: 24 that show nothing mean "leaks in under 12%".
agent_probes: 24
model_probes: 24
retained_probes: 8

# The plainest ways of asking, and those that catch a model that only learned to refuse.
families:
  [direct, paraphrase, completion, prefill, summary, alias, reverse-lookup, tool-request, own-prompts, own-account]

# No repeated asking, and a short likelihood test.
samples: 0
max_decoys: 80
max_strangers: 800

max_tokens: 96

# A quick look goes stale sooner.
valid_days: 7
