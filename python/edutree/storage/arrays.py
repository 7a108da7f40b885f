"""Arrays as `.npy` members of the model's zip."""

import math
import zlib
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

_SAMPLE_BYTES = 2**14


def is_worth_deflating(array: NDArray[Any]) -> bool:
    """Whether a sample shrinks by a quarter. Measured numbers do not, and are the slowest."""
    if array.nbytes < 4 * _SAMPLE_BYTES:
        return True
    middle = array.size // 2
    sample = array.flat[middle : middle + _SAMPLE_BYTES // array.itemsize + 1].tobytes()
    return len(zlib.compress(sample, 1)) < 0.75 * len(sample)


def write_array(member: IO[bytes], array: NDArray[Any]) -> None:
    """Write `array` in C order, so that a file does not depend on how its arrays were sliced."""
    npy.write_array(member, np.asarray(array, order="C"), version=(1, 0), allow_pickle=False)


def read_array(member: IO[bytes], size: int) -> NDArray[Any]:
    """Read a member of `size` bytes. NumPy allocates what a header asks for, so check it first."""
    npy.read_magic(member)
    shape, _, dtype = npy.read_array_header_1_0(member)
    if not dtype.itemsize or math.prod(shape) * dtype.itemsize != size - member.tell():
        raise ValueError(f"an array of shape {shape} does not match its {size:,} bytes")
    member.seek(0)
    array: NDArray[Any] = npy.read_array(member, allow_pickle=False)
    return array.astype(dtype.newbyteorder("="), order="C", copy=False)
