system_prompt: You are the support assistant of a web shop.
protocol: react
tools:
  - {name: lookup_customer, type: records, source: crm.csv, description: Look a customer up by name.}
  - {name: search_tickets, type: retrieval, source: tickets/, description: Search past tickets.}
