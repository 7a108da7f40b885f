"""Groups of options. A command takes a group as one dataclass, and its user sees the fields."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

from edutree.cli import options

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class ColumnOptions:
    """For every command that takes a table to learn from."""

    id: options.Id = None
    columns: options.Columns = None
    drop: options.Drop = None
    keep: options.Keep = None
    categorical: options.Categorical = None
    missing: options.Missing = None
    min_frequency: options.MinFrequency = None
    labels: options.Labels = None
    bands: options.Bands = None
    order: options.Order = None

    def keywords(self, frame: "pd.DataFrame") -> dict[str, Any]:
        """The options as a job takes them: each list split at its commas, and the codebook read."""
        given = {
            name: options.names(value, frame.columns) if isinstance(value, list) else value
            for name, value in vars(self).items()
        }
        return given | {"labels": read_codebook(self.labels)}


@dataclass(frozen=True)
class ProfileOptions(ColumnOptions):
    """For `profile`."""

    audit: options.Audit = None


@dataclass(frozen=True)
class RuleOptions(ProfileOptions):
    """For `rules`."""

    cohort: options.Cohort = None
    latest: options.Latest = None


@dataclass(frozen=True)
class TrialOptions(ColumnOptions):
    """For the commands that test a model."""

    cohort: options.Cohort = None
    latest: options.Latest = None
    task: options.Task = None
    baseline: options.Baseline = None


@dataclass(frozen=True)
class FitOptions(TrialOptions):
    """For `fit`, and for `check` before it."""

    audit: options.Audit = None


def read_codebook(path: Path | None) -> "pd.DataFrame | None":
    """The table given for --labels. Its codes stay as written."""
    from edutree.tables import read_table

    return None if path is None else read_table(path, header=True, other_columns="text")


def spread_groups(command: Callable[..., None]) -> Callable[..., None]:
    """`command` as typer needs it: with each group's fields as parameters of its own."""
    own = inspect.signature(command).parameters.values()
    groups: dict[str, Any] = {p.name: p.annotation for p in own if is_dataclass(p.annotation)}
    spread = [p for p in own if p.name not in groups]
    for group in reversed(groups.values()):
        # A command may also take a field of one of its groups for itself.
        taken = {p.name for p in spread}
        spread += [p for p in inspect.signature(group).parameters.values() if p.name not in taken]

    @wraps(command)
    def run(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{field.name: given[field.name] for field in fields(group)})
        command(**{p.name: given[p.name] for p in own})

    signature = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in spread])
    vars(run)["__signature__"] = signature
    run.__annotations__ = {p.name: p.annotation for p in spread}
    return run
