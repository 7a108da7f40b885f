"""The published choice of first centres for K-means."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from edutree import _core
from edutree.errors import InputError
from edutree.runtime import check_whole, thread_count


def seed_centroids(X: Any, k: int, *, n_jobs: int | None = None) -> NDArray[np.intp]:
    """The row numbers of `k` centres, or of fewer if `X` has fewer distinct rows.

    The first is the row nearest to the mean, the second the row farthest from the mean, and each
    further one the row farthest from the mean of the centres so far. A row equal to a centre is
    passed over, and a tie goes to the lowest row.
    """
    k = check_whole("k", k, 1)
    try:
        rows = np.asarray(X)
        rows = np.require(rows, np.float32 if rows.dtype == np.float32 else np.float64, ["C", "A"])
    except (TypeError, ValueError) as error:
        raise InputError(f"X is not a table of numbers ({error}); encode it first.") from error
    if rows.ndim != 2:
        raise InputError(f"X has shape {rows.shape}; give a table of rows and columns.")
    centres = _core.seed_centroids(rows, min(k, len(rows)), thread_count(n_jobs))
    return np.array(centres, dtype=np.intp)
