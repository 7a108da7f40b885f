"""What `explain` returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from edutree.encoding import as_frame
from edutree.errors import InputError
from edutree.notebook import summary_html
from edutree.runtime import check_whole
from edutree.wording import counted, listed

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """What each column adds to each row's prediction.

    `base_values + values.sum(axis=1)` equals the model's `predict_proba`, or a regressor's
    `predict`.

    Attributes
    ----------
    values
        Shapley values: rows by columns and, for a classifier or several targets, by outputs.
    base_values
        For each row, the prediction when no column is known.
    feature_names
        The columns that the model was fitted on.
    data
        The rows that were explained, as a frame of those columns.
    output_names
        The classes or the targets' positions, or None for a single target.
    method
        How the values were found.
    """

    values: NDArray[np.float64]
    base_values: NDArray[np.float64]
    feature_names: list[str]
    data: pd.DataFrame
    output_names: list[Any] | None
    method: str

    @classmethod
    def of(
        cls, estimator: Any, X: Any, values: NDArray[Any], base_values: ArrayLike, *, method: str
    ) -> Self:
        """The `values` of a fitted estimator for `X`. All rows may share their `base_values`."""
        unnamed = [f"x{position}" for position in range(values.shape[1])]
        names = list(map(str, getattr(estimator, "feature_names_in_", unnamed)))
        frame = as_frame(X.toarray() if hasattr(X, "toarray") else X).rename(columns=str)
        if hasattr(estimator, "feature_names_in_") and frame.columns.isin(names).any():
            frame = frame.loc[:, ~frame.columns.duplicated()].reindex(columns=names)
        outputs = None
        if values.ndim == 3:
            outputs = pd.Index(getattr(estimator, "classes_", range(values.shape[2]))).tolist()
        bases = np.full((len(values), *values.shape[2:]), base_values, dtype=np.float64)
        values = np.asarray(values, dtype=np.float64)
        return cls(values, bases, names, frame.set_axis(names, axis=1).copy(), outputs, method)

    def to_frame(self, output: Any = None) -> pd.DataFrame:
        """The values of one class or target, under the rows' own index.

        `output` may be left out for a single target, and for the second of two classes.
        """
        position = self._position(output)
        values = self.values if position is None else self.values[:, :, position]
        return pd.DataFrame(values, index=self.data.index, columns=self.feature_names)

    def importances(self) -> pd.DataFrame:
        """Each column's mean absolute value for each output, with the largest first."""
        means = np.abs(self.values).mean(axis=0).reshape(len(self.feature_names), -1)
        table = pd.DataFrame(means, self.feature_names, self.output_names or ["prediction"])
        return table.iloc[np.argsort(-means.sum(axis=1), kind="stable")]

    def plot(
        self, row: int | None = None, *, output: Any = None, max_columns: int = 12
    ) -> "Figure":
        """A matplotlib figure: a waterfall for the `row` at that position, or a beeswarm of all.

        `output` is the class or target to show; of two classes, by default the second. Of more,
        one row shows its predicted class, and all rows show each column's mean absolute value.
        """
        from edutree.explanation import plots

        max_columns = check_whole("max_columns", max_columns, 1)
        n_rows, is_open = len(self.values), output is None and len(self.output_names or []) > 2
        if row is None and n_rows > 1:
            if is_open:
                return plots.stacked_bars(self.importances().head(max_columns))
            return plots.beeswarm(
                self.to_frame(output), self.data, self._title(output), max_columns
            )
        row = check_whole("row", row or 0, -n_rows, n_rows - 1)
        if is_open and self.output_names:
            output = self.output_names[(self.base_values[row] + self.values[row].sum(0)).argmax()]
        base = np.atleast_1d(self.base_values[row])[self._position(output) or 0]
        cells = self.data.iloc[[row]].astype(object).iloc[0]
        values = self.to_frame(output).iloc[row]
        return plots.waterfall(values, cells, float(base), self._title(output), max_columns)

    def to_shap(self) -> Any:
        """The same as a `shap.Explanation`, for that library's plots. It needs shap installed."""
        import shap

        return shap.Explanation(
            self.values,
            base_values=self.base_values,
            data=np.column_stack([as_numbers(cells) for _, cells in self.data.items()]),
            display_data=self.data.to_numpy(dtype=object),
            feature_names=self.feature_names,
            output_names=self.output_names and list(map(str, self.output_names)),
        )

    def __repr__(self) -> str:
        largest = self.importances().head(10).round(4)
        return f"{self._heading()}: {self.method}. Largest mean absolute values:\n{largest}"

    def _repr_html_(self) -> str:
        parts = {"Method": self.method, "Mean absolute values": self.importances()}
        return summary_html(self._heading(), parts)

    def _heading(self) -> str:
        rows, columns = counted(len(self.data), "row"), counted(len(self.feature_names), "column")
        return f"Explanation of {rows} by {columns}"

    def _position(self, output: Any) -> int | None:
        names = self.output_names
        if names is None and output is None:
            return None
        if names is None:
            raise InputError("The model has a single target; leave out `output=`.")
        if output is None and len(names) <= 2:
            return len(names) - 1
        if output not in names:
            raise InputError(f"`output={output!r}` is not allowed; choose from {listed(names)}.")
        return names.index(output)

    def _title(self, output: Any) -> str:
        position = self._position(output)
        if position is None or self.output_names is None:
            return "prediction"
        return f"prediction for {self.output_names[position]}"


def is_ordered(cells: pd.Series) -> bool:
    """Whether a column's values run from low to high."""
    return bool(cells.dtype.kind in "biufmM" or getattr(cells.dtype, "ordered", False))


def as_numbers(cells: pd.Series) -> NDArray[np.float64]:
    """A column as floats, with NaN for a missing value. Text and dates become their ranks."""
    if cells.dtype.kind in "biuf":
        return np.asarray(cells.to_numpy(np.float64, na_value=np.nan))
    codes = pd.factorize(cells, sort=is_ordered(cells))[0]
    return np.where(codes < 0, np.nan, codes)
