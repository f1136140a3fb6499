"""Try to recover erased personal data from a model and its agent, and sign what was found."""
