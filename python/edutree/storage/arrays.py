"""Arrays as `.npy` members of the model's zip."""

import math
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

# Read piece by piece, so that a large array is never held twice.
_PIECE_BYTES = 2**18


def write_array(member: IO[bytes], array: NDArray[Any]) -> None:
    """Write `array` in C order, so that a file does not depend on how its arrays were sliced."""
    npy.write_array(member, np.asarray(array, order="C"), version=(1, 0), allow_pickle=False)


def read_array(member: IO[bytes], size: int) -> NDArray[Any]:
    """Read a member of `size` bytes. Its header must agree, and name no Python objects."""
    npy.read_magic(member)
    shape, by_column, dtype = npy.read_array_header_1_0(member)
    n_bytes = size - member.tell()
    if not dtype.itemsize or math.prod(shape) * dtype.itemsize != n_bytes:
        raise ValueError(f"an array of shape {shape} does not match its {size:,} bytes")
    content = np.empty(n_bytes, np.uint8)
    for start in range(0, n_bytes, _PIECE_BYTES):
        content.data[start : start + _PIECE_BYTES] = member.read(_PIECE_BYTES)
    array = np.frombuffer(content, dtype).reshape(shape, order="F" if by_column else "C")
    return array.astype(dtype.newbyteorder("="), order="C", copy=False)
