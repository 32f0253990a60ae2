"""From held-out scores to probabilities, and from those to thresholds."""

import numpy as np
from scipy.optimize import minimize

from foreread.study import Flags, Floats
from foreread.vision.heads.linear import sigmoid

# No threshold is lower: a label with a poor F1 would be called present nearly everywhere.
_LOWEST_THRESHOLD = 0.18


def logistic(features: Floats, truth: Flags, prior: Floats) -> tuple[Floats, float]:
    """Weights of zero or more, and an offset. With few cases the weights stay near `prior`."""
    positives, negatives = truth.sum(), (~truth).sum()
    # Platt's soft targets keep a small, cleanly separated sample from claiming certainty.
    target = np.where(truth, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    inputs = np.column_stack([features, np.ones(len(truth))])

    def objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores, pull = inputs @ weights, np.append(weights[:-1] - prior, 0)
        loss = (np.logaddexp(0, scores) - target * scores).sum() + pull @ pull / 2
        return loss, inputs.T @ (sigmoid(scores) - target) + pull

    bounds = [(0, None)] * len(prior) + [(None, None)]
    best = minimize(objective, np.append(prior, 0.0), jac=True, bounds=bounds).x
    return best[:-1].astype(np.float32), float(best[-1])


def threshold(probabilities: Floats, truth: Flags) -> float:
    """The probability from which to call a label present for the best F1: half that F1.

    That holds for calibrated probabilities. It is steadier on a few dozen
    positives than the cut at which the best F1 happened to fall.
    """
    ranked = truth[np.argsort(-probabilities, kind="stable")]
    f1 = 2 * np.cumsum(ranked) / (np.arange(1, len(truth) + 1) + truth.sum())
    return max(float(f1.max()) / 2, _LOWEST_THRESHOLD)
