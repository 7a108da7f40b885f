"""The one list of models by name. Nothing is imported until a model is made."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from pkgutil import resolve_name
from typing import Any

from edutree.errors import InputError
from edutree.evaluation.target import TASKS, Task
from edutree.wording import closest


@dataclass(frozen=True)
class Model:
    """Where to find a model for each task, and how to set it up."""

    summary: str
    classification: str | None = None
    regression: str | None = None
    parameters: Mapping[str, Any] = field(default_factory=dict)
    storable: bool = True
    """False for a model that consists of training rows, which no model file may hold."""
    needs_history: bool = False


def _pair(summary: str, stem: str) -> Model:
    return Model(summary, f"{stem}Classifier", f"{stem}Regressor")


def _network(summary: str, **parameters: Any) -> Model:
    return Model(summary, None, "edutree:MFNNRegressor", parameters, needs_history=True)


def _library(summary: str, name: str, tasks: Sequence[Task] = TASKS) -> Model:
    return Model(
        summary,
        "edutree.evaluation.library_models:LibraryClassifier"
        if "classification" in tasks
        else None,
        "edutree.evaluation.library_models:LibraryRegressor" if "regression" in tasks else None,
        {"name": name},
        storable=name not in ("knn", "svm"),
    )


_BASELINES = "edutree.evaluation.baselines:"
MODELS: Mapping[str, Model] = {
    "cascade": _pair("edutree's default cascade", "edutree:Cascade"),
    "smooth-cascade": replace(
        _pair("a cascade of LightGBM with random cuts and a linear model", "edutree:Cascade"),
        parameters={
            "members": ["lightgbm", "linear"],
            "member_params": {
                "lightgbm": {
                    "extra_trees": True,
                    "min_child_samples": 20,
                    "max_bin": 63,
                    "max_pairs": 0,
                }
            },
        },
    ),
    "random-forest": _pair("edutree's random forest", "edutree:RandomForest"),
    "completely-random-forest": _pair(
        "edutree's completely random forest", "edutree:CompletelyRandomForest"
    ),
    "deep-forest": Model("deep forest", "edutree:DeepForestClassifier"),
    "light-xdf": Model("LIGHT-XDF", "edutree:LightXDFClassifier"),
    "ada-mdf": Model("ADA-MDF", "edutree:AdaMDFClassifier"),
    "lightgbm-cascade": Model(
        "LIGHT-XDF with LightGBM alone",
        "edutree:LightXDFClassifier",
        parameters={"members": ["lightgbm"] * 4},
    ),
    "id3": Model("ID3 decision tree", "edutree:ID3Classifier"),
    "mfnn": _network("MFNN: an LSTM over the exams, joined with the background"),
    "mfnn-attention": _network("MFNN with attention over the exams", attention=True),
    "mlp": _network("MFNN with a dense layer in place of the LSTM", network="mlp"),
    "rnn": _network("MFNN with a plain RNN in place of the LSTM", network="rnn"),
    "bilstm": _network("MFNN with a bidirectional LSTM", network="bilstm"),
    "most-common": _pair("the most common outcome, for everyone", _BASELINES + "MostCommon"),
    "mean": Model("the mean, for everyone", None, _BASELINES + "MeanRegressor"),
    "last-exam": Model(
        "same as the last exam",
        regression=_BASELINES + "LastExamRegressor",
        needs_history=True,
    ),
    "logistic": _library("logistic regression", "linear", ["classification"]),
    "ridge": _library("ridge regression, its penalty tuned", "linear", ["regression"]),
    "naive-bayes": _library("Gaussian naive Bayes", "naive-bayes"),
    "knn": _library("five nearest neighbours", "knn"),
    "svm": _library("support vector machine", "svm"),
    "decision-tree": _library("scikit-learn's decision tree", "decision-tree"),
    "sklearn-random-forest": _library("scikit-learn's random forest", "random-forest"),
    "gradient-boosting": _library("scikit-learn's classic gradient boosting", "gradient-boosting"),
    "lightgbm": _library("LightGBM", "lightgbm"),
    "xgboost": _library("XGBoost", "xgboost"),
}
PLAIN_BASELINE: Mapping[Task, str] = {"classification": "most-common", "regression": "mean"}
NEEDS_CASCADE = "`sampler=` is for cascades that predict classes; leave it out, or choose one."


def model_names(task: Task) -> list[str]:
    """The names that suit `task`."""
    return [name for name, model in MODELS.items() if getattr(model, task)]


def takes_sampler(estimator: Any) -> bool:
    return hasattr(estimator, "get_params") and "sampler" in estimator.get_params(deep=False)


def task_of(models: Iterable[Any]) -> Task | None:
    """The task of the first name or estimator that suits only one, if there is such a model."""
    from sklearn.base import is_classifier, is_regressor

    for model in models:
        if isinstance(model, str):
            tasks = [task for task in TASKS if model in model_names(task)]
        elif hasattr(model, "__sklearn_tags__"):
            tasks = list(compress(TASKS, [is_classifier(model), is_regressor(model)]))
        else:
            continue
        if len(tasks) == 1:
            return tasks[0]
    return None


def usual_models(task: Task, has_history: bool) -> list[str]:
    """What is compared when no models are named."""
    linear = "logistic" if task == "classification" else "ridge"
    exams = ["mfnn", "last-exam"] if task == "regression" and has_history else []
    return ["cascade", "random-forest", "lightgbm", "xgboost", linear, *exams, PLAIN_BASELINE[task]]


def make_model(
    name: str,
    task: Task,
    *,
    history: Sequence[Sequence[Any]] | None = None,
    random_state: int | None = None,
    n_jobs: int | None = None,
    verbose: int = 0,
    **parameters: Any,
) -> Any:
    """An unfitted estimator that takes a frame as it is.

    `history`, `random_state`, `n_jobs` and `verbose` go to the models that have a use for them.
    Any other parameter must be one of the model's own.
    """
    model = _find(name, task)
    if model.needs_history and not history:
        raise InputError(
            f"The model {name!r} needs to know the exams: give each one's score columns, oldest "
            "first, as in `history=[['m1', 'e1'], ['m2', 'e2']]`."
        )
    maker = resolve_name(getattr(model, task))
    estimator = maker(**model.parameters, **({"history": history} if model.needs_history else {}))
    own = estimator.get_params(deep=False)
    if unknown := [key for key in parameters if key not in own]:
        raise InputError(
            f"The model {name!r} has no setting {unknown[0]!r}; leave it out or choose another."
        )
    shared = {"random_state": random_state, "n_jobs": n_jobs, "verbose": verbose}
    return estimator.set_params(**{key: shared[key] for key in shared if key in own}, **parameters)


def _find(name: str, task: Task) -> Model:
    choices = f"For {task}, choose from {', '.join(model_names(task))}."
    if name not in MODELS:
        raise InputError(f"There is no model {name!r}.{closest(name, MODELS)} {choices}")
    if not getattr(MODELS[name], task):
        raise InputError(f"The model {name!r} is not for {task}. {choices}")
    return MODELS[name]
