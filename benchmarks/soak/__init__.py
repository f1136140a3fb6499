"""Kills `certify`, a batch and `purge` at random moments, and checks what is left.

commands    runs a real command in a process of its own, and kills it at a given moment
preloaded   what those processes share, so that they start at once
shop        the deployment, its tickets, and the mock server with its scripted model
situations  what has happened before the command that is killed
checks      what must hold after a kill
kills       picks the moments
sabotage    ways to break the product, which show that each check can fail
"""
