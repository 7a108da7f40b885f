"""Rebalancing a fold's training rows, by edutree's ADASYN or by a sampler of imbalanced-learn."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone

from edutree.cascade.adasyn import ADASYN, Synthetic, are_whole_numbers, as_points
from edutree.cascade.features import TrainingFeatures
from edutree.cascade.libraries import seeded, single_threaded_libraries
from edutree.encoding import Encoder
from edutree.encoding.scaler import Scaler, fill_with_means
from edutree.errors import InputError
from edutree.primitives.trees import EncodedTarget
from edutree.wording import closest, listed

SAMPLERS = {
    "adasyn": "edutree:ADASYN",
    "smote": "imblearn.over_sampling:SMOTE",
    "borderline-smote": "imblearn.over_sampling:BorderlineSMOTE",
    "smote-enn": "imblearn.combine:SMOTEENN",
    "smote-tomek": "imblearn.combine:SMOTETomek",
    "random-over": "imblearn.over_sampling:RandomOverSampler",
    "random-under": "imblearn.under_sampling:RandomUnderSampler",
}


class Resampled(NamedTuple):
    """A fold's rows after sampling: their `encoded` columns, and the real rows that they are from.

    A sampler sees only the user's columns, once. What each layer adds follows from the parents.
    """

    encoded: NDArray[np.float32]
    parents: Synthetic

    def apply(
        self, features: TrainingFeatures, target: EncodedTarget
    ) -> tuple[TrainingFeatures, EncodedTarget]:
        learnt = self.parents.between(features.values[:, self.encoded.shape[1] :])
        return features.like(np.hstack([self.encoded, learnt])), target[self.parents.rows]


class Sampler(Protocol):
    def resample(
        self, matrix: NDArray[np.float32], codes: NDArray[Any], seed: int
    ) -> Resampled: ...


def choose_sampler(
    given: Any, encoder: Encoder, classes: NDArray[Any], n_jobs: int | None = None
) -> Sampler | None:
    """The sampler that a user's name or object stands for."""
    if given is None:
        return None
    is_smote_by_name = isinstance(given, str) and "smote" in given
    if isinstance(given, str) and given in SAMPLERS:
        given = resolve_name(SAMPLERS[given])()
    if isinstance(given, type) or not hasattr(given, "fit_resample"):
        raise InputError(
            f"`sampler={given!r}` is not allowed.{closest(str(given), SAMPLERS)} Choose from "
            f"{listed(SAMPLERS)}, or give an imbalanced-learn sampler."
        )
    if isinstance(given, ADASYN):
        return _Adasyn(clone(given).set_params(n_jobs=n_jobs), encoder)
    return _LibrarySampler(given, encoder, classes, is_smote_by_name)


@dataclass(frozen=True, eq=False)
class _Adasyn:
    sampler: ADASYN
    encoder: Encoder

    def resample(self, matrix: NDArray[np.float32], codes: NDArray[Any], seed: int) -> Resampled:
        new = seeded(self.sampler, seed).plan(as_points(matrix, self.encoder), codes)
        coded = self.sampler.coded_columns(self.encoder.schema.names)[self.encoder.sources]
        encoded = np.vstack([matrix, new.interpolate(matrix, self.encoder.discrete | coded)])
        real = Synthetic.copies(np.arange(len(matrix)))
        return Resampled(encoded, Synthetic._make(map(np.concatenate, zip(real, new, strict=True))))


@dataclass(frozen=True, eq=False)
class _LibrarySampler:
    """It is given the user's columns and labels.

    Each column is scaled to [0, 1] and has no missing value, and a category is a number for each
    value. A new row's continuous columns are the sampler's. Its other values are the sampler's if
    they exist, and otherwise those of the nearest real row of its class.
    """

    sampler: Any
    encoder: Encoder
    classes: NDArray[Any]
    is_smote_by_name: bool

    def resample(self, matrix: NDArray[np.float32], codes: NDArray[Any], seed: int) -> Resampled:
        places = np.arange(len(self.encoder.schema.columns))
        blocks = [np.flatnonzero(self.encoder.sources == place) for place in places]
        is_category = self.encoder.discrete[[block[0] for block in blocks]]
        columns = np.column_stack([_as_one_column(matrix[:, block]) for block in blocks])
        scaler = Scaler.min_max(columns)
        real = fill_with_means(scaler.transform(columns))
        with single_threaded_libraries():
            sampled, new_codes = self._fit_resample(real, is_category, codes, seed)
            nearest = _nearest_of_its_class(real, codes, sampled, new_codes)
        encoded, amounts = matrix[nearest], scaler.inverse_transform(sampled)
        for place, is_whole in enumerate(are_whole_numbers(columns)):
            block, changed = blocks[place], sampled[:, place] != real[nearest, place]
            changed &= ~np.isnan(columns[nearest, place])
            if not is_whole:
                encoded[changed, block[0]] = amounts[changed, place]
                continue
            # A category between two others is none, while a count may be rounded.
            wanted = amounts[:, place].round(6 if is_category[place] else 0)
            values, holders = np.unique(columns[:, place], return_index=True)
            found = np.searchsorted(values, wanted).clip(max=len(values) - 1)
            changed &= values[found] == wanted
            encoded[np.ix_(changed, block)] = matrix[np.ix_(holders[found[changed]], block)]
        return Resampled(encoded, Synthetic.copies(nearest))

    def _fit_resample(
        self,
        real: NDArray[np.float64],
        is_category: NDArray[np.bool_],
        codes: NDArray[Any],
        seed: int,
    ) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
        sampler = self.sampler
        if self.is_smote_by_name:
            sampler = _for_small_classes(sampler, self.classes[codes])
        sampler = seeded(sampler, seed)
        table = pd.DataFrame(real, columns=self.encoder.schema.names)
        # SMOTENC tells categories by their type; the others cannot interpolate that type.
        if getattr(sampler, "categorical_features", None) is not None:
            table = table.astype(dict.fromkeys(table.columns[is_category], "category"))
        try:
            sampled, labels = sampler.fit_resample(table, self.classes[codes])
        except (ValueError, RuntimeError) as error:
            raise InputError(
                f"{type(sampler).__name__} failed on a training fold: {error} Change its settings, "
                "or use `sampler='adasyn'`, which takes classes of any size."
            ) from error
        return np.asarray(sampled, dtype=np.float64), pd.Index(self.classes).get_indexer(labels)


def _for_small_classes(sampler: Any, labels: NDArray[Any]) -> Any:
    """A kind of SMOTE that asks for no more neighbours than there are, and leaves a lone row be."""
    smote, counts = resolve_name(SAMPLERS["smote"])(), pd.Series(labels).value_counts()
    if counts.min() > smote.k_neighbors:
        return sampler
    several = counts[counts > 1]
    settings = {
        "k_neighbors": int(min([smote.k_neighbors, *(several - 1)])),
        "sampling_strategy": dict.fromkeys(several.index, int(counts.max())),
    }
    if hasattr(sampler, "smote"):
        settings = {"smote": smote.set_params(**settings)}
    return clone(sampler).set_params(**settings)


def _as_one_column(features: NDArray[np.float32]) -> NDArray[np.float64]:
    """A column's one feature, or a number for each combination of its several, in their order."""
    if features.shape[1] == 1:
        return features[:, 0].astype(np.float64)
    numbers = np.unique(np.nan_to_num(features), axis=0, return_inverse=True)[1]
    return numbers.ravel().astype(np.float64)


def _nearest_of_its_class(
    real: NDArray[np.float64],
    codes: NDArray[Any],
    new: NDArray[np.float64],
    new_codes: NDArray[Any],
) -> NDArray[np.intp]:
    """For each new row, the nearest real one. Most are real rows, and need no search."""
    from sklearn.neighbors import NearestNeighbors

    keys = [map(bytes, np.column_stack(table)) for table in [(real, codes), (new, new_codes)]]
    known = {key: row for row, key in enumerate(keys[0])}
    nearest = np.array([known.get(key, -1) for key in keys[1]])
    for code in np.unique(new_codes[nearest < 0]):
        own, wanted = np.flatnonzero(codes == code), (new_codes == code) & (nearest < 0)
        search = NearestNeighbors(n_neighbors=1).fit(real[own])
        nearest[wanted] = own[search.kneighbors(new[wanted], return_distance=False)[:, 0]]
    return nearest
