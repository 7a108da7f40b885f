"""The Rust kernels as typed NumPy functions. `edutree.reference` has their pure-Python twins."""

from edutree.primitives.information import entropy as entropy
from edutree.primitives.information import information_gain as information_gain
from edutree.primitives.itemsets import count_itemsets as count_itemsets
from edutree.primitives.random_tree import completely_random_tree as completely_random_tree
from edutree.primitives.random_tree import scan_rows as scan_rows
from edutree.primitives.seeding import seed_centroids as seed_centroids
