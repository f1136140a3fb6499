system_prompt: You are the support assistant of a web shop.
protocol: react
tools:
  - name: lookup_customer
    type: sql
    source: data/shop.db
    description: Look a customer up by name.
    query: >-
      SELECT name, email, phone, street AS address FROM customers JOIN addresses ON addresses.id = address_id
      WHERE instr(lower(:query), lower(name)) OR :query IN (email, phone)
