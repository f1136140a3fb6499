"""Changing a model's weights: LoRA fitting, and the stresses under which forgotten facts are known to return."""
