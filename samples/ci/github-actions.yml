# .github/workflows/erasure.yml. Each requests/TICKET.yaml is named after its ticket, and there are at least two.
name: erasure
on: workflow_dispatch
permissions:
  contents: read
env:
  UNLEARN_AUDIT_GATE_KEY: ${{ secrets.UNLEARN_AUDIT_GATE_KEY }}
jobs:
  certify:
    runs-on: self-hosted # has unlearn-audit, the model, the subject files and the stores
    env:
      UNLEARN_AUDIT_HOME: /var/lib/unlearn-audit
      UNLEARN_AUDIT_SIGNING_KEY: ${{ secrets.UNLEARN_AUDIT_SIGNING_KEY }}
      UNLEARN_AUDIT_SIGNING_CERT: ${{ secrets.UNLEARN_AUDIT_SIGNING_CERT }}
      UNLEARN_AUDIT_KEY_PASSPHRASE: ${{ secrets.UNLEARN_AUDIT_KEY_PASSPHRASE }}
    steps:
      - uses: actions/checkout@v4
      - run: unlearn-audit certify requests/*.yaml --out runs --junit runs/junit.xml --markdown "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: always()
        with: {name: certificates, path: runs}
  gate:
    needs: certify
    runs-on: self-hosted # needs only unlearn-audit and the model's files
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: {name: certificates, path: runs}
      - run: |
          for request in requests/*.yaml; do
            unlearn-audit gate "runs/$(basename "$request" .yaml)/certificate.dsse.json" --request "$request" --trust signer.pem
          done
