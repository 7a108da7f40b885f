"""Sparse matrices, made dense a few columns or rows at a time. Only their bins are kept whole."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edutree.encoding import Encoder, Schema
from edutree.encoding.encoder import CELLS_AT_ONCE
from edutree.encoding.frames import refuse_empty
from edutree.errors import InputError
from edutree.primitives.bins import Bins

_MAX_CELLS = 2**31 - 1


def check_sparse(X: Any) -> Any:
    """`X` in a form whose rows can be picked."""
    if X.ndim != 2:
        raise InputError(f"X has {X.ndim} dimension(s), where rows and columns are needed.")
    refuse_empty(X.shape)
    return X.tocsr()


def learn_sparse(
    X: Any, threads: int
) -> tuple[Encoder, Bins, NDArray[np.float32], NDArray[np.uint8]]:
    """The encoder, the bins, their centres and the binned rows, all as for the dense matrix."""
    n_rows, width = X.shape
    if n_rows * width > _MAX_CELLS:
        raise InputError(
            f"X has {n_rows:,} rows by {width:,} columns. A forest keeps a byte for each cell, "
            f"zero or not, and takes at most {_MAX_CELLS:,}; use fewer rows or columns."
        )
    by_column, step = X.tocsc(), max(1, CELLS_AT_ONCE // n_rows)
    binned, shifts, edges, centres = np.empty(X.shape, dtype=np.uint8), [], [], []
    for start in range(0, width, step):
        block = by_column[:, start : start + step].toarray()
        encoder, matrix = Encoder.learn(block)
        bins, block_centres = Bins.learn(matrix, threads)
        binned[:, start : start + step] = bins.apply(matrix, threads)
        shifts += [replace(shift, feature=start + shift.feature) for shift in encoder.shifts]
        edges.append(bins.edges)
        centres.append(block_centres)
    encoder = Encoder(Schema.of_numbers(width), tuple(shifts))
    return encoder, Bins(np.concatenate(edges)), np.concatenate(centres), binned


def dense_batches(X: Any) -> Iterator[NDArray[Any]]:
    """Runs of rows, so that memory does not grow with the matrix."""
    by_row = check_sparse(X)
    step = max(1, CELLS_AT_ONCE // X.shape[1])
    return (by_row[start : start + step].toarray() for start in range(0, X.shape[0], step))
