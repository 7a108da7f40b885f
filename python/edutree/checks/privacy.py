"""What a report may show."""

import numpy as np
from numpy.typing import NDArray

# A figure about fewer students than this could be traced to one of them.
SMALLEST_GROUP = 10


def are_enough(students: NDArray[np.intp]) -> bool:
    """Whether rows, each given by its student's number, are enough students to show a figure."""
    return len(np.unique(students)) >= SMALLEST_GROUP
