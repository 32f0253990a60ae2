"""How each language words a report."""
