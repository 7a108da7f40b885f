"""Whether a list of students to help serves each group alike."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.checks.privacy import are_enough
from edutree.encoding import category_text
from edutree.evaluation.metrics import mean_error, share_of_students, with_bounds
from edutree.prediction.summaries import Floats
from edutree.study.list_scores import Cases
from edutree.wording import number

_MOST_NUMBERED_GROUPS = 12


def audit_groups(values: pd.Series, students: NDArray[np.intp]) -> dict[str, NDArray[np.intp]]:
    """The rows of each group that is large enough to show. Amounts, such as age, go by quarters."""
    values = values.reset_index(drop=True)
    if values.dtype.kind in "iuf" and values.nunique() > _MOST_NUMBERED_GROUPS:
        cuts = np.unique(values.quantile([0.25, 0.5, 0.75], interpolation="lower"))
        names = [f"up to {number(cuts[0])}", *(f"over {number(cut)}" for cut in cuts)]
        names[1:-1] = [
            f"{n}, up to {number(c)}" for n, c in zip(names[1:-1], cuts[1:], strict=True)
        ]
        values = pd.cut(values.astype(float), [-np.inf, *cuts, np.inf], labels=names)
    codes, uniques = pd.factorize(values, sort=True)
    names = [*map(category_text, uniques), "(empty)"]
    rows = pd.Series(codes).groupby(codes % len(names)).indices
    groups = {names[code]: found for code, found in rows.items() if are_enough(students[found])}
    small = [found for found in rows.values() if not are_enough(students[found])]
    if small and are_enough(students[np.concatenate(small)]):
        groups["(smaller groups together)"] = np.concatenate(small)
    return groups


def group_figures(cases: Cases, listed: Floats, errors: Floats | None) -> dict[str, Any]:
    """One group's rates, each with its interval in `_low` and `_high`.

    The miss rate is the share of those with the outcome who are not on the list. Calibration is
    the `expected` rate beside the `real` one and, for scores, the mean of predicted minus real.
    """
    happened, students = cases.happened, cases.students
    figures: dict[str, Any] = {"size": len(happened), "expected": float(cases.chance.mean())}
    missed = np.nan, np.nan, np.nan
    if are_enough(students[happened]):
        missed = share_of_students(1 - listed[happened], students[happened])
    figures |= with_bounds("flag_rate", *share_of_students(listed, students))
    figures |= with_bounds("miss_rate", *missed)
    figures |= with_bounds("real", *share_of_students(happened, students))
    if errors is not None:
        figures |= with_bounds("mean_error", *mean_error(errors, students))
    return figures
