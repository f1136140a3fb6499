"""What every check is built from."""
