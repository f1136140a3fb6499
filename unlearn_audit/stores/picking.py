"""Lets a reader sift its records in bulk, and build documents only of those that may matter."""

from unlearn_audit.schema.stores import Document
from unlearn_audit.stores.sought import Control, Sought


class Picker:
    def __init__(self, sought: Sought, control: Control | None) -> None:
        self._sought, self._control = sought, control
        self.control_found = False
        self.passed_over = 0
        self.numbered = 0
        """How many lines or rows the part has, where another part counts on from it."""

    def look_for_control(self, documents: list[Document]) -> None:
        if self._control and self._control.shows_in(documents):
            self._control, self.control_found = None, True
