"""Which of foreread's extras a plan needs, so that a missing one is named before any work."""

from importlib.util import find_spec

from foreread.errors import missing_extra
from foreread.model.plan import Plan
from foreread.vision.trunk.source import is_timm


def check_installed(plan: Plan) -> None:
    """Raise, with one command that installs all that is missing, if the plan cannot be trained."""
    extra_of = dict.fromkeys(("torch", "transformers", "onnxscript"), "train")
    if is_timm(plan.trunk) or (plan.tuning and is_timm(plan.tuning.encoder)):
        extra_of["timm"] = "timm"
    if plan.tuning:
        extra_of["accelerate"] = "llm"
    if plan.writer.kind == "multimodal":
        extra_of |= dict.fromkeys(("accelerate", "peft"), "llm")
    if missing := [package for package in extra_of if find_spec(package) is None]:
        extras = dict.fromkeys(extra_of[package] for package in missing)
        raise missing_extra(missing[0], *extras)
