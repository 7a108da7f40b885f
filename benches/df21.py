"""Fits DF21 in its own environment (Python 3.9), and prints its seconds and test accuracy."""

import sys
import time

import numpy as np
from deepforest import CascadeForestClassifier

X, X_test, y, y_test = np.load(sys.argv[1]).values()
model = CascadeForestClassifier(n_jobs=int(sys.argv[2]), random_state=int(sys.argv[3]), verbose=0)
started = time.perf_counter()
model.fit(X, y)
print(time.perf_counter() - started, (model.predict(X_test) == y_test).mean())
