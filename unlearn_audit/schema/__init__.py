"""Frozen records that the other packages pass to each other. No behaviour beyond validation lives here."""
