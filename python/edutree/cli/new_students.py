"""The model and the students that `predict` and `flag` work on."""

from pathlib import Path
from typing import TYPE_CHECKING

from edutree.cli.reading import Source, load_study

if TYPE_CHECKING:
    import pandas as pd

    from edutree.prediction.new_students import Classmates
    from edutree.study.study import Study


def read_new_students(
    model: Path, source: Source, threads: int | None
) -> "tuple[Study, pd.DataFrame, Classmates | None]":
    """The study, the table as the study needs it, and who in it is compared with whom."""
    study = load_study(model)
    return study, source.read_for(study), None
