"""From the user's `windows`, `stride`, `pool` and `shape` to windows that fit the rows."""

import math
from collections.abc import Sequence
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np

from edutree.errors import InputError
from edutree.primitives.trees import Sliding
from edutree.runtime import check_whole

Windows: TypeAlias = "str | int | Sequence[int | tuple[int, int]] | None"

# A narrower row has no neighbourhoods worth reading apart.
NARROWEST = 10
_SMALLEST_WINDOW = 3
_MOST_SLICES_A_ROW = 128
_MOST_SLICES = 400_000
_WIDEST = 96


def plan_windows(
    windows: Windows,
    stride: int | None,
    pool: int | None,
    shape: Any,
    size: tuple[int, int],
    n_outputs: int,
) -> list[Sliding]:
    """One `Sliding` for each window size, for a matrix of `size`.

    A `stride` or `pool` of None is chosen if the windows are, and is otherwise 1.
    """
    grid = _grid(shape, size[1])
    automatic = isinstance(windows, str) and windows in ("auto", "always")
    # Many scanned columns would drown a narrow table's own. An image's own say little.
    vectors = max(
        1, (min(_WIDEST, size[1] // 4) if shape is None else 4 * _WIDEST) // (2 * n_outputs)
    )
    sizes = _auto_sizes(grid) if automatic else _given_sizes(windows, grid)
    plans = []
    for window in sizes:
        step = _setting("stride", stride, _auto_stride(grid, window, size[0]) if automatic else 1)
        pools = max(1, vectors // len(sizes))
        joined = _auto_pool(_places(grid, window, step), pools) if automatic else 1
        plans.append(Sliding(grid, window, step, _setting("pool", pool, joined)))
    return plans


def pool_count(sliding: Sliding) -> int:
    """The class vectors that one forest gives for a row."""
    places = _places(sliding.shape, sliding.window, sliding.stride)
    return math.prod(math.ceil(count / sliding.pool) for count in places)


def _setting(name: str, given: int | None, otherwise: int) -> int:
    return otherwise if given is None else check_whole(name, given, 1, 2**31)


def _grid(shape: Any, width: int) -> tuple[int, int]:
    if shape is None:
        return 1, width
    height, across = _pair("shape", shape)
    if height * across != width:
        raise InputError(
            f"shape={height, across} has {height * across} cells, but a row has {width} features; "
            f"give a height and width whose product is {width}."
        )
    return height, across


def _pair(name: str, value: Any) -> tuple[int, int]:
    if not hasattr(value, "__len__") or len(value) != 2:
        raise InputError(f"{name}={value!r} is not allowed; give a pair (height, width).")
    return check_whole(name, value[0], 1), check_whole(name, value[1], 1)


def _given_sizes(windows: Any, grid: tuple[int, int]) -> list[tuple[int, int]]:
    is_pair = grid[0] > 1 and isinstance(windows, tuple) and len(windows) == 2
    is_one = isinstance(windows[0] if is_pair else windows, Integral)
    listed = [] if windows is None else [windows] if is_one else windows
    if isinstance(listed, str) or not np.iterable(listed):
        raise InputError(f"windows={windows!r} is not allowed; give 'auto', 'always' or sizes.")
    sizes = []
    for window in listed:
        if isinstance(window, tuple | list):
            size = _pair("window", window)
        else:
            side = check_whole("window", window, 1)
            size = (side if grid[0] > 1 else 1, side)
        if size[0] > grid[0] or size[1] > grid[1]:
            room = f"{grid[1]} feature(s)" if grid[0] == 1 else f"shape {grid}"
            raise InputError(f"A window of {window} does not fit rows of {room}; choose a smaller.")
        sizes.append(size)
    return list(dict.fromkeys(sizes))


def _auto_sizes(grid: tuple[int, int]) -> list[tuple[int, int]]:
    """About a sixteenth, an eighth and a quarter of the row's cells."""
    if math.prod(grid) < NARROWEST:
        return []
    root = 1 if min(grid) == 1 else 0.5

    def side(length: int, parts: int) -> int:
        return min(length, max(_SMALLEST_WINDOW, int(length / parts**root)))

    return sorted({(side(grid[0], parts), side(grid[1], parts)) for parts in (16, 8, 4)})


def _places(grid: tuple[int, int], window: tuple[int, int], stride: int) -> list[int]:
    return [(length - side) // stride + 1 for length, side in zip(grid, window, strict=True)]


def _auto_stride(grid: tuple[int, int], window: tuple[int, int], rows: int) -> int:
    """The shortest that keeps the work in bounds, but never one that steps over a cell."""
    most = min(_MOST_SLICES_A_ROW, _MOST_SLICES / rows)
    longest = min(side for length, side in zip(grid, window, strict=True) if length > 1)
    fitting = (s for s in range(1, longest) if math.prod(_places(grid, window, s)) <= most)
    return next(fitting, longest)


def _auto_pool(places: list[int], most: int) -> int:
    fits = (p for p in range(1, max(places)) if math.prod(-(-n // p) for n in places) <= most)
    return next(fits, max(places))
