"""The settings that `member_params` reaches, under the names that their libraries use."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

from sklearn.base import clone

from edutree.cascade.members.base import Member
from edutree.cascade.members.boosters import Booster
from edutree.cascade.members.user import UserEstimator
from edutree.errors import InputError
from edutree.forest.parameters import MAX_TREES
from edutree.runtime import check_choice, check_number, check_whole
from edutree.wording import as_list, closest, listed

_Check: TypeAlias = Callable[[str, Any], Any]


def _whole(low: int, high: int = 2**31 - 1) -> _Check:
    return partial(check_whole, low=low, high=high)


def _optional(check: _Check) -> _Check:
    return lambda name, value: None if value is None else check(name, value)


def _boolean(name: str, value: Any) -> bool:
    check_choice(name, value, [False, True])
    return bool(value)


def _layer_sizes(name: str, value: Any) -> tuple[int, ...]:
    return tuple(check_whole(name, size, 1, 4096) for size in as_list(value) or [value])


_share: _Check = partial(check_number, low=1e-4, high=1)
_positive: _Check = partial(check_number, low=1e-12)
_amount: _Check = partial(check_number, low=0)

_TREES = {"n_estimators": _whole(1, MAX_TREES), "max_depth": _optional(_whole(1))}
# `max_features` is checked against the features when the forest grows.
_FOREST = _TREES | {"max_features": lambda _, value: value, "min_samples_leaf": _whole(1)}
_BOOSTER = {
    "n_estimators": _whole(1),
    "patience": _whole(1),
    "selection": _share,
    "learning_rate": _share,
    "subsample": _share,
    "colsample_bytree": _share,
    "colsample_bynode": _share,
    "reg_alpha": _amount,
    "reg_lambda": _amount,
    "min_child_weight": _amount,
    "max_bin": _whole(2, 256),
}
_CHECKS: dict[str, dict[str, _Check]] = {
    "random_forest": _FOREST,
    "completely_random_forest": _FOREST,
    "lightgbm": _BOOSTER
    | {
        "num_leaves": _whole(2, 131_072),
        "max_depth": _whole(-1),
        "min_child_samples": _whole(1),
        "min_split_gain": _amount,
        "extra_trees": _boolean,
        "max_pairs": _whole(0, 1000),
    },
    "xgboost": _BOOSTER | {"max_depth": _whole(1), "gamma": _amount},
    "linear": {"C": _positive, "alpha": _optional(_positive), "reweightings": _whole(0)},
    "kernel_ridge": {},
    "sgd": {"alpha": _positive},
    "mlp": {
        "hidden_layer_sizes": _layer_sizes,
        "batch_size": _whole(1),
        "learning_rate": _share,
        "weight_decay": partial(check_number, low=0, high=1),
        "patience": _whole(1),
        "max_iter": _whole(1),
    },
    "scanner": _TREES | {"min_samples_split": _whole(2)},
}
# The libraries' other names for the same settings.
_SYNONYMS = {
    "eta": "learning_rate",
    "learning_rate_init": "learning_rate",
    "early_stopping_rounds": "patience",
    "bagging_fraction": "subsample",
    "feature_fraction": "colsample_bytree",
    "lambda_l1": "reg_alpha",
    "lambda_l2": "reg_lambda",
    "min_data_in_leaf": "min_child_samples",
    "min_gain_to_split": "min_split_gain",
}


def _by_member(given: Any) -> Mapping[str, Mapping[str, Any]]:
    given = {} if given is None else given
    if not isinstance(given, Mapping) or not all(isinstance(v, Mapping) for v in given.values()):
        raise InputError(
            f"`member_params={given!r}` is not allowed; give a dict for each member, such as "
            "{'lightgbm': {'num_leaves': 31}}."
        )
    return given


def with_member_param(given: Any, key: str, value: Any) -> dict[str, Mapping[str, Any]]:
    """A copy of `given` in which `member_params__MEMBER__SETTING`, or a member's dict, is set."""
    members = _by_member(given)
    member, _, setting = key.removeprefix("member_params__").partition("__")
    return {**members, member: {**members.get(member, {}), setting: value} if setting else value}


def check_member_params(given: Any, names: list[str]) -> Mapping[str, Mapping[str, Any]]:
    """`given`, if it holds a dict of settings for some of the members with these `names`."""
    members = _by_member(given)
    if unknown := [name for name in members if name not in names]:
        raise InputError(
            f"`member_params=` names {unknown[0]!r}, which this cascade does not have; it has "
            f"{listed(dict.fromkeys(names))}. Add it with `members=`, or the scanner with "
            "`windows=`."
        )
    return members


def checked_settings(member: str, given: Mapping[str, Any]) -> dict[str, Any]:
    checks, settings = _CHECKS[member], {}
    for key, value in given.items():
        name = _SYNONYMS.get(key, key)
        if name not in checks:
            advice = f"Choose from {listed(checks, 20)}." if checks else "It has no settings."
            raise InputError(
                f"`member_params=` gives {member!r} the setting {key!r}, which it does not take."
                f"{closest(str(key), checks)} {advice}"
            )
        settings[name] = checks[name](key, value)
    return settings


def with_settings(member: Member, given: Mapping[str, Any], *, classification: bool) -> Member:
    """The member with a user's settings in place of its own."""
    if isinstance(member, UserEstimator):
        try:
            return UserEstimator(clone(member.estimator).set_params(**given))
        except ValueError as error:
            raise InputError(f"`member_params=` does not suit {member.name}: {error}") from error
    settings = checked_settings(member.name, given)
    own, other = ("C", "alpha") if classification else ("alpha", "C")
    if member.name == "linear" and other in settings:
        raise InputError(f"For this task the linear member takes {own!r}, not {other!r}.")
    if isinstance(member, Booster):
        ours = {key: settings.pop(key) for key in list(settings) if hasattr(member, key)}
        settings = ours | {"settings": {**member.settings, **settings}}
    changed: Member = replace(member, **settings)  # type: ignore[type-var]
    return changed
