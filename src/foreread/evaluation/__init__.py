"""Scores for drafts, retrieval and routing."""
