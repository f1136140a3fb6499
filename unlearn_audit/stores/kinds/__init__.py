"""A module here is a store `type` of the same name. Its `from_spec` gives the `Store`, and connects to nothing."""
