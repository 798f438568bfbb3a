"""Reference cases for the algorithms that have a target."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np
from sklearn import metrics
from sklearn.base import clone, is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder, StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import tables
from case import Case, Json, TableCase
from tables import NUMBERS

MIXED = tables.mixed()
EVERY_TYPE = [*NUMBERS, "partial", "colour", "note"]
COUNTS = ["n1", "n2", "n3"]
Params = dict[str, Json]


def new_case(algorithm: str, target: str, features: list[str], **query: Json) -> TableCase:
    task = "regression" if target == "amount" else "classification"
    return TableCase(MIXED, features, algorithm=algorithm, task=task, target=target, **query)


def fit_and_expect(case: TableCase, estimator: Any, atol: float) -> Any:
    """Fits the estimator, and expects its predictions for new rows and its training metrics."""
    weights = {} if case.weights is None else {"sample_weight": case.weights}
    estimator.fit(case.x, case.y, **weights)
    predicted = estimator.predict(case.x)
    case.expect_reply("predict", "predictions", estimator.predict(case.x_new), atol=atol)
    if not is_classifier(estimator):
        scores = {
            "r2": metrics.r2_score(case.y, predicted, **weights),
            "mae": metrics.mean_absolute_error(case.y, predicted, **weights),
        }
    else:
        scores = {
            "accuracy": metrics.accuracy_score(case.y, predicted, **weights),
            "balanced_accuracy": metrics.balanced_accuracy_score(case.y, predicted, **weights),
        }
        if hasattr(estimator, "predict_proba"):
            scores["log_loss"] = metrics.log_loss(
                case.y, estimator.predict_proba(case.x), **weights
            )
            probabilities = estimator.predict_proba(case.x_new)
            case.expect_reply("predict", "probabilities", probabilities, atol=atol)
    for name, score in scores.items():
        case.expect(f"metrics.training.{name}", score, atol=atol)
    return estimator


def expect_coefficients(case: TableCase, estimator: Any, atol: float) -> None:
    case.expect("details.coefficients", case.by_feature(np.ravel(estimator.coef_)), atol=atol)
    case.expect("details.intercept", np.ravel(estimator.intercept_)[0], atol=atol)


def exact_least_squares(table: tables.Table) -> Case:
    """Solves the normal equations in rational arithmetic, as scikit-learn loses digits here."""
    features = list(table.training.columns.drop("y"))
    rational = np.vectorize(Fraction, otypes=[object])
    x = rational(table.training.assign(one=1)[["one", *features]].to_numpy(float))
    y = rational(table.training["y"].to_numpy(float))
    n, d = x.shape
    augmented = np.hstack([x.T @ x, rational(np.eye(d))])
    for i in range(d):  # Gauss-Jordan elimination leaves the inverse in the right half.
        pivot_row = augmented[i] / augmented[i, i]
        augmented -= np.outer(augmented[:, i], pivot_row)
        augmented[i] = pivot_row
    inverse = augmented[:, d:]
    exact = inverse @ x.T @ y
    variance = sum((y - x @ exact) ** 2) / (n - d)
    weights, errors = exact.astype(float), np.sqrt((variance * inverse.diagonal()).astype(float))

    query = {"algorithm": "linear_regression", "task": "regression", "target": "y"}
    case = Case(f"{table.name}.csv", query)
    case.expect("details.intercept", weights[0], rtol=1e-11)
    case.expect("details.coefficients", dict(zip(features, weights[1:])), rtol=1e-11)
    case.expect("details.intercept_standard_error", errors[0], rtol=1e-11)
    case.expect("details.standard_errors", dict(zip(features, errors[1:])), rtol=1e-11)
    return case


def linear_regression() -> Iterator[Case]:
    variants: list[Params] = [{}, {"fit_intercept": False}, {"alpha": 10}]
    for params in variants:
        case = new_case("linear_regression", "amount", NUMBERS, **params)
        estimator = Ridge(**params) if "alpha" in params else LinearRegression(**params)
        expect_coefficients(case, fit_and_expect(case, estimator, 1e-9), 1e-9)
        yield case
    for scale in False, True:
        case = new_case("linear_regression", "amount", EVERY_TYPE, alpha=3, scale=scale)
        fit_and_expect(case, Ridge(alpha=3), 1e-9)
        yield case
    yield exact_least_squares(tables.collinear())
    yield exact_least_squares(tables.polynomial())


def logistic_regression() -> Iterator[Case]:
    def converged(params: Params) -> Any:
        params = {**params, "C": params.get("C", 1) or np.inf}
        return LogisticRegression(solver="newton-cg", tol=1e-12, max_iter=1000, **params)

    variants: list[Params] = [{}, {"C": 0.05}, {"C": None}, {"class_weight": "balanced"}]
    for target in "binary", "multiclass":
        for params in variants:
            case = new_case("logistic_regression", target, NUMBERS, scale=True, **params)
            fit_and_expect(case, converged(params), 1e-5)
            yield case
        case = new_case("logistic_regression", target, EVERY_TYPE, scale=True)
        fit_and_expect(case, converged({}), 1e-5)
        yield case
    for intercept in True, False:
        params = {"fit_intercept": intercept}
        case = new_case("logistic_regression", "binary", NUMBERS, scale=False, **params)
        expect_coefficients(case, fit_and_expect(case, converged(params), 1e-5), 1e-5)
        yield case
    descent = {"solver": "gd", "max_iter": 100000, "tol": 1e-9}
    case = new_case("logistic_regression", "binary", NUMBERS, scale=True, **descent)
    fit_and_expect(case, converged({}), 1e-5)
    yield case


def svm() -> Iterator[Case]:
    """LIBSVM caches the kernel in single precision, which limits the agreement."""
    variants: list[Params] = [
        {"kernel": "linear"},
        {"kernel": "rbf"},
        {"kernel": "rbf", "C": 10, "gamma": 0.05},
        {"kernel": "poly", "degree": 2, "coef0": 1},
        {"kernel": "sigmoid", "gamma": 0.01},
    ]
    for target in "binary", "multiclass":
        for params in [*variants, {"class_weight": "balanced"}]:
            case = new_case("svm", target, NUMBERS, scale=True, tol=1e-8, **params)
            fitted = fit_and_expect(case, SVC(tol=1e-8, break_ties=True, **params), 1e-9)
            case.expect_reply("predict", "scores", fitted.decision_function(case.x_new), atol=1e-4)
            case.expect("details.n_support", len(fitted.support_))
            yield case
    for params in [*variants, {"epsilon": 0.4}]:
        case = new_case("svm", "amount", NUMBERS, scale=True, tol=1e-8, **params)
        scaled = TransformedTargetRegressor(SVR(tol=1e-8, **params), transformer=StandardScaler())
        case.expect(
            "details.n_support", len(fit_and_expect(case, scaled, 1e-4).regressor_.support_)
        )
        yield case

    params = {"kernel": "linear", "C": 0.1, "tol": 1e-8}
    case = new_case("svm", "binary", NUMBERS, scale=False, **params)
    expect_coefficients(case, fit_and_expect(case, SVC(**params), 1e-9), 1e-4)
    yield case

    # Platt scaling depends on the folds, which the two programs draw differently.
    case = new_case("svm", "binary", NUMBERS, scale=True, probability=True)
    calibrated = CalibratedClassifierCV(SVC(), ensemble=False).fit(case.x, case.y)
    case.expect_reply("predict", "probabilities", calibrated.predict_proba(case.x_new), atol=0.05)
    yield case


TREE_VARIANTS: list[tuple[str, Params]] = [
    ("binary", {"max_depth": 2}),
    ("binary", {"min_samples_leaf": 0.1, "class_weight": "balanced"}),
    ("multiclass", {"criterion": "entropy", "max_depth": 3, "min_samples_leaf": 15}),
    ("multiclass", {"ccp_alpha": 0.02}),
    ("multiclass", {"min_samples_split": 60, "min_samples_leaf": 12}),
    ("amount", {"max_depth": 4, "min_samples_leaf": 5}),
    ("amount", {"ccp_alpha": 0.5}),
]


def expect_tree(case: TableCase, params: Params) -> Any:
    regression = case.query["task"] == "regression"
    kind = DecisionTreeRegressor if regression else DecisionTreeClassifier
    tree = fit_and_expect(case, kind(random_state=0, **params), 1e-9)
    # scikit-learn breaks ties between splits at random, so a case must not have any.
    for seed in range(1, 20):
        other = clone(tree).set_params(random_state=seed).fit(case.x, case.y)
        assert np.allclose(other.feature_importances_, tree.feature_importances_), params
    case.expect("details.importances", case.by_feature(tree.feature_importances_), atol=1e-9)
    return tree


def decision_tree() -> Iterator[Case]:
    for target, params in TREE_VARIANTS:
        case = new_case("decision_tree", target, NUMBERS, **params)
        tree = expect_tree(case, params)
        case.expect("details.leaves", tree.get_n_leaves())
        case.expect("details.depth", tree.get_depth())
        yield case


def random_forest() -> Iterator[Case]:
    # Without its two sources of randomness, a forest is several copies of one tree.
    copies = {"n_estimators": 3, "bootstrap": False, "max_features": None, "max_bins": None}
    for target, params in TREE_VARIANTS[1], TREE_VARIANTS[2], TREE_VARIANTS[5]:
        case = new_case("random_forest", target, NUMBERS, **copies, **params)
        expect_tree(case, params)
        yield case

    # Otherwise two large forests agree to within their sampling error.
    for target, kind in ("multiclass", RandomForestClassifier), ("amount", RandomForestRegressor):
        case = new_case("random_forest", target, NUMBERS, n_estimators=4000, max_features=2)
        forest = kind(4000, max_features=2, oob_score=True, random_state=0).fit(case.x, case.y)
        if is_classifier(forest):
            path, values = "probabilities", forest.predict_proba(case.x_new)
            per_tree = [tree.predict_proba(case.x_new) for tree in forest]
            metric, loss = "log_loss", metrics.log_loss(case.y, forest.predict_proba(case.x))
        else:
            path, values = "predictions", forest.predict(case.x_new)
            per_tree = [tree.predict(case.x_new) for tree in forest]
            metric, loss = "mae", metrics.mean_absolute_error(case.y, forest.predict(case.x))
        # The training loss depends strongly on how many rows each bootstrap sample leaves out.
        case.expect(f"metrics.training.{metric}", loss, rtol=0.01)
        case.expect_reply("predict", path, values, atol=four_standard_errors(per_tree))
        atol = four_standard_errors([tree.feature_importances_ for tree in forest])
        case.expect("details.importances", case.by_feature(forest.feature_importances_), atol=atol)
        case.expect("details.oob_score", forest.oob_score_, atol=0.02)
        yield case


def four_standard_errors(per_tree: list[Any]) -> float:
    """The tolerance for the difference between two independent means of this many trees."""
    return float(f"{4 * np.std(per_tree, axis=0).max() * np.sqrt(2 / len(per_tree)):.2g}")


def naive_bayes() -> Iterator[Case]:
    variants: list[tuple[list[str], Params, Any]] = [
        # fitd's variance floor is relative to each column, as scikit-learn's is after scaling.
        (NUMBERS, {}, make_pipeline(StandardScaler(), GaussianNB())),
        (
            NUMBERS,
            {"var_smoothing": 0.2},
            make_pipeline(StandardScaler(), GaussianNB(var_smoothing=0.2)),
        ),
        (COUNTS, {"distribution": "multinomial", "alpha": 0.5}, MultinomialNB(alpha=0.5)),
        (COUNTS, {"distribution": "bernoulli", "binarize": 1}, BernoulliNB(binarize=1)),
        (["note"], {}, MultinomialNB()),
    ]
    for features, params, estimator in variants:
        case = new_case("naive_bayes", "multiclass", features, **params)
        fit_and_expect(case, estimator, 1e-9)
        yield case

    case = new_case("naive_bayes", "binary", ["colour", "size"], alpha=2)
    assert MIXED.new is not None
    case.x, case.x_new = MIXED.training[case.features], MIXED.new[case.features]
    fit_and_expect(case, make_pipeline(OrdinalEncoder(), CategoricalNB(alpha=2)), 1e-9)
    yield case


ALGORITHMS = [
    linear_regression,
    logistic_regression,
    svm,
    decision_tree,
    random_forest,
    naive_bayes,
]
