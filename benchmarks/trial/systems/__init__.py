"""The shop's software. Each module writes with the real library, and lists its places and how they are cleared."""
