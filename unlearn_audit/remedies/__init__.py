"""Remedies, and their comparison. They never see the audit's probe wordings: import-linter holds that."""
