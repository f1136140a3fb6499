"""How often the verdicts are right, beside two rules that the field uses."""
