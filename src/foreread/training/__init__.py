"""From an archive to a model."""
