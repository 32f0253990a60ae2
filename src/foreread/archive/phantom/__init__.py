"""A synthetic archive, for the demo and the tests."""
