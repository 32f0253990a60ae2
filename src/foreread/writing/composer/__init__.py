"""The default writer, which uses the archive's own wording."""
