"""Compare the outputs in two folders that tests/storage/kinds.py wrote on different processors."""

import json
import sys
from pathlib import Path

import numpy as np

# NumPy and BLAS round differently on each processor. Forests use neither.
TOLERANCE = 1e-6


def main(first: Path, second: Path) -> int:
    failures = 0
    for path in sorted(first.glob("*.json")):
        ours, theirs = (json.loads(each.read_text()) for each in (path, second / path.name))
        difference = np.abs(np.subtract(ours["numbers"], theirs["numbers"])).max(initial=0)
        allowed = 0 if "RandomForest" in path.name else TOLERANCE
        failures += not difference <= allowed or ours["labels"] != theirs["labels"]
        print(path.stem, f"differs by up to {difference:.1e}" if difference else "is identical")
    return failures


if __name__ == "__main__":
    sys.exit(main(*map(Path, sys.argv[1:])))
