"""The plan, training, drafting and the model folder."""
