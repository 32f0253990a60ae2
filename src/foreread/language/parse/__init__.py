"""Cut text into sentences, clauses and phrases."""
