"""Many tickets against one system. Each keeps its own key, traces and certificate; what they share lives in memory.

certifying, scanning, gating   the jobs, each top to bottom

taking_up  the table's tickets, and a folder for each
together   what `certifying` and `scanning` both do
everyone   all tickets' subjects as one list, followed through the stores together
screening  takes the other tickets' people out of what a ticket stores
parting    and out of what it has learned
pooling    one search of a store for all, dealt out to the tickets
sharing    the system as one ticket sees it
overview   the page and the tables for a manager
"""
