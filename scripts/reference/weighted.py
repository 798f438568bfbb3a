"""Reference cases with row weights, whole and fractional, against scikit-learn's sample_weight."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from sklearn import metrics
from sklearn.cluster import KMeans
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.naive_bayes import BernoulliNB, GaussianNB, MultinomialNB
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import tables
from case import Case, Json, TableCase
from supervised import COUNTS, expect_coefficients, fit_and_expect
from tables import NUMBERS

WEIGHTED = tables.weighted()
WEIGHTS = ["whole", "fractional"]
WITH_SPARSE = [*NUMBERS, "colour", "note"]


def new_case(algorithm: str, target: str, features: list[str], **query: Json) -> TableCase:
    task = "regression" if target == "amount" else "classification"
    return TableCase(WEIGHTED, features, algorithm=algorithm, task=task, target=target, **query)


def linear_regression() -> Iterator[Case]:
    for weight in WEIGHTS:
        case = new_case("linear_regression", "amount", NUMBERS, weight=weight)
        expect_coefficients(case, fit_and_expect(case, LinearRegression(), 1e-9), 1e-9)
        yield case
        query = {"weight": weight, "alpha": 30, "scale": True}
        case = new_case("linear_regression", "amount", WITH_SPARSE, **query)
        fit_and_expect(case, Ridge(alpha=30), 1e-9)
        yield case


def logistic_regression() -> Iterator[Case]:
    for weight in WEIGHTS:
        case = new_case("logistic_regression", "binary", WITH_SPARSE, weight=weight, scale=True)
        fitted = fit_and_expect(case, LogisticRegression(solver="newton-cg", tol=1e-12), 1e-5)
        weights = {"sample_weight": case.weights}
        auc = metrics.roc_auc_score(case.y, fitted.decision_function(case.x), **weights)
        confusion = metrics.confusion_matrix(case.y, fitted.predict(case.x), **weights)
        case.expect("metrics.training.auc", auc, atol=1e-9)
        case.expect("metrics.training.confusion", confusion, atol=1e-9)
        yield case
        params = {"class_weight": "balanced", "C": 0.1}
        query = {"weight": weight, "scale": True, **params}
        case = new_case("logistic_regression", "multiclass", NUMBERS, **query)
        fit_and_expect(case, LogisticRegression(solver="newton-cg", tol=1e-12, **params), 1e-5)
        yield case


def svm() -> Iterator[Case]:
    """scikit-learn's default gamma ignores the weights, so gamma is given."""
    params = {"tol": 1e-8, "gamma": 0.1}
    for weight in WEIGHTS:
        case = new_case("svm", "multiclass", NUMBERS, weight=weight, scale=True, **params)
        fitted = fit_and_expect(case, SVC(break_ties=True, **params), 1e-9)
        case.expect_reply("predict", "scores", fitted.decision_function(case.x_new), atol=1e-4)
        yield case
        case = new_case("svm", "amount", NUMBERS, weight=weight, scale=False, **params)
        fit_and_expect(case, SVR(**params), 1e-4)
        yield case


def trees() -> Iterator[Case]:
    """A leaf's size is its weight. Fractional weights are rounded to 1 part in 2^24 of the sum."""
    one_tree = {"n_estimators": 2, "bootstrap": False, "max_features": None, "max_bins": None}
    settings: dict[str, Mapping[str, object]] = {"decision_tree": {}, "random_forest": one_tree}
    kinds = {"multiclass": DecisionTreeClassifier, "amount": DecisionTreeRegressor}
    for weight, atol in ("whole", 1e-9), ("fractional", 1e-4):
        for target, kind in kinds.items():
            for algorithm, params in settings.items():
                query = {"weight": weight, "min_samples_leaf": 0.08, **params}
                case = new_case(algorithm, target, NUMBERS, **query)
                fit_and_expect(case, kind(min_weight_fraction_leaf=0.08, random_state=0), atol)
                yield case


def naive_bayes() -> Iterator[Case]:
    for weight in WEIGHTS:
        kinds: list[tuple[list[str], dict[str, Any], Any]] = [
            (NUMBERS, {"var_smoothing": 1e-30}, GaussianNB(var_smoothing=0)),
            (COUNTS, {"distribution": "multinomial"}, MultinomialNB()),
            (COUNTS, {"distribution": "bernoulli"}, BernoulliNB()),
            (["note"], {}, MultinomialNB()),
        ]
        for features, params, estimator in kinds:
            case = new_case("naive_bayes", "multiclass", features, weight=weight, **params)
            fit_and_expect(case, estimator, 1e-9)
            yield case


def kmeans() -> Iterator[Case]:
    init = WEIGHTED.training[NUMBERS][:4].to_numpy()
    query = {"algorithm": "kmeans", "task": "clustering", "init": init.tolist(), "tol": 0}
    for weight in WEIGHTS:
        case = TableCase(WEIGHTED, NUMBERS, weight=weight, scale=False, **query)
        fitted = KMeans(4, init=init, n_init=1, tol=0).fit(case.x, sample_weight=case.weights)
        case.expect("details.centers", fitted.cluster_centers_, atol=1e-9)
        case.expect("details.inertia", fitted.inertia_, rtol=1e-9)
        case.expect("details.sizes", np.bincount(fitted.labels_, case.weights), atol=1e-9)
        yield case


ALGORITHMS = [linear_regression, logistic_regression, svm, trees, naive_bayes, kmeans]
