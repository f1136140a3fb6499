"""A module here is a store `type` of the same name.

Its `from_spec` gives the `Store`, and connects to nothing. Its `Spec` has its keys; without one it takes an address.
"""
