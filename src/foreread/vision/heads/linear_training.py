"""Fit a linear head to any convex loss."""

from collections.abc import Callable

import numpy as np
import torch
from scipy.optimize import minimize
from torch import Tensor

from foreread.study import Flags, Floats, Indices
from foreread.vision.heads.linear import Linear

# Slight: it only keeps the bias finite for a label that every case has, or none.
_BIAS_PENALTY = 0.01


def fit_linear(
    vectors: Floats, outputs: int, loss: Callable[[Tensor], Tensor], penalty: float
) -> Linear:
    """Minimise the summed `loss` of the scores, plus `penalty` / 2 times the squared weights."""
    inputs = np.column_stack([vectors, np.ones(len(vectors), np.float32)])
    decay = np.append(np.full(vectors.shape[1], penalty), _BIAS_PENALTY)[:, None]
    # The vectors are principal components, so this diagonal is close to the whole curvature.
    step = (0.1 * np.einsum("ij,ij->j", inputs, inputs)[:, None] + decay) ** -0.5
    features = torch.from_numpy(inputs)

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = flat.reshape(-1, outputs) * step
        tracked = torch.tensor(weights, dtype=torch.float32, requires_grad=True)
        value = loss(features @ tracked).double().sum()
        gradient = torch.autograd.grad(value, tracked)[0].numpy() + decay * weights
        return value.item() + (decay * weights**2).sum() / 2, (gradient * step).ravel()

    start = np.zeros(inputs.shape[1] * outputs)
    options = {"maxiter": 80, "ftol": 1e-6}
    best = minimize(objective, start, jac=True, method="L-BFGS-B", options=options)
    weights = (best.x.reshape(-1, outputs) * step).astype(np.float32)
    return Linear(weight=weights[:-1], bias=weights[-1])


def held_out_scores(
    fit: Callable[[Flags], Callable[[Floats], Floats]], vectors: Floats, folds: Indices
) -> Floats:
    """Each row's scores from a head that was fitted to the other folds."""
    parts = [fit(folds != fold)(vectors[folds == fold]) for fold in np.unique(folds)]
    return np.concatenate(parts)[np.argsort(np.argsort(folds, kind="stable"))]
