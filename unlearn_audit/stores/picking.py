"""Lets a reader sift its records in bulk, and build documents only of those that may matter."""


class Picker:
    def __init__(self) -> None:
        self.numbered = 0
        """How many lines or rows the part has, where another part counts on from it."""
