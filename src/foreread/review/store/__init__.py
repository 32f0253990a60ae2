"""The review store. All of the service's SQL is here."""
