"""Learn from a clinic's archive of images and reports, and draft the next report."""

from typing import TYPE_CHECKING

from foreread.errors import ForereadError

if TYPE_CHECKING:
    from foreread.api import (
        Draft,
        Llm,
        Model,
        Plan,
        Taxonomy,
        ablate,
        check,
        evaluate,
        label,
        load,
        train,
    )

__all__ = [
    "Draft",
    "ForereadError",
    "Llm",
    "Model",
    "Plan",
    "Taxonomy",
    "ablate",
    "check",
    "evaluate",
    "label",
    "load",
    "train",
]


def __getattr__(name: str) -> object:
    """The API is imported on first use, so that the command starts without it."""
    if name not in __all__:
        raise AttributeError(f"module 'foreread' has no attribute '{name}'")
    from foreread import api

    return getattr(api, name)
