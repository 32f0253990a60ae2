"""From pixels to probabilities: the trunk, the heads on it, and tuned encoders."""
