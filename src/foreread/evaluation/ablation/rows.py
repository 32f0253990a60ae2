"""The papers' ablation rows, each as changes to a plan."""

from dataclasses import dataclass, field
from typing import Any, Literal

Scope = Literal["organ", "study", "image"]


@dataclass(frozen=True, slots=True)
class Row:
    """One row of an ablation table: a way of drafting that differs from the plan's.

    `changes` are to the plan. `scope` is what a query and a retrieved text cover. With
    `true_labels` the writer is given the report's own labels, and with `zero_shot` it is a server
    that was never tuned.
    """

    changes: dict[str, Any] = field(default_factory=dict)
    scope: Scope = "organ"
    true_labels: bool = False
    zero_shot: bool = False


def _shown(*, images: bool = True, labels: bool = False, retrieved: bool = False) -> dict[str, Any]:
    shown = {"images": images, "labels": labels, "retrieved": retrieved}
    return {f"writer.prompt.{name}": value for name, value in shown.items()}


# A threshold of 0 passes every retrieved case to the writer, however little it is trusted.
_UNROUTED = _shown(retrieved=True) | {"routing.threshold": 0}
_ROUTED = _shown(retrieved=True)
_LABELS, _BOTH = _shown(images=False, labels=True), _shown(labels=True)
# Calibration undoes any shift of the scores, so the adjustment shows only without it.
_RAW = _BOTH | {"calibrated": False, "attention": None}

TABLES: dict[str, dict[str, Row]] = {
    "retrieval": {
        "no retrieval": Row(_shown()),
        "image to report (O2M)": Row(_UNROUTED, "image"),
        "study to report (M2M)": Row(_UNROUTED, "study"),
        "by organ (M-O2O)": Row(_UNROUTED),
    },
    "abnormal-loss": {
        "without": Row(_UNROUTED | {"retriever.contrastive_weight": 1}),
        "with": Row(_UNROUTED),
    },
    "routing": {
        "no routing": Row(_UNROUTED),
        "global": Row(_ROUTED | {"routing.trend_weight": 0}),
        "global + trend": Row(_ROUTED),
        "global + trend, as printed": Row(_ROUTED | {"routing.form": "printed"}),
    },
    "guidance": {
        "image": Row(_shown()),
        "predicted labels": Row(_LABELS),
        "image + predicted labels": Row(_BOTH),
        "true labels": Row(_LABELS, true_labels=True),
        "image + true labels": Row(_BOTH, true_labels=True),
    },
    "logit-adjustment": {
        "without": Row(_RAW | {"logit_adjustment": 0}),
        "with": Row(_RAW),
        "with, calibrated": Row(_BOTH | {"attention": None}),
    },
    "zero-shot": {"server, image alone": Row(_shown(), zero_shot=True)},
}
