"""What the columns say about the target when their effects simply add up: a ridge regression."""

import numpy as np

from nearkin.arrays import Array, Floats

_PENALTIES = np.logspace(-2, 4, 13)
_CAUTION = 1.4
"""Counts each degree of freedom this many times, as plain generalised cross-validation smooths too little."""

_MOST_CLASSES = 32
_MOST_COORDINATES = 8


def fit_trend(inputs: Array, target: Array, classifies: bool) -> Floats:
    """The effect of each centred input on a few coordinates, in units of the target's own spread."""
    if classifies:
        commonest = np.argsort(-np.bincount(target), kind="stable")[:_MOST_CLASSES]
        outputs = (target[:, None] == commonest).astype(np.float64)
    else:
        outputs = target[:, None].astype(np.float64)
    outputs -= outputs.mean(axis=0)
    outputs /= np.sqrt(outputs.var(axis=0).sum()) or 1
    inputs = inputs.astype(np.float64)
    effects = _ridge(inputs, outputs)
    fitted = inputs @ effects
    directions = np.linalg.eigh(fitted.T @ fitted)[1][:, ::-1]
    return effects @ directions[:, : np.clip(outputs.shape[1] - 1, 1, _MOST_COORDINATES)]


def _ridge(inputs: Floats, outputs: Floats) -> Floats:
    """Coefficients under the penalty that generalised cross-validation prefers."""
    powers, axes = _principal_axes(inputs)
    along = axes.T @ (inputs.T @ outputs)
    kept = powers / (powers + _PENALTIES[:, None])
    errors = np.square(outputs).sum() - (kept * (2 - kept)) @ (np.square(along).sum(axis=1) / powers)
    freedom = np.maximum(len(inputs) - 1 - _CAUTION * kept.sum(axis=1), 1e-9)
    return axes @ (along / (powers + _PENALTIES[np.argmin(errors / freedom**2)])[:, None])


def _principal_axes(inputs: Floats) -> tuple[Floats, Floats]:
    """Squared singular values and right singular vectors. The smaller Gram matrix is quicker than an SVD."""
    tall = len(inputs) >= inputs.shape[1]
    powers, axes = np.linalg.eigh(inputs.T @ inputs if tall else inputs @ inputs.T)
    powers, axes = powers[powers > 1e-6], axes[:, powers > 1e-6]
    return powers, axes if tall else inputs.T @ axes / np.sqrt(powers)
