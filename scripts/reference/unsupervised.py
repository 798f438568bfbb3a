"""Reference cases for the algorithms that have no target."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from mlxtend import frequent_patterns
from mlxtend.preprocessing import TransactionEncoder
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA, KernelPCA
from sklearn.metrics import pairwise_distances, silhouette_score
from sklearn.preprocessing import normalize

import tables
from case import Case, Json, TableCase
from tables import NUMBERS

MIXED = tables.mixed()
BLOBS = tables.blobs()


def lloyd(x: Any, centers: Any, metric: str) -> Any:
    """The centres for the metrics that scikit-learn's KMeans lacks."""
    for _ in range(100):
        labels = pairwise_distances(x, centers, metric=metric).argmin(axis=1)
        clusters = [x[labels == k] for k in range(len(centers))]
        if metric == "manhattan":
            centers = np.array([np.median(rows, axis=0) for rows in clusters])
        else:
            centers = normalize([normalize(rows).mean(axis=0) for rows in clusters])
    return centers


def kmeans() -> Iterator[Case]:
    common = {"algorithm": "kmeans", "task": "clustering"}
    # From the same centres, Lloyd's iteration must take the same path through overlapping rows.
    init = MIXED.training[NUMBERS][:4].to_numpy()
    for metric in "euclidean", "manhattan", "cosine":
        params = {"n_clusters": 4, "metric": metric, "init": init.tolist(), "tol": 0}
        case = TableCase(MIXED, NUMBERS, scale=False, **common, **params)
        if metric == "euclidean":
            centers = KMeans(4, init=init, n_init=1, tol=0).fit(case.x).cluster_centers_
        else:
            centers = lloyd(case.x, init, metric)
        distances = pairwise_distances(case.x, centers, metric=metric)
        inertia = np.sum(distances.min(axis=1) ** (2 if metric == "euclidean" else 1))
        silhouette = silhouette_score(case.x, distances.argmin(axis=1), metric=metric)
        case.expect("details.centers", centers, atol=1e-9)
        case.expect("details.inertia", inertia, rtol=1e-9)
        case.expect("details.sizes", np.bincount(distances.argmin(axis=1)))
        case.expect("metrics.training.silhouette", silhouette, atol=1e-9)
        new_distances = pairwise_distances(case.x_new, centers, metric=metric)
        case.expect_reply("predict", "predictions", new_distances.argmin(axis=1))
        case.expect_reply("transform", "projections", new_distances, atol=1e-9)
        yield case

    # Separate clusters have one optimum, which any seeding must find.
    variants: list[dict[str, Json]] = [
        {"n_clusters": 4, "scale": False},
        {"n_clusters": 4, "scale": True, "init": "random"},
        {"n_clusters": "auto", "scale": False},
    ]
    for params in variants:
        case = TableCase(BLOBS, NUMBERS[:3], **common, **params)
        fitted = KMeans(4, n_init=20, random_state=0).fit(case.x)
        case.expect("details.n_clusters", 4)
        case.expect("details.inertia", fitted.inertia_, rtol=1e-9)
        yield case


def pca() -> Iterator[Case]:
    variants: list[tuple[bool, dict[str, Json]]] = [
        (False, {}),
        (False, {"n_components": 0.9}),
        (True, {"n_components": 3}),
        (True, {"n_components": 2, "whiten": True}),
    ]
    for scale, params in variants:
        case = TableCase(MIXED, NUMBERS, algorithm="pca", task="projection", scale=scale, **params)
        fitted = PCA(svd_solver="full", **params).fit(case.x)
        for name in "components", "explained_variance", "explained_variance_ratio":
            case.expect(f"details.{name}", getattr(fitted, f"{name}_"), atol=1e-9)
        case.expect_reply("transform", "projections", fitted.transform(case.x_new), atol=1e-9)
        yield case


def kernel_pca() -> Iterator[Case]:
    variants: list[dict[str, Json]] = [
        {"kernel": "rbf"},
        {"kernel": "rbf", "gamma": 0.05},
        {"kernel": "linear"},
        {"kernel": "poly", "degree": 2, "coef0": 0.5},
        {"kernel": "sigmoid", "gamma": 0.02},
    ]
    common = {"algorithm": "kernel_pca", "task": "projection", "scale": True, "n_components": 3}
    for params in variants:
        case = TableCase(MIXED, NUMBERS, **common, **params)
        fitted = KernelPCA(3, eigen_solver="dense", **params).fit(case.x)
        case.expect("details.eigenvalues", fitted.eigenvalues_, rtol=1e-9)
        case.expect_reply("transform", "projections", fitted.transform(case.x_new), atol=1e-7)
        yield case


def association_rules() -> Iterator[Case]:
    baskets = tables.baskets()
    encoder = TransactionEncoder().fit(baskets)
    one_hot = pd.DataFrame(encoder.transform(baskets), columns=encoder.columns_)
    # Each variant says whether to compare every itemset and rule, or only to count them.
    variants: list[tuple[bool, dict[str, Json]]] = [
        (True, {"min_support": 0.12, "min_confidence": 0.503}),
        (True, {"min_support": 0.15, "min_confidence": 0.403, "method": "apriori"}),
        (False, {"min_support": 0.005, "min_confidence": 0.203}),
        (False, {"min_support": 0.01, "min_confidence": 0.203, "max_len": 3, "min_lift": 1.303}),
        (False, {"min_support": 0.01, "min_confidence": 0.203, "max_consequent": 1}),
    ]
    common = {"algorithm": "association_rules", "task": "association", "format": "baskets"}
    for compare_all, params in variants:
        itemsets = frequent_patterns.fpgrowth(
            one_hot, params["min_support"], use_colnames=True, max_len=params.get("max_len")
        )
        rules = frequent_patterns.association_rules(
            itemsets, len(baskets), min_threshold=params["min_confidence"]
        )
        rules = rules[rules.lift >= params.get("min_lift", 0)]
        rules = rules[rules.consequents.map(len) <= params.get("max_consequent", np.inf)]
        case = Case("baskets.csv", {**common, **params})
        case.expect("details.itemsets", len(itemsets))
        case.expect("details.rules", len(rules))
        if compare_all:
            measures = ["support", "confidence", "lift", "leverage", "conviction"]
            expect_list(case, "itemsets", itemsets, {"items": "itemsets"}, measures[:1])
            sides = {"antecedent": "antecedents", "consequent": "consequents"}
            expect_list(case, "rules", rules, sides, measures)
        yield case


def expect_list(
    case: Case, call: str, frame: pd.DataFrame, item_columns: dict[str, str], measures: list[str]
) -> None:
    """`item_columns` maps fitd's name for each set of items to mlxtend's."""
    count = len(tables.baskets())
    entries = [
        {name: sorted(row[column]) for name, column in item_columns.items()}
        | {"count": round(row["support"] * count)}
        | {name: row[name] for name in measures}
        for row in frame.to_dict("records")
    ]
    entries.sort(key=str)
    case.expect(call, entries, call=f"{call}?limit=1000", unordered=True, atol=1e-11)


ALGORITHMS = [kmeans, pca, kernel_pca, association_rules]
