"""The writers that are language models."""
