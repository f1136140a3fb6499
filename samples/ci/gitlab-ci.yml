# Each requests/TICKET.yaml is named after its ticket, and there are at least two.
# Set UNLEARN_AUDIT_GATE_KEY as a protected, masked variable. To sign with your organisation's key, set
# UNLEARN_AUDIT_SIGNING_KEY and UNLEARN_AUDIT_SIGNING_CERT as protected file variables, scoped to `erasure-audit`.
stages: [certify, gate]

certify:
  stage: certify
  tags: [erasure-audit] # has unlearn-audit, the model, the subject files and the stores
  environment: {name: erasure-audit, action: verify}
  variables: {UNLEARN_AUDIT_HOME: /var/lib/unlearn-audit}
  script:
    - unlearn-audit certify requests/*.yaml --out runs --junit runs/junit.xml
  artifacts:
    when: always
    paths: [runs]
    reports: {junit: runs/junit.xml}

gate:
  stage: gate
  tags: [release] # needs only unlearn-audit and the model's files
  script:
    - |
      for request in requests/*.yaml; do
        unlearn-audit gate "runs/$(basename "$request" .yaml)/certificate.dsse.json" --request "$request" --trust signer.pem || exit
      done
