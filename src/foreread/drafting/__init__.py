"""From a study's images to its draft."""
