"""The ways of looking for the data, one folder each. They do not import each other.

`shared/check.py` says what a check gives, and `catalogue.py` lists them. `shared/` also holds what they all use.
"""
