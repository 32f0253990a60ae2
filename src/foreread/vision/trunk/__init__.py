"""The pretrained image model that every head shares, and the cache of its features."""
