"""What the stores in `kinds` need to know about each server: its rights, its blind spots and its errors."""
