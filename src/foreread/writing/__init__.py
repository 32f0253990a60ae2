"""The composer and the verifier."""
