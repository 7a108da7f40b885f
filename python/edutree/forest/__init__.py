"""Random and completely random forests as scikit-learn estimators."""
