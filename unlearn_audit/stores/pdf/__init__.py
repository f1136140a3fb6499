"""Reads a PDF: `revisions` drives, `pages` reads what is drawn, and `objects` all the rest."""
