"""The jobs. `certify.py` is the main one, and reads top to bottom; the modules that it names do one step each."""
