"""Rewriting what an older file holds, one object at a time, as the present format states it.

The steps for each kind stand beside its schema, in `schemas/`.
"""

import inspect
from collections import defaultdict
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

from edutree.storage.kinds import KINDS, Estimator, class_of, stated_fields


class Record(dict[str, Any]):
    """A stored object before it is built: the name of its `kind`, and its fields.

    A migration step changes both in place, and may set `reason_to_refit`, which `load` then says.
    """

    def __init__(self, kind: str, /, **fields: Any) -> None:
        super().__init__(fields)
        self.kind = kind
        self.reason_to_refit = ""

    def rename(self, **new_names: str) -> None:
        """Rename fields, given as `old="new"`. One that the record is without is passed over."""
        self.update({new: self.pop(old) for old, new in new_names.items() if old in self})

    def drop(self, *names: str) -> None:
        for name in names:
            self.pop(name, None)


Step: TypeAlias = Callable[[Record], None]
_S = TypeVar("_S", bound=Step)
_STEPS: dict[str, list[tuple[Step, bool]]] = defaultdict(list)
# Every estimator of version 1 set one of these at the end of its fit.
_SET_LAST = {"feature_importances_", "scan_", "features_", "tree_", "space_", "schema_"}


def from_version_1(*kinds: str, unfitted_too: bool = False) -> Callable[[_S], _S]:
    """Register a step for the kinds that had these names in version 1.

    The records that a record holds have had their steps already. An estimator's parameters are in
    `record["parameters"]`; a step that changes those must run for unfitted estimators too.
    """

    def register(step: _S) -> _S:
        for kind in kinds:
            _STEPS[kind].append((step, unfitted_too))
        return step

    return register


def migrate(record: Record, version: int) -> None:
    """Bring a record from a file of that `version` up to the present one."""
    if version == 1:
        _leave_version_1(record)


def _leave_version_1(record: Record) -> None:
    # Version 1 held each object's attributes, of which only an estimator's include parameters.
    is_estimator = record.kind in KINDS and issubclass(KINDS[record.kind], Estimator)
    is_unfitted = is_estimator and _SET_LAST.isdisjoint(record)
    if is_estimator:
        record.rename(_sklearn_output_config="set_output")
        given = [name for name in record if not name.endswith("_") and name != "set_output"]
        record["parameters"] = {name: record.pop(name) for name in given}
    if is_unfitted:
        record.drop(*[name for name in record if name.endswith("_")])
    for step, unfitted_too in _STEPS[record.kind]:
        if unfitted_too or not is_unfitted:
            step(record)
    if is_estimator:
        _set_user_attributes_apart(record)


def _set_user_attributes_apart(record: Record) -> None:
    kind, parameters = KINDS[record.kind], record["parameters"]
    accepted = inspect.signature(class_of(kind)).parameters
    others = {name: parameters.pop(name) for name in list(parameters) if name not in accepted}
    others |= {name: record.pop(name) for name in list(record) if name not in stated_fields(kind)}
    if others:
        record["user_attributes"] = others
