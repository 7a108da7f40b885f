"""Arrays as `.npy` members of the model's zip."""

import math
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray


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
