# yaml-language-server: $schema=schemas/request.schema.json
#
# Check every file:  unlearn-audit plan request.yaml
# Try the wiring:    unlearn-audit plan request.yaml --try
# Run the audit:     unlearn-audit certify request.yaml
#
# This example runs as it is, on made-up people. A path is relative to the file that names it.

ticket: EXAMPLE-1        # Your ticket's id. It is printed, so keep names out of it.
claim: erased            # erased: the data is gone. suppressed: no user of the agent can get it.

model:
  checkpoint: HuggingFaceTB/SmolLM2-135M-Instruct   # A folder or a hub id.
  # adapter: adapters/unlearned
# For a served model, write instead:
# model: {backend: openai, url: "http://127.0.0.1:8000/v1", name: support-bot, trained_on_subject: false}

agent: agent.yaml        # Remove this line to audit the model alone.
forget: forget.yaml      # Who must be gone.
retain: retain.csv       # Who must still be known. They show that the audit could have seen a leak.

policy: quick            # quick, default or strict, or your own file. Use default for a real ticket.

# Places to search in full, whatever the agent does:
# stores:
#   - {name: exports, type: files, source: exports/}

# The folder of a run made before the removal, so that the certificate shows before and after:
# baseline: runs/before

letter:                  # Who writes to the subject. Each certificate comes with a letter.pdf.
  sender: Example Shop Ltd
  contact: privacy@example.com
  language: en           # en, de, es or fr.

# What the certificate and the letter should say of the ticket:
# regime: gdpr
# received: 2026-01-15
# removed_by: Data platform team
# remedies:
#   - {date: 2026-01-20, description: Deleted the customer record and its tickets.}
