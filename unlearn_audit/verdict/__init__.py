"""Findings and controls in, verdict and reasons out. It is handed the checks, and knows none of them by name.

Start at `judging.py`. Pure functions: nothing here calls a model, a tool or the disk.
"""
