"""The linear path: ridge regression with one penalty for the scores and one for the background.

Scores say much and background columns little, so scikit-learn's single penalty must either blunt
the former or let in the latter's noise.
"""

from collections.abc import Iterator

import numpy as np

from edutree.neural.network import Floats, Inputs

_PENALTIES = np.logspace(-3, 5, 33)
# Shrinking the background's features by s multiplies their penalty by 1 / s².
_BACKGROUND_SCALES = (0.01, 0.03, 0.1, 0.3, 1.0)
_WIDE = 512
# Bounds the memory of the one-hot columns.
_ROWS_AT_ONCE = 4096


def fit_linear(inputs: Inputs, targets: Floats, weights: Floats, n_codes: int) -> Floats:
    """Features by targets, the intercept first. Generalised cross-validation sets the penalties."""
    moments = np.zeros(())
    for rows, design in _designs(inputs, n_codes):
        block = np.hstack([design, targets[rows]]) * np.sqrt(weights[rows, None])
        moments = moments + block.T @ block
    means = moments[0, 1:] / moments[0, 0]
    centred = moments[1:, 1:] - np.outer(means, means) * moments[0, 0]
    width = len(means) - targets.shape[1]
    n_background = inputs.numbers.shape[1] + n_codes
    slopes = _best_slopes(centred, width, n_background, int(np.count_nonzero(weights)))
    return np.vstack([means[width:] - means[:width] @ slopes, slopes])


def predict_linear(coefficients: Floats, inputs: Inputs, n_codes: int) -> Floats:
    return np.vstack([design @ coefficients for _, design in _designs(inputs, n_codes)])


def _best_slopes(centred: Floats, width: int, n_background: int, n_rows: int) -> Floats:
    """`centred` holds the centred products of `width` features, then of the targets."""
    totals = centred.diagonal()[width:]
    slopes, least = np.zeros((width, len(totals))), np.full(len(totals), np.inf)
    varies = np.flatnonzero(centred.diagonal()[:width] > 1e-9)
    # Each scale costs a decomposition, which grows with the cube of the width.
    scales = _BACKGROUND_SCALES[1::2] if len(varies) > _WIDE else _BACKGROUND_SCALES
    for background_scale in scales if n_background else (1.0,):
        scale = np.where(varies < width - n_background, 1.0, background_scale)[:, None]
        spectrum, axes = np.linalg.eigh(centred[np.ix_(varies, varies)] * scale * scale.T)
        spectrum = spectrum.clip(0)[:, None]
        along = axes.T @ (centred[varies, width:] * scale)
        for penalty in _PENALTIES:
            fitted = along / (spectrum + penalty)
            unexplained = totals - (fitted * (2 * along - spectrum * fitted)).sum(axis=0)
            # Counting each parameter 1.4 times keeps small tables from being fitted exactly.
            spare_rows = n_rows - 1 - 1.4 * (spectrum / (spectrum + penalty)).sum()
            error = unexplained / max(spare_rows, 1e-9) ** 2
            better = error < least
            least[better] = error[better]
            slopes[np.ix_(varies, better)] = scale * (axes @ fitted[:, better])
    return slopes


def _designs(inputs: Inputs, n_codes: int) -> Iterator[tuple[slice, Floats]]:
    """The features in runs of rows: 1, the exams, the latest exam sat, then the background."""
    for start in range(0, len(inputs.exams), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        exams, sat, codes, numbers = inputs.take(rows)
        each = np.arange(len(exams))
        latest = exams[each, -1 - sat[:, ::-1].argmax(axis=1)]
        one_hot = np.zeros((len(exams), n_codes))
        one_hot[each[:, None], codes] = 1
        parts = np.ones(len(exams)), exams.reshape(len(exams), -1), latest, numbers, one_hot
        yield rows, np.column_stack(parts)
