"""The Rust kernels as typed NumPy functions. `edutree.reference` has their pure-Python twins."""

from edutree.primitives.exact_trees import completely_random_tree as completely_random_tree
from edutree.primitives.exact_trees import gini_tree as gini_tree
from edutree.primitives.exact_trees import predict_tree as predict_tree
from edutree.primitives.exact_trees import scan_rows as scan_rows
from edutree.primitives.information import entropy as entropy
from edutree.primitives.information import information_gain as information_gain
from edutree.primitives.itemsets import count_itemsets as count_itemsets
from edutree.primitives.seeding import seed_centroids as seed_centroids
