"""A table of students to predict for, and results labelled with their IDs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edutree.checks.findings import Finding
from edutree.checks.preparation import Names, as_categories, named_frame
from edutree.checks.spellings import known_categories
from edutree.encoding import UNSEEN
from edutree.prediction.summaries import ColumnSummary, Floats, read_values
from edutree.wording import as_list, column_like, find_column, listed


@dataclass(frozen=True)
class NewStudents:
    """The whole `table`, its predictors `X`, and their `values` as `read_values` gives them."""

    table: pd.DataFrame
    X: pd.DataFrame
    values: Floats
    findings: list[Finding]

    @classmethod
    def of(cls, data: Any, summaries: Sequence[ColumnSummary], id_column: str | None) -> Self:
        table = named_frame(data)
        columns = [summary.column for summary in summaries]
        wanted = [*(column.name for column in columns), *as_list(id_column)]
        spare = table.columns.difference(wanted)
        missing = [name for name in wanted if name not in table.columns]
        table = table.rename(columns={column_like(name, spare): name for name in missing})
        values = read_values(columns, table)
        X = table[[column.name for column in columns]].copy(deep=False)
        findings = []
        for column, codes in zip(columns, values, strict=True):
            if column.kind != "category" or not (codes == UNSEEN).any():
                continue
            cells = as_categories(X[column.name])
            if known := known_categories(cells.cat.categories, column.categories):
                X[column.name] = cells.astype(object).replace(known)
                codes[:] = read_values([column], X)[0]
                text = f"In {column.name!r}, {listed(known)} counted as {listed(known.values())}."
                findings.append(Finding("spelling", text, (column.name,)))
        return cls(table, X, values, findings)

    def labels(self, id_column: str | None) -> pd.Series:
        """The IDs or, where the table has none, its row numbers from 1."""
        if id_column in self.table.columns:
            return self.table[id_column]
        return pd.Series(np.arange(1, len(self.table) + 1), self.table.index, name="row")

    def labelled(
        self,
        results: dict[str, Any],
        rows: NDArray[np.intp] | slice,
        id_column: str | None,
        include: Names,
        findings: list[Finding],
    ) -> pd.DataFrame:
        """The `results` for `rows`, after their IDs and the columns to `include`."""
        labels = self.labels(id_column)
        names = [find_column(name, self.table.columns, "include") for name in as_list(include)]
        copied = {str(labels.name): labels} | {name: self.table[name] for name in names}
        findings = [*self.findings, *findings]
        if id_column is not None and labels.name != id_column:
            text = f"The table has no ID column {id_column!r}, so its rows are numbered from 1."
            findings.append(Finding("no_id", text, (id_column,)))
        elif not names and labels.dropna().duplicated().any():
            text = (
                f"{id_column!r} repeats, and each row is judged on its own. To tell a student's "
                "rows apart, name a column such as the course in `include=`."
            )
            findings.append(Finding("repeated_id", text, (str(id_column),)))
        front = {
            f"{name} (given)" if name in results else name: cells.iloc[rows].array
            for name, cells in copied.items()
        }
        frame = pd.DataFrame(front | results, index=self.table.index[rows])
        frame.attrs["findings"] = findings
        return frame
