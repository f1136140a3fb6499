"""The transformers back end."""
