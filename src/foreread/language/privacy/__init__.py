"""Keep names, ids and other patients' details out of what is learned."""
