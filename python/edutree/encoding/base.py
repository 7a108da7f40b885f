"""What `study.selection` still imports from here."""

from edutree.estimator import TableEstimator as TableEstimator
