"""Synthetic students whose real chances are known, with a switch for each trait of a table."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import norm

SWITCHES = (
    "coarse",  # Three predictors of three values each, so that most rows have many equals.
    "repeated",  # Four nearly equal rows for each student, with one outcome.
    "schools",  # Thirty schools, which explain more than the predictors do.
    "sorted",  # The rows come in order of the outcome.
    "rare",  # 3% are at risk, in place of 25%.
    "unequal_noise",  # Weak students vary more, and so do those with a job.
    "missing",  # A fifth of the cells are empty, and more among weak students.
    "cohorts",  # Three years, each a little weaker and marked a little harder than the last.
)
N_SCHOOLS, ROWS_EACH, YEARS = 30, 4, (2021, 2022, 2023)
_MEASURES = ["attendance", "homework", "quiz"]


@dataclass(frozen=True)
class Population:
    """One seed's schools and rules. `past` is to learn from, and `fresh` to check against."""

    switches: frozenset[str]
    seed: int

    def past(self, n_rows):
        table = self._draw(n_rows, stream=1, years=YEARS, rows_each=ROWS_EACH)
        return table.sort_values("score") if "sorted" in self.switches else table

    def fresh(self, n_rows, *, other_schools=False):
        """Other students, of the next year."""
        return self._draw(n_rows, 2, [YEARS[-1] + 1], rows_each=1, other_schools=other_schools)

    @property
    def pass_mark(self):
        """Students below it are at risk."""
        scores = self._scores(np.random.default_rng(0), 20_000, YEARS, False)["score"]
        return round(scores.quantile(0.03 if "rare" in self.switches else 0.25))

    def _generator(self, stream):
        return np.random.default_rng([self.seed, stream, *(s in self.switches for s in SWITCHES)])

    def _draw(self, n_rows, stream, years, rows_each, other_schools=False):
        on, rng = self.switches, self._generator(stream)
        copies = rows_each if "repeated" in on else 1
        table = self._scores(rng, n_rows // copies, years, other_schools)
        table.insert(0, "student_id", [f"S{stream}-{n:05}" for n in table.index])
        table["chance"] = norm.cdf(self.pass_mark, table.pop("centre"), table.pop("noise"))
        table["at_risk"] = np.where(table["score"] < self.pass_mark, "yes", "no")
        table = table.loc[rng.permutation(table.index.repeat(copies))].reset_index(drop=True)
        measures = table[_MEASURES]
        if "repeated" in on:
            measures += rng.normal(0, 0.05, measures.shape)
        weak = table[["quiz"]].to_numpy() < 0
        if "coarse" in on:
            measures = (measures > -0.5) * 1.0 + (measures > 0.5)
        else:
            measures = (60 + 10 * measures).round(1)
        if "missing" in on:
            measures = measures.mask(rng.random(measures.shape) < np.where(weak, 0.25, 0.15))
        table[_MEASURES] = measures
        unused = {"schools": "school", "cohorts": "year", "unequal_noise": "job"}
        return table.drop(columns=[name for switch, name in unused.items() if switch not in on])

    def _scores(self, rng, size, years, other_schools):
        on = self.switches
        year, job = rng.choice(years, size), rng.random(size) < 0.3
        years_on = (year - YEARS[1]) * ("cohorts" in on)
        table = pd.DataFrame(rng.normal(size=(size, 3)) - 0.1 * years_on[:, None], None, _MEASURES)
        attendance, homework, quiz = table.to_numpy().T
        level = 5 * attendance + 4 * quiz + 4 * homework.clip(max=0.5) + 1.5 * attendance * quiz
        school = rng.integers(N_SCHOOLS, size=size) + N_SCHOOLS * other_schools
        effects = self._generator(0).normal(0, 10, 2 * N_SCHOOLS)
        centre = 60 + level + effects[school] * ("schools" in on) - 0.5 * years_on
        noise = np.full(size, 7.0)
        if "unequal_noise" in on:
            noise *= np.exp(-level.clip(-15, 15) / 20) * np.where(job, 1.4, 0.7)
        score = centre + noise * rng.normal(size=size)
        return table.assign(
            school=[f"School {n:02}" for n in school],
            job=job,
            year=year,
            score=score.round(2),
            centre=centre,
            noise=noise,
        )
