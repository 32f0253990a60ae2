"""Both papers' ablations, on any archive."""
