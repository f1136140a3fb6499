"""What to ask. Wordings are data, in `families/`; this package fills them in and shares out the budget."""
