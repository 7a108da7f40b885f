"""scikit-learn's own forest tests, from its installed package, with our forests swapped in.

Run as `python -m benches.scikit_learn_tests`; further arguments go to pytest. A test counts only
if it makes one of our forests.
"""

import sys
from collections import Counter
from dataclasses import dataclass

import pytest
from sklearn import ensemble

import edutree
from edutree.forest.base import Forest


@dataclass(eq=False, repr=False, kw_only=True)
class ExtraTreesClassifier(edutree.CompletelyRandomForestClassifier):
    max_features: float | str | None = "sqrt"


@dataclass(eq=False, repr=False, kw_only=True)
class ExtraTreesRegressor(edutree.CompletelyRandomForestRegressor):
    max_features: float | str | None = 1.0


OURS = [
    edutree.RandomForestClassifier,
    edutree.RandomForestRegressor,
    ExtraTreesClassifier,
    ExtraTreesRegressor,
]


class Tally:
    """A pytest plugin that counts the outcomes of the tests that make one of our forests."""

    def __init__(self):
        self.made_ours, self.passed, self.failures = False, 0, Counter()

    def pytest_configure(self):
        def note_and_make(cls, *arguments, **keywords):
            self.made_ours = True
            return object.__new__(cls)

        Forest.__new__ = note_and_make
        for forest in OURS:
            setattr(ensemble, forest.__name__, forest)

    def pytest_runtest_setup(self, item):
        parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
        self.made_ours = any(isinstance(value, Forest) for value in parameters)

    def pytest_runtest_makereport(self, item, call):
        if call.when != "call" or not self.made_ours:
            return
        if call.excinfo is None:
            self.passed += 1
        else:
            self.failures[item.originalname, call.excinfo.exconly().splitlines()[0][:110]] += 1

    def pytest_terminal_summary(self, terminalreporter):
        terminalreporter.section("with edutree's forests")
        for (name, reason), count in sorted(self.failures.items()):
            terminalreporter.line(f"{count:3} {name}: {reason}")
        terminalreporter.line(f"{self.passed} of {self.passed + self.failures.total()} pass")


if __name__ == "__main__":
    suite = ["--pyargs", "sklearn.ensemble.tests.test_forest", "-p", "no:cacheprovider"]
    quiet = ["-q", "--tb=no", "-rN", "--disable-warnings"]
    pytest.main([*suite, *quiet, *sys.argv[1:]], plugins=[Tally()])
