"""Sections, clauses, blanks and the taxonomy of findings."""
