"""Sections, findings and labels from a language model, as both papers have them."""
