"""Textbook twins of `edutree.primitives`, in plain Python, for benchmarks and as test oracles.

A twin takes its primitive's arguments, and gives the same answer as lists and dictionaries. It runs
on one thread whatever `n_jobs` is.
"""

from edutree.reference.exact_trees import completely_random_tree as completely_random_tree
from edutree.reference.exact_trees import gini_tree as gini_tree
from edutree.reference.exact_trees import predict_tree as predict_tree
from edutree.reference.exact_trees import scan_rows as scan_rows
from edutree.reference.information import entropy as entropy
from edutree.reference.information import information_gain as information_gain
from edutree.reference.itemsets import count_itemsets as count_itemsets
from edutree.reference.seeding import seed_centroids as seed_centroids
