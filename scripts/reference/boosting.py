"""Reference cases for gradient boosting, and for blends."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

import weighted
from case import Case, TableCase
from supervised import Params, new_case
from tables import NUMBERS

# With a bin for each value and no random draws, both programs search the same splits.
LIKE_SETTINGS: Params = {
    "learning_rate": 0.2,
    "max_iter": 12,
    "max_leaf_nodes": 5,
    "min_samples_leaf": 12,
    "l2_regularization": 0.0,
    "max_features": 1.0,
    "max_bins": 255,
    "early_stopping": False,
}


def boosted_values(case: TableCase, params: Params) -> Any:
    """scikit-learn's predictions or probabilities for the training rows."""
    regression = case.query["task"] == "regression"
    kind = HistGradientBoostingRegressor if regression else HistGradientBoostingClassifier
    model = kind(**params).fit(case.x, case.y, sample_weight=case.weights)
    return model.predict(case.x) if regression else model.predict_proba(case.x)


def expect_on_training_rows(case: TableCase, values: Any) -> None:
    """Where a node has no rows between two values, the programs put its threshold at different
    places, so they agree only on the training rows. Both round their gradients."""
    path = "predictions" if values.ndim == 1 else "probabilities"
    case.expect(path, values.round(6), call="predict", file=case.file, atol=1e-4)


def gradient_boosting() -> Iterator[Case]:
    variants: list[tuple[str, Params]] = [
        ("amount", {}),
        ("amount", {"l2_regularization": 5.0, "max_depth": 2}),
        ("amount", {"loss": "poisson"}),
        ("amount", {"loss": "gamma"}),
        ("amount", {"loss": "absolute_error", "max_leaf_nodes": 2}),
        ("amount", {"loss": "quantile", "quantile": 0.7137, "max_leaf_nodes": 2}),
        ("binary", {}),
        ("binary", {"l2_regularization": 2.0, "class_weight": "balanced"}),
        ("multiclass", {"l2_regularization": 1.0}),
    ]
    for target, variant in variants:
        params = {**LIKE_SETTINGS, **variant}
        case = new_case("gradient_boosting", target, NUMBERS, **params)
        if "quantile" in params:
            # Without weights, scikit-learn interpolates between the residuals. It also gives a
            # residual of exactly 0 a gradient, which at other quantiles can change a split.
            case.weights = np.ones(len(case.y))
        expect_on_training_rows(case, boosted_values(case, params))
        yield case

    # scikit-learn counts a leaf's rows where fitd sums their weights, so that limit is lifted.
    params = {**LIKE_SETTINGS, "min_samples_leaf": 1, "max_leaf_nodes": 3}
    case = weighted.new_case("gradient_boosting", "amount", NUMBERS, weight="whole", **params)
    expect_on_training_rows(case, boosted_values(case, params))
    yield case


def blend_case(target: str, members: list[tuple[str, Params, float]]) -> TableCase:
    listed = [{"algorithm": name, "params": own, "weight": weight} for name, own, weight in members]
    return new_case(
        "blend", target, NUMBERS, scale=True, members=json.dumps(listed, separators=(",", ":"))
    )


def blend() -> Iterator[Case]:
    svr = {"C": 3, "tol": 1e-8}
    case = blend_case("amount", [("linear_regression", {"alpha": 5}, 0.3), ("svm", svr, 0.7)])
    ridge = Ridge(alpha=5).fit(case.x, case.y)
    svm = TransformedTargetRegressor(SVR(**svr), transformer=StandardScaler()).fit(case.x, case.y)
    predictions = 0.3 * ridge.predict(case.x_new) + 0.7 * svm.predict(case.x_new)
    case.expect_reply("predict", "predictions", predictions, atol=1e-4)
    yield case

    boosted = {**LIKE_SETTINGS, "l2_regularization": 1.0}
    for target in "binary", "multiclass":
        case = blend_case(
            target, [("logistic_regression", {}, 0.8), ("gradient_boosting", boosted, 0.45)]
        )
        linear = LogisticRegression(solver="newton-cg", tol=1e-12).fit(case.x, case.y)
        scores = 0.8 * linear.predict_log_proba(case.x)
        scores += 0.45 * np.log(boosted_values(case, boosted))
        expect_on_training_rows(case, softmax(scores, axis=1))
        yield case


ALGORITHMS = [gradient_boosting, blend]
