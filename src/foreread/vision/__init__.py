"""The trunk, the routers and the finding classifier."""
