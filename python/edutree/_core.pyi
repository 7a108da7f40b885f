from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

_Floats: TypeAlias = NDArray[np.float64]
_Coding: TypeAlias = tuple[_Floats, list[int], list[bool]]

__version__: str

RULE_MEASURES: list[str]

def entropy(labels: NDArray[np.int64], threads: int) -> float: ...
def information_gain(
    blocks: list[NDArray[np.int64]], labels: NDArray[np.int64], threads: int
) -> NDArray[np.float64]: ...
def seed_centroids(x: NDArray[np.floating[Any]], k: int, threads: int) -> list[int]: ...
def number_items(
    baskets: Any,
) -> tuple[NDArray[np.int64], NDArray[np.int32], list[Any] | NDArray[np.int32]]: ...
def mine_itemsets(
    baskets: tuple[NDArray[np.int64], NDArray[np.int32]] | tuple[NDArray[np.uint64], int],
    names: NDArray[np.int32],
    min_count: int,
    max_len: int,
    max_itemsets: int,
    threads: int,
) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.int64], NDArray[np.float64]]: ...
def find_rules(
    items: NDArray[np.int32],
    offsets: NDArray[np.int32],
    counts: NDArray[np.int64],
    n_baskets: float,
    wanted: Any,
    threads: int,
) -> tuple[
    tuple[NDArray[np.int32], NDArray[np.int32]],
    tuple[NDArray[np.int32], NDArray[np.int32]],
    NDArray[np.int64],
    NDArray[np.float64],
]: ...
def grow_id3(
    codes: NDArray[np.uint16],
    n_codes: list[int],
    ordered: list[bool],
    labels: NDArray[np.uint32],
    n_classes: int,
    weights: NDArray[np.float64],
    options: Any,
    threads: int,
) -> dict[str, NDArray[Any]]: ...
def apply_id3(tree: Any, x: _Floats, coding: _Coding, threads: int) -> NDArray[np.uint32]: ...
def any_huge(x: _Floats, threads: int) -> bool: ...
def learn_ranges(
    x: _Floats, n_ranges: list[int], floored: list[bool], threads: int
) -> list[tuple[_Floats, float, float, bool]]: ...
def encode_ranges(x: _Floats, coding: _Coding, threads: int) -> NDArray[np.uint16]: ...
def run_kmeans(
    x: _Floats,
    weights: _Floats,
    given: list[_Floats],
    settings: tuple[int, int, int, int, float],
    threads: int,
) -> tuple[_Floats, NDArray[np.uint32], float, int]: ...
def place_points(x: _Floats, space: _Floats, threads: int) -> _Floats: ...
def nearest_centres(
    x: _Floats, space: _Floats, centres: _Floats, threads: int
) -> tuple[NDArray[np.intp], _Floats]: ...
def workbook_bytes(
    sheets: list[tuple[str, list[Any], int]], notes: list[str]
) -> NDArray[np.uint8]: ...
def learn_bins(
    x: NDArray[np.float32], threads: int
) -> tuple[NDArray[np.float32], NDArray[np.float32]]: ...
def apply_bins(
    x: NDArray[np.float32], edges: NDArray[np.float32], threads: int
) -> NDArray[np.uint8]: ...

class Ensemble:
    def __init__(self, state: dict[str, Any]) -> None: ...
    def __len__(self) -> int: ...
    def state(self) -> dict[str, Any]: ...
    def predict(
        self, bins: NDArray[np.uint8], sliding: Any, threads: int
    ) -> NDArray[np.float64]: ...
    def apply(self, bins: NDArray[np.uint8], threads: int) -> NDArray[np.int64]: ...
    def n_features(self) -> int: ...
    def has_covers(self) -> bool: ...
    def shap_values(
        self,
        bins: NDArray[np.uint8],
        background: NDArray[np.uint8] | None,
        columns: NDArray[np.uint32],
        threads: int,
    ) -> tuple[_Floats, _Floats]: ...

def grow_forest(
    rows: dict[str, Any], growth: Any, threads: int, seconds: float | None
) -> tuple[Ensemble, NDArray[np.float64], NDArray[np.float64] | None]: ...
def predict_out_of_bag(
    trees: Ensemble, rows: dict[str, Any], growth: Any, threads: int
) -> _Floats: ...
def completely_random_tree(training: Any, shared: bool) -> tuple[NDArray[Any], ...]: ...
def gini_tree(
    training: Any, max_features: int, max_depth: int, min_leaf: int
) -> tuple[NDArray[Any], ...]: ...
def predict_exact_trees(
    x: _Floats, trees: Sequence[Any], window: int, stride: int, threads: int
) -> _Floats: ...
def by_row(x: NDArray[np.float32], threads: int) -> NDArray[np.float32]: ...
def nearest_neighbours(
    points: NDArray[np.float32], queries: NDArray[np.float32], count: int, threads: int
) -> NDArray[np.int64]: ...
def standardise(x: NDArray[np.float32], scales: Any) -> NDArray[np.float32]: ...
def logistic_loss(
    point: NDArray[np.float64],
    x: NDArray[np.float32],
    labels: NDArray[np.uint32],
    classes: int,
    weights: NDArray[np.float64],
    c: float,
) -> tuple[float, NDArray[np.float64]]: ...
def predict_dense(
    networks: list[list[NDArray[np.float32]]],
    x: NDArray[np.float32],
    outputs: int,
    threads: int,
    scales: Any = None,
) -> NDArray[np.float64]: ...

class Categories:
    def __init__(self, texts: list[bytes]) -> None: ...
    def positions(
        self, offsets: NDArray[np.int64], bytes: NDArray[np.uint8], unseen: int
    ) -> NDArray[np.intp]: ...

class Trainer:
    def __init__(self, layers: list[NDArray[np.float32]], scales: Any, outputs: int) -> None: ...
    def train(
        self,
        data: tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.float32]],
        rows: NDArray[np.uint32],
        schedule: Any,
    ) -> None: ...
    def layers(self) -> list[NDArray[np.float32]]: ...

PAIR_OUTPUTS: int

def combine_pairs(x: NDArray[np.float32], pairs: NDArray[np.uint32]) -> NDArray[np.float32]: ...
def score_pairs(
    columns: NDArray[np.float32], residuals: NDArray[np.float32]
) -> NDArray[np.float32]: ...
