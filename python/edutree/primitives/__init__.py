"""The Rust kernels as typed NumPy functions. `edutree.reference` has their pure-Python twins."""

from edutree.primitives.information import entropy as entropy
from edutree.primitives.information import information_gain as information_gain
from edutree.primitives.itemsets import count_itemsets as count_itemsets
from edutree.primitives.seeding import seed_centroids as seed_centroids
