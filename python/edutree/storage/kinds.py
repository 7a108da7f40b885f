"""How a schema is stated, and how an object becomes its stated fields and back.

The schemas themselves are in `schemas/`. docs/model-file.md says how to change one.
"""

import copy
from collections.abc import Collection, Mapping
from functools import cache, cached_property
from pkgutil import resolve_name
from typing import Any, ClassVar, TypeAlias, get_origin, get_type_hints

import numpy as np

from edutree.storage.field_types import Vector, conforms
from edutree.storage.trial import try_out

Fields: TypeAlias = dict[str, Any]

ABSENT: Any = object()
"""The default of a field that an object may be without."""

KINDS: dict[str, type["Kind"]] = {}
"""The only things that a model file may hold, by their names in the file."""


class _StandsForItsClass(type):
    """Lets a schema be the type of another's field: an object is an instance of its schema."""

    def __instancecheck__(cls, value: Any) -> bool:
        kind = kind_of(type(value))
        return kind is not None and issubclass(kind, cls)


class Kind(metaclass=_StandsForItsClass):
    """A schema. Its name and its annotated fields are those in the file.

    A field's value in the class body is what an object gets if the file lacks that field.

    Parameters
    ----------
    at
        Where the class is today, as "module:name". Without it, the schema only shares its fields.
    attributes
        For a field that has another name in memory, that name.
    unsaved
        Attributes that are left out on purpose. Cached properties always are.
    """

    _at: ClassVar[str]
    _attributes: ClassVar[dict[str, str]] = {}
    _unsaved: ClassVar[frozenset[str]] = frozenset()

    def __init_subclass__(
        cls, at: str = "", attributes: Mapping[str, str] = {}, unsaved: Collection[str] = ()
    ) -> None:
        bases = [base for base in cls.__bases__ if issubclass(base, Kind)]
        inherited = {field: name for base in bases for field, name in base._attributes.items()}
        cls._at, cls._attributes = at, inherited | dict(attributes)
        cls._unsaved = frozenset(unsaved).union(*(base._unsaved for base in bases))
        if at and KINDS.setdefault(cls.__name__, cls) is not cls:
            raise TypeError(f"Two schemas are named {cls.__name__}.")

    @classmethod
    def to_fields(cls, instance: Any) -> Fields:
        """What the file holds of `instance`. Override both ways where the two forms differ."""
        field_named = {attribute: field for field, attribute in cls._attributes.items()}
        return {
            field_named.get(name, name): value
            for name, value in _state_of(instance).items()
            if name not in cls._unsaved
            and not isinstance(getattr(type(instance), name, None), cached_property)
        }

    @classmethod
    def from_fields(cls, fields: Fields) -> Any:
        """The object with these checked fields."""
        made, state = class_of(cls), cls._as_attributes(fields)
        if issubclass(made, tuple):
            return made(**state)
        instance: Any = object.__new__(made)
        if hasattr(instance, "__setstate__"):
            instance.__setstate__(state)
        else:
            for name, value in state.items():
                object.__setattr__(instance, name, value)
        return instance

    @classmethod
    def verify(cls, instance: Any) -> None:
        """Raise if the parts of a loaded object are each sound but do not fit together."""

    @classmethod
    def checked(cls, fields: Fields) -> Fields:
        """`fields` in the stated order, with defaults. Raises if they are not as stated."""
        stated = stated_fields(cls)
        if unstated := sorted(fields.keys() - stated.keys()):
            raise TypeError(f"the schema of {cls.__name__} does not state {', '.join(unstated)}")
        complete = {}
        for name, hint in stated.items():
            if name in fields:
                if not conforms(fields[name], hint):
                    raise TypeError(f"{cls.__name__}.{name} is not of the type {hint}")
                complete[name] = fields[name]
            elif not hasattr(cls, name):
                raise TypeError(f"{cls.__name__} lacks {name}")
            elif getattr(cls, name) is not ABSENT:
                complete[name] = copy.deepcopy(getattr(cls, name))
        return complete

    @classmethod
    def _as_attributes(cls, fields: Fields) -> dict[str, Any]:
        return {cls._attributes.get(name, name): value for name, value in fields.items()}


# scikit-learn's routing requests are an object of its own, and only fitting reads them.
class Estimator(
    Kind, attributes={"set_output": "_sklearn_output_config"}, unsaved=["_metadata_request"]
):
    """An estimator's schema states what fitting adds; an unfitted one has none of those fields.

    `parameters` are passed to the constructor, so one that the file lacks gets its default.
    `user_attributes` are those that a program has set on the estimator for its own use.
    """

    parameters: dict[str, Any]
    set_output: dict[str, str] = ABSENT
    user_attributes: dict[str, Any] = ABSENT

    @classmethod
    def to_fields(cls, instance: Any) -> Fields:
        state = super().to_fields(instance)
        fields = {"parameters": {name: state.pop(name) for name in instance.get_params(deep=False)}}
        # A fit that failed may have left some of its attributes, which mean nothing.
        kept = stated_fields(cls if _is_fitted(instance) else Estimator)
        fields |= {name: value for name, value in state.items() if name in kept}
        others = {name: value for name, value in state.items() if name not in stated_fields(cls)}
        return fields | ({"user_attributes": others} if others else {})

    @classmethod
    def from_fields(cls, fields: Fields) -> Any:
        state = cls._as_attributes(fields)
        instance = class_of(cls)(**state.pop("parameters"))
        others = state.pop("user_attributes", {})
        if special := [name for name in others if name.startswith("__")]:
            raise TypeError(f"{cls.__name__} has no attribute {special[0]}")
        vars(instance).update(others | state)
        return instance

    @classmethod
    def verify(cls, instance: Any) -> None:
        if _is_fitted(instance):
            try_out(instance)

    @classmethod
    def checked(cls, fields: Fields) -> Fields:
        if cls is not Estimator and fields.keys() <= stated_fields(Estimator).keys():
            return Estimator.checked(fields)
        return super().checked(fields)


class TableEstimator(Estimator):
    n_features_in_: int
    feature_names_in_: Vector[np.object_] = ABSENT


@cache
def stated_fields(kind: type[Kind]) -> dict[str, Any]:
    """The type of each field of a schema."""
    hints = get_type_hints(kind)
    return {name: hint for name, hint in hints.items() if get_origin(hint) is not ClassVar}


@cache
def class_of(kind: type[Kind]) -> type:
    """The class in memory, which is imported on first use."""
    found: type = resolve_name(kind._at)
    return found


def kind_of(cls: type) -> type[Kind] | None:
    """The schema of `cls`, or None if a model file may not hold one."""
    named_alike = (kind for kind in KINDS.values() if kind._at.endswith(f":{cls.__name__}"))
    return next((kind for kind in named_alike if class_of(kind) is cls), None)


def _state_of(instance: Any) -> dict[str, Any]:
    state = instance._asdict() if hasattr(instance, "_asdict") else instance.__getstate__()
    if isinstance(state, tuple):  # A class with slots gives its dictionary and its slots.
        state = (state[0] or {}) | state[1]
    return dict(state or {})


def _is_fitted(estimator: Any) -> bool:
    if hasattr(estimator, "__sklearn_is_fitted__"):
        return bool(estimator.__sklearn_is_fitted__())
    return any(name.endswith("_") for name in vars(estimator))
