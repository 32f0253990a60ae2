"""Tune an image encoder on the archive."""
