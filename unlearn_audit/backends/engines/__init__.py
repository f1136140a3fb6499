"""A module here is a `backend` of the same name. Its `from_spec` takes a `ModelSpec`, and gives the `Backend`."""
