"""What a model file may hold: for each package, its schemas and their migration steps."""

from edutree.storage.schemas import (
    cascade,
    encoding,
    evaluation,
    forest,
    mining,
    neural,
    records,
    study,
)

__all__ = ["cascade", "encoding", "evaluation", "forest", "mining", "neural", "records", "study"]
