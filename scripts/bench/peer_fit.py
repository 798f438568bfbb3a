"""Fits one workload with one peer, and prints its seconds and quality as JSON.

Usage: peer_fit.py WORKLOAD PEER. It runs in that peer's own environment.
"""

import importlib
import json
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import datasets

THREADS = 2
SLOW_SECONDS = 3  # a fit slower than this is steady enough to run once


def estimator(name: str, peer: str, table: datasets.Table) -> Any:
    def find(path: str) -> Any:
        module, _, member = path.partition(".")
        package = "sklearnex" if peer == "oneDAL" else "sklearn"
        return getattr(importlib.import_module(f"{package}.{module}"), member)

    if name == "tree" and peer == "oneDAL":  # its fastest tree is a forest of one
        forest = find("ensemble.RandomForestClassifier")
        return forest(1, bootstrap=False, max_features=None, n_jobs=THREADS, random_state=0)
    lloyd = {"init": table.x[:64], "n_init": 1, "max_iter": 30, "tol": 0}
    settings: dict[str, tuple[str, dict[str, Any]]] = {
        "linear": ("linear_model.LinearRegression", {}),
        "logistic": ("linear_model.LogisticRegression", {"max_iter": 1000}),
        "svm": ("svm.SVC", {"gamma": 0.05}),
        "tree": ("tree.DecisionTreeClassifier", {"random_state": 0}),
        "forest": ("ensemble.RandomForestClassifier", {"n_jobs": THREADS, "random_state": 0}),
        "naive_bayes": ("naive_bayes.GaussianNB", {}),
        "kmeans": ("cluster.KMeans", {"n_clusters": 64, **lloyd}),
        "pca": ("decomposition.PCA", {"n_components": 10}),
        "kernel_pca": (
            "decomposition.KernelPCA",
            {"n_components": 5, "kernel": "rbf", "gamma": 0.05},
        ),
    }
    path, params = settings[name]
    return find(path)(**params)


def quality(name: str, model: Any, table: datasets.Table) -> float:
    if name == "logistic" and table.y is not None:
        margins = (2 * table.y - 1) * model.decision_function(table.x)
        return float(np.logaddexp(0, -margins).sum() + (model.coef_**2).sum() / 2)
    if name == "kmeans":
        return float(model.inertia_)
    if name == "pca":
        return float(model.explained_variance_.sum())
    if name == "kernel_pca":
        return float(model.eigenvalues_.sum())
    return float(model.score(table.x_test, table.y_test))


def best_of_three(work: Callable[[], Any]) -> tuple[float, Any]:
    times: list[float] = []
    while len(times) < 3 and min(times, default=0) < SLOW_SECONDS:
        started = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - started)
    return min(times), result


def faiss_inertia(x: datasets.Array) -> float:
    kmeans = importlib.import_module("faiss").Kmeans(
        x.shape[1], 64, niter=30, max_points_per_centroid=len(x)
    )
    floats = x.astype(np.float32)
    kmeans.train(floats, init_centroids=floats[:64])
    return float(kmeans.index.search(floats, 1)[0].sum(dtype=np.float64))


def measure(name: str, peer: str) -> tuple[float, float]:
    if name == "rules":
        eclat, baskets = importlib.import_module("fim").eclat, datasets.rules()
        limits = {"supp": -20, "conf": 60, "zmin": 2, "eval": "c", "thresh": 0, "mode": "o"}
        seconds, rules = best_of_three(lambda: eclat(baskets, target="r", **limits))
        return seconds, len(rules)
    table = datasets.TABLES[name]()
    if peer == "faiss":
        return best_of_three(lambda: faiss_inertia(table.x))
    model = estimator(name, peer, table)
    seconds, fitted = best_of_three(lambda: model.fit(table.x, table.y))
    return seconds, quality(name, fitted, table)


if __name__ == "__main__":
    print(json.dumps(measure(*sys.argv[1:3])))
