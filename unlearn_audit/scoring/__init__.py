"""From stored traces to a result. Pure functions: nothing here calls a model, a tool or the disk.

`reading` turns one trace into the facts that it shows, `tally` gathers the readings, and `verdict` draws the result
from the tally. The other modules each work out one part of that result.
"""
