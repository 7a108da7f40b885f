"""Where not to trust a study, in plain sentences."""

import pandas as pd

from edutree.checks.privacy import SMALLEST_GROUP
from edutree.evaluation.metrics import LOWER_IS_BETTER
from edutree.prediction.cautions import NO_BETTER
from edutree.report.verdict import against, in_numbers, main_score
from edutree.study.study import Study
from edutree.wording import counted, listed, number

# With fewer, the interval of an accuracy is wider than five points each way.
_FEW_STUDENTS = 200
_MOST_NAMED = 3
# How far outside the real rate's interval an expected rate must lie to be worth a warning.
_MISCALIBRATED = 0.02
# Among many courses, one lies that far outside by chance.
_MISCALIBRATED_IN_A_GROUP = 0.05
# A mean error under this share of the RMSE adds less than 2% to it.
_LEAST_BIAS = 0.2
# A column with fewer categories, such as the kind of housing, seldom gets a new one.
_MANY_CATEGORIES = 5
# The factor on the squared error at which intervals get a tenth wider.
_NOTABLE_RISE = 1.2
# The least share of its correction at which MFNN's network counts as used.
_USED = 0.05


def doubts(study: Study) -> list[str]:
    """The gravest come first."""
    return [
        *([] if study.assessment.beats_guessing else [NO_BETTER]),
        *(finding.text for finding in study.findings if finding.warning),
        *_bias(study),
        *_miscalibration(study),
        *_few_students(study),
        *_untested(study),
        *_weak_classes(study),
        *_unused_network(study),
        *_unequal_groups(study),
        *_new_categories(study),
        *_next_cohort(study),
    ]


def untested_classes(labels: list[str]) -> list[str]:
    """The sentence for classes with too few students in the test, if there are any."""
    text = f"Untested: {listed(labels)}. The test had fewer than {SMALLEST_GROUP} such students."
    return [text] if labels else []


def _bias(study: Study) -> list[str]:
    if (errors := study.assessment.tables.get("errors")) is None:
        return []
    mean, low, high = errors.loc["mean_error"]
    if low <= 0 <= high or abs(mean) < _LEAST_BIAS * study.scores.at["rmse", "value"]:
        return []
    return [
        f"Its predictions for {_tested(study)} were {number(abs(mean), 2)} too "
        f"{'high' if mean > 0 else 'low'} on average. The next students may be off as a whole too."
    ]


def _miscalibration(study: Study) -> list[str]:
    scores, found = study.assessment.scores, []
    if study.target.classes and study.assessment.beats_guessing:
        ours, plain = (scores[name].at["log_loss", "value"] for name in ("model", "baseline"))
        if ours > plain:
            found.append("Do not rely on its probabilities: they score worse than the baseline's.")
    if (lists := study.assessment.tables.get("lists")) is None:
        return found
    everyone, on_list = _beyond(lists, "expected", "real"), _beyond(lists, "stated", "precision")
    for place in pd.concat([everyone, on_list], axis=1).max(axis=1).nlargest(_MOST_NAMED).index:
        row = lists.loc[place]
        who = _tested(study) + (f" in {row['group']!r}" if row["group"] else "")
        least = _MISCALIBRATED_IN_A_GROUP if row["group"] else _MISCALIBRATED
        if everyone[place] > least:
            found.append(_misjudged(row["outcome"], f"for {who}", row["expected"], row["real"]))
        elif on_list[place] > least:
            where = f"at the top of the list for {who}"
            found.append(_misjudged(row["outcome"], where, row["stated"], row["precision"]))
    return found


def _few_students(study: Study) -> list[str]:
    if (count := study.assessment.n_students) >= _FEW_STUDENTS:
        return []
    return [f"With only {counted(count, 'test student')}, every score is rough."]


def _untested(study: Study) -> list[str]:
    tables = study.assessment.tables
    if study.target.scale and "reach" not in tables:
        return [
            f"Its lists are untested: the test had fewer than {SMALLEST_GROUP} students with the "
            "outcome, which by default is a score in the lowest fifth of all."
        ]
    tested = tables.get("classes", pd.DataFrame()).index
    return untested_classes([c for c in map(str, study.target.classes) if c not in tested])


def _unused_network(study: Study) -> list[str]:
    if getattr(study.estimator, "linear_", None) is None:
        return []
    if study.estimator.network_share_[0] >= _USED:
        return []
    return [
        "The network did not help on held-out students and is all but unused. The predictions are "
        "those of a ridge regression."
    ]


def _new_categories(study: Study) -> list[str]:
    if (unseen := study.assessment.tables.get("unseen")) is None:
        return []
    many = [c.name for c in study.columns if len(c.column.categories) >= _MANY_CATEGORIES]
    notable = unseen[unseen.index.isin(many) & (unseen["rise"] > _NOTABLE_RISE)]
    widened = "sets of plausible classes" if study.target.classes else "intervals"
    return [
        f"For students whose {name!r} is new to it, expect about "
        f"{in_numbers(study, unknown, known)} for the others. Their {widened} allow for that."
        for name, known, unknown, _ in notable[:_MOST_NAMED].itertuples()
    ]


def _weak_classes(study: Study) -> list[str]:
    classes = study.assessment.tables.get("classes")
    if classes is None or (weak := classes[classes["recall"] < 0.5]).empty:
        return []
    shares = [f"{recall:.0%} of {name!r}" for name, recall in weak["recall"].items()]
    return [
        f"Its prediction finds only {listed(shares, 5, quoted=False)}. For such students use the "
        "probabilities, or a ranked list."
    ]


def _unequal_groups(study: Study) -> list[str]:
    if (audit := study.assessment.tables.get("audit")) is None:
        unseen = "audit" in study.uses.values()
        return [f"The audit has no group of {SMALLEST_GROUP} or more to show."] if unseen else []
    gaps = []
    for (outcome, column), rows in audit.dropna(subset="miss_rate").groupby(["outcome", "column"]):
        worst, best = rows.loc[rows["miss_rate"].idxmax()], rows.loc[rows["miss_rate"].idxmin()]
        if worst["miss_rate_low"] > best["miss_rate_high"]:
            text = (
                f"The list for {outcome} does not serve each {column} alike: it misses "
                f"{worst['miss_rate']:.0%} of the cases in the group {worst['group']!r} and "
                f"{best['miss_rate']:.0%} in {best['group']!r}."
            )
            gaps.append((worst["miss_rate"] - best["miss_rate"], text))
    if (beyond := _beyond(audit, "expected", "real")).max() > _MISCALIBRATED:
        worst = audit.loc[beyond.idxmax()]
        where = f"where {worst['column']} is {worst['group']!r}"
        text = _misjudged(worst["outcome"], where, worst["expected"], worst["real"])
        gaps.append((1, text))
    return [text for _, text in sorted(gaps, reverse=True)[:_MOST_NAMED]]


def _next_cohort(study: Study) -> list[str]:
    scores = study.assessment.scores
    if "random_split" not in scores:
        return [
            "The test students came from the same years as those it learnt from. Expect it to do "
            "less well on a new cohort; `cohort=` measures how much."
        ]
    score = main_score(study)
    _, low, high = study.scores.loc[score]
    random = scores["random_split"].at[score, "value"]
    if not (random < low if score in LOWER_IS_BETTER else random > high):
        return ["It assumes that new students are like past ones. Fit it again every year."]
    return [
        f"It did worse on the latest cohort than on a random split, so cohorts differ: "
        f"{against(study, 'random_split')}. Expect the worse figure, and fit it again every year."
    ]


def _tested(study: Study) -> str:
    return "the test students" if study.assessment.latest_cohort is None else "the latest cohort"


def _beyond(table: pd.DataFrame, expected: str, real: str) -> pd.Series:
    """How far each expected rate lies outside the real rate's interval."""
    return (
        table[expected] - table[expected].clip(table[f"{real}_low"], table[f"{real}_high"])
    ).abs()


def _misjudged(outcome: str, where: str, expected: float, real: float) -> str:
    return (
        f"It {'over' if expected > real else 'under'}estimates {outcome} {where}: it expected "
        f"{expected:.0%}, and the real rate was {real:.0%}."
    )
