"""The small models on the trunk's features: routers and finding classifiers."""
