"""Seeded data for the benchmark. WORKLOAD_SEED draws other data of the same shapes."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
HELD_OUT = 20_000
SEED = int(os.environ.get("WORKLOAD_SEED", "0"))


@dataclass(frozen=True)
class Table:
    x: Array
    y: Array | None = None
    x_test: Array | None = None
    y_test: Array | None = None


def round6(a: Array) -> Array:
    """Round to 6 significant digits, to the same doubles that parsing the CSV gives."""
    exponent = np.floor(np.log10(np.maximum(np.abs(a), 1e-17))).astype(np.int64)
    scale = np.array([float(10**k) for k in range(23)])[np.clip(5 - exponent, 0, 22)]
    return np.asarray(np.rint(a * scale) / scale)


def _split(x: Array, y: NDArray[Any]) -> Table:
    x, y = round6(x), round6(y.astype(np.float64))
    return Table(x[:-HELD_OUT], y[:-HELD_OUT], x[-HELD_OUT:], y[-HELD_OUT:])


def _correlated(rng: np.random.Generator, n: int, d: int, rho: float) -> Array:
    """Unit-variance Gaussian columns with corr(i, j) = rho ** |i - j|."""
    x = rng.standard_normal((d, n))
    for j in range(1, d):
        x[j] = rho * x[j - 1] + np.sqrt(1 - rho**2) * x[j]
    return np.ascontiguousarray(x.T)


def _nonlinear(seed: int, n: int, d: int) -> Table:
    """Binary labels from a curved boundary in the first 8 columns, plus noise."""
    rng = np.random.default_rng(SEED + seed)
    x = rng.standard_normal((n + HELD_OUT, d))
    c = x.T
    score = c[0] + c[1] * c[2] + np.sin(2 * c[3]) + 0.7 * (c[4] ** 2 - 1)
    score += 0.5 * (c[5] - c[6] + c[7]) + 0.5 * rng.standard_normal(len(x))
    return _split(x, score > 0)


def linear() -> Table:
    rng = np.random.default_rng(SEED + 1)
    x = _correlated(rng, 500_000 + HELD_OUT, 50, 0.5)
    signal = (x * rng.standard_normal(50)).sum(axis=1)
    return _split(x, signal + 3 + 2 * rng.standard_normal(len(x)))


def logistic(n: int = 200_000, d: int = 50) -> Table:
    rng = np.random.default_rng(SEED + 2)
    x = _correlated(rng, n + HELD_OUT, d, 0.9)
    logit = 0.5 * (x * rng.standard_normal(d)).sum(axis=1) + 0.3
    return _split(x, logit + rng.logistic(size=len(x)) > 0)


def svm() -> Table:
    return _nonlinear(3, 20_000, 20)


def tree() -> Table:
    return _nonlinear(4, 200_000, 30)


def forest() -> Table:
    return _nonlinear(5, 50_000, 30)


def naive_bayes() -> Table:
    """Five classes, each with its own mean and scale per column."""
    rng = np.random.default_rng(SEED + 6)
    mean, scale = 0.25 * rng.standard_normal((5, 50)), rng.uniform(0.8, 1.2, (5, 50))
    y = rng.integers(5, size=500_000 + HELD_OUT)
    return _split(mean[y] + scale[y] * rng.standard_normal((len(y), 50)), y)


def kmeans() -> Table:
    """64 overlapping blobs."""
    rng = np.random.default_rng(SEED + 7)
    centres = 0.6 * rng.standard_normal((64, 32))
    x = centres[rng.integers(64, size=200_000)] + rng.standard_normal((200_000, 32))
    return Table(round6(x))


def pca() -> Table:
    return Table(round6(_correlated(np.random.default_rng(SEED + 8), 200_000, 200, 0.9) + 1))


def kernel_pca() -> Table:
    return Table(round6(_correlated(np.random.default_rng(SEED + 9), 4_000, 20, 0.7)))


def isolation() -> Table:
    """Correlated rows, of which the 1% with y = 1 are half as widely spread again."""
    rng = np.random.default_rng(SEED + 11)
    x = _correlated(rng, 200_000 + HELD_OUT, 30, 0.7)
    y = rng.random(len(x)) < 0.01
    x[y] *= 1.5
    return _split(x, y)


def rules() -> list[list[int]]:
    """Baskets like the T10.I4.D100K of IBM's Quest generator: unions of incomplete patterns."""
    rng = np.random.default_rng(SEED + 10)
    n_items, n_patterns, n_baskets = 1_000, 2_000, 100_000
    patterns: list[list[int]] = [[]]
    for size in np.maximum(rng.poisson(4, n_patterns), 1):
        shared = int(size * min(rng.exponential(0.5), 1))
        items = set(rng.permutation(patterns[-1])[:shared].tolist())
        while len(items) < size:
            items.add(int(rng.integers(n_items)))
        patterns.append(sorted(items))
    del patterns[0]
    weight = rng.exponential(size=n_patterns)
    keep = np.clip(rng.normal(0.8, 0.1, n_patterns), 0.3, 1).tolist()
    picks = iter(rng.choice(n_patterns, 10 * n_baskets, p=weight / weight.sum()).tolist())
    coins = iter(rng.random(40 * n_baskets).tolist())
    baskets = []
    for size in np.maximum(rng.poisson(9, n_baskets), 1).tolist():
        basket: set[int] = set()
        while len(basket) < size:
            p = next(picks)
            basket.update(item for item in patterns[p] if next(coins) < keep[p])
        baskets.append(sorted(basket))
    return baskets


TABLES: dict[str, Callable[[], Table]] = {
    "linear": linear,
    "logistic": logistic,
    "svm": svm,
    "tree": tree,
    "forest": forest,
    "naive_bayes": naive_bayes,
    "kmeans": kmeans,
    "pca": pca,
    "kernel_pca": kernel_pca,
    "isolation": isolation,
}


def _write_table(path: Path, x: Array, y: Array | None) -> None:
    names = [f"x{j}" for j in range(x.shape[1])]
    if y is not None:
        x, names = np.column_stack([x, y]), [*names, "y"]
    np.savetxt(path, x, fmt="%.6g", delimiter=",", header=",".join(names), comments="")


def csv_of(name: str, folder: Path, held_out: bool = False) -> Path:
    """The workload's file, which is written on first use."""
    path, test_path = folder / f"{name}.csv", folder / f"{name}.test.csv"
    if not path.exists():
        partial = path.with_suffix(".partial")
        if name == "rules":
            partial.write_text("".join(",".join(map(str, basket)) + "\n" for basket in rules()))
        else:
            table = TABLES[name]()
            _write_table(partial, table.x, table.y)
            if table.x_test is not None:
                _write_table(test_path, table.x_test, table.y_test)
        partial.rename(path)
    return test_path if held_out else path
