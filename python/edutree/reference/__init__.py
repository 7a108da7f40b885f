"""Textbook twins of `edutree.primitives`, in plain Python, for benchmarks and as test oracles."""

from edutree.reference.information import entropy as entropy
from edutree.reference.information import information_gain as information_gain
from edutree.reference.itemsets import count_itemsets as count_itemsets
from edutree.reference.random_tree import completely_random_tree as completely_random_tree
from edutree.reference.random_tree import scan_rows as scan_rows
from edutree.reference.seeding import seed_centroids as seed_centroids
