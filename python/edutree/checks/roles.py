"""What the user says the columns are for."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeAlias, TypedDict

from edutree.checks.codebook import Codebook
from edutree.checks.names import snapshot_figures
from edutree.checks.privacy import SMALLEST_GROUP
from edutree.errors import InputError
from edutree.runtime import check_whole
from edutree.wording import as_list, find_column, listed

Names: TypeAlias = str | Sequence[str] | None
# Each band's lowest mark by its name, the same as text ("F:0,C:60"), or bare cut-offs.
Bands: TypeAlias = str | Mapping[str, float] | Sequence[float]

# Given for `cohort` or `missing`, it turns the search for them off.
NONE = "none"


class Roles(TypedDict, total=False):
    """The jobs' keywords about the table. Each is also an option of the commands."""

    id: str | None
    """Identifies a student, whose rows then stay together. By default an ID-like column."""
    task: str | None
    """ "classification" or "regression". By default it is told from the target."""
    bands: Bands | None
    """Cuts a numeric target into classes: {"fail": 0, "pass": 60} gives each one's lowest mark."""
    order: Sequence[Any] | None
    """The classes, from lowest to highest."""
    columns: Names
    """The only predictors. The checks leave none of them out."""
    drop: Names
    """Left out."""
    keep: Names
    """Used as they stand, whatever the checks say of them; but see `min_frequency`."""
    categorical: Names
    """Their numbers are codes, not amounts."""
    missing: Any
    """Codes for a missing value: a list for all columns, or a dict by column. "none" seeks none."""
    min_frequency: int | None
    """Categories held by fewer students than this are renamed, so no file names them; 10."""
    cohort: str | None
    """The year or term, to test on the latest. By default a plain one; "none" for none."""
    latest: Any
    """The latest cohort, where the names do not show it."""
    audit: Names
    """Groups to compare results between, beside the protected columns. Not predictors."""
    baseline: str | None
    """The result of the school's present formula. Not a predictor."""
    labels: Any
    """A codebook: a frame with the columns `column`, `value` and `label`."""


@dataclass(frozen=True, kw_only=True)
class ColumnRoles:
    """`Roles` with each name found in the table. The checks fill in `id`, `cohort` and `audit`.

    The checks never leave out a `required` column. `figures` are those of a snapshot, which are
    amounts and were known before the outcome. `named_classes` are classes that the user has typed,
    whose names are therefore no student's private text. `questions` has the full wording of
    columns with a short name, where `read_table` found one.
    """

    target: str | None
    task: Any
    bands: Bands | None
    order: list[Any]
    id: str | None
    columns: list[str]
    drop: list[str]
    keep: list[str]
    required: frozenset[str]
    figures: frozenset[str]
    categorical: list[str]
    missing: Any
    min_frequency: int
    cohort: str | None
    seeks_cohort: bool
    latest: Any
    audit: list[str]
    baseline: str | None
    codebook: Codebook
    named_classes: list[Any]
    questions: Mapping[str, str]

    @classmethod
    def of(
        cls,
        names: Collection[str],
        target: str | None,
        given: Roles,
        *,
        data: Any,
        required: Sequence[str] = (),
        named_classes: Sequence[Any] = (),
    ) -> Self:
        """Find the `given` columns among the `names` of the user's `data`."""
        if unknown := given.keys() - Roles.__annotations__.keys():
            raise TypeError(f"Unknown argument {listed(sorted(unknown))}.")
        cohort = given.get("cohort")
        no_cohort = str(cohort).lower() == NONE and cohort is not None and cohort not in names
        wanted = {**given, "target": target, "cohort": None if no_cohort else cohort}

        def several(role: str) -> list[str]:
            found = (find_column(name, names, role) for name in as_list(wanted.get(role)))
            return list(dict.fromkeys(found))

        def one(role: str) -> str | None:
            return next(iter(several(role)), None)

        frequency, labels = given.get("min_frequency"), given.get("labels")
        order, figures = as_list(given.get("order")), snapshot_figures(names)
        roles = cls(
            target=one("target"),
            task=given.get("task"),
            bands=given.get("bands"),
            order=order,
            id=one("id"),
            columns=several("columns"),
            drop=several("drop"),
            keep=several("keep"),
            required=frozenset([*several("keep"), *several("columns"), *required]),
            figures=frozenset(() if one("target") in figures else figures),
            categorical=several("categorical"),
            missing=given.get("missing"),
            min_frequency=check_whole(
                "min_frequency", SMALLEST_GROUP if frequency is None else frequency, 1
            ),
            cohort=one("cohort"),
            seeks_cohort=cohort is None,
            latest=given.get("latest"),
            audit=several("audit"),
            baseline=one("baseline"),
            codebook=Codebook() if labels is None else Codebook.of(labels),
            named_classes=[*order, *named_classes],
            questions=getattr(data, "attrs", {}).get("questions", {}),
        )
        roles._refuse_two_roles(required)
        return roles

    def uses(self) -> dict[str, str]:
        """What each column is for, of those that the user has made no predictor."""
        words = {"drop": "dropped", "id": "ID"}
        roles = ("drop", "baseline", "audit", "cohort", "id", "target")
        return {name: words.get(r, r) for r in roles for name in as_list(getattr(self, r))}

    def _refuse_two_roles(self, history: Sequence[str]) -> None:
        in_the_model = {"target": as_list(self.target), "keep": self.keep, "history": history}
        for role in ("drop", "baseline", "audit", "cohort", "id"):
            for name in as_list(getattr(self, role)):
                if other := next((r for r, names in in_the_model.items() if name in names), None):
                    raise InputError(
                        f"{name!r} is given for both `{other}=` and `{role}=`; choose one."
                    )
