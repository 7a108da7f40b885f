"""Warms DF21 up in its own environment (Python 3.9), and prints a fit's seconds and accuracy."""

import sys
import time

import numpy as np
from deepforest import CascadeForestClassifier

X, X_test, y, y_test = np.load(sys.argv[1]).values()
model = CascadeForestClassifier(n_jobs=int(sys.argv[2]), random_state=int(sys.argv[3]), verbose=0)
CascadeForestClassifier(n_trees=5, max_layers=1, verbose=0).fit(X[:100], np.arange(100) % 2)
started = time.perf_counter()
model.fit(X, y)
print(time.perf_counter() - started, (model.predict(X_test) == y_test).mean())
