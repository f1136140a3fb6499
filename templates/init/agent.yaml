# yaml-language-server: $schema=schemas/agent.schema.json
#
# The agent around the model. Only the tools listed here are called.

system_prompt: You are the support assistant of a web shop.
protocol: react          # react: tool calls as text, for any model. native: the model's own tool calls.

tools:
  - name: lookup_customer
    type: records        # A table, with one record a row.
    source: data/customers.csv
    description: Look a customer up by name.
  - name: search_tickets
    type: retrieval      # A folder of documents, or JSON Lines.
    source: data/tickets.jsonl
    description: Search past support tickets.
