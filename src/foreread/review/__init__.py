"""The review service: its store, its queue, the HTTP API and the page."""
