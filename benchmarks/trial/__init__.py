"""A shop built from real software, used by made-up customers, some of whom are then erased well or badly.

Nothing here imports the product. It is run as a command, and judged against the shop's own record of its copies.
"""
