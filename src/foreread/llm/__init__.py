"""One client for a language model, on a server that the user names or on this machine."""
