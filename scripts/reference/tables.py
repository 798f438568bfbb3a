"""The generated tables of the reference cases. Each comes from a fixed seed."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

TRAINING_ROWS = 200
NEW_ROWS = 10
NUMBERS = ["x1", "x2", "x3", "x4", "x5"]


@dataclass(frozen=True)
class Table:
    """Rows to train on, and new rows to predict."""

    name: str
    training: pd.DataFrame
    new: pd.DataFrame | None = None

    def write(self, folder: Path) -> None:
        self.training.to_csv(folder / f"{self.name}.csv", index=False)
        if self.new is not None:
            self.new.to_csv(folder / f"{self.name}_new.csv", index=False)


def split(name: str, rows: pd.DataFrame) -> Table:
    return Table(name, rows[:TRAINING_ROWS], rows[TRAINING_ROWS:])


def mixed() -> Table:
    """Features of every type, and the targets `amount`, `binary` and `multiclass`.

    The numbers are correlated and differ in scale. The classes overlap and differ in size.
    """
    rng = np.random.default_rng(1)
    n = TRAINING_ROWS + NEW_ROWS
    z = rng.normal(size=(n, 5)) @ (np.eye(5) + 0.3 * rng.normal(size=(5, 5)))
    rows = pd.DataFrame((z * [1, 2, 0.5, 4, 1.5] + [0, 3, -1, 10, 0]).round(3), columns=NUMBERS)
    colour = rng.choice(3, n, p=[0.5, 0.3, 0.2])
    signal = z[:, 0] - 0.7 * z[:, 1] + 0.5 * z[:, 2] * z[:, 3] + 0.8 * (colour == 1)
    logits = np.column_stack([signal + 1, z[:, 3] + (colour == 2), z[:, 1] - 0.5])
    label = (1.5 * logits + rng.gumbel(size=(n, 3))).argmax(axis=1)

    rows["colour"] = np.array(["red", "green", "blue"])[colour]
    rows["size"] = np.where(z[:, 0] + rng.normal(size=n) > 0, "large", "small")
    # Four gaps are too few for fitd to add a missing indicator.
    rows["partial"] = (z[:, 0] + rng.normal(5, 1, n)).round(3)
    rows.loc[[3, 50, 99, 170, TRAINING_ROWS + 1], "partial"] = np.nan
    for j, rate in enumerate([1 + label, 3 - label, 1 + (label == 1)], 1):
        rows[f"n{j}"] = rng.poisson(rate)
    words = "oak elm ash fir yew box bay fig gum ivy pine teak".split()
    word_probabilities = rng.dirichlet(np.full(len(words), 3), 3)
    rows["note"] = [" ".join(rng.choice(words, 6, p=word_probabilities[k])) for k in label]

    rows["amount"] = (20 + 3 * signal + rng.normal(size=n)).round(3)
    rows["binary"] = np.where(1.5 * signal + rng.logistic(size=n) > 1.5, "yes", "no")
    rows["multiclass"] = np.array(["ant", "bee", "cat"])[label]
    return split("mixed", rows)


def weighted() -> Table:
    """The rows of `mixed`, with the weights `whole` and `fractional`, which favour one class."""
    rng = np.random.default_rng(5)
    table = mixed()
    favoured = table.training["binary"] == "yes"
    rows = table.training.assign(
        whole=rng.integers(1, 4, TRAINING_ROWS) + favoured,
        fractional=(rng.lognormal(0, 0.7, TRAINING_ROWS) * (1 + favoured)).round(3),
    )
    return Table("weighted", rows, table.new)


def blobs() -> Table:
    """Four separate clusters, in columns that differ in scale."""
    rng = np.random.default_rng(2)
    n = TRAINING_ROWS + NEW_ROWS
    centers = np.array([[6, 0, 0], [0, 6, 0], [0, 0, 6], [-4, -4, -4]])
    points = (centers[rng.integers(4, size=n)] + rng.normal(size=(n, 3))) * [1, 1.5, 0.8]
    return split("blobs", pd.DataFrame(points.round(3), columns=NUMBERS[:3]))


def collinear() -> Table:
    """Few rows of large series that rise together, as in Longley's test of least squares."""
    rng = np.random.default_rng(3)
    year = np.arange(2000, 2016)
    slopes = [3, 2e4, 90, 50, 1500]
    series = np.outer(year - 1970 + rng.normal(0, 0.3, 16), slopes) * rng.normal(1, 0.002, (16, 5))
    rows = pd.DataFrame(series.round(1), columns=NUMBERS).assign(year=year)
    return Table("collinear", rows.assign(y=(700 * year + rng.normal(0, 300, 16)).round(1)))


def polynomial() -> Table:
    """The first five powers of a number, as in Wampler's test of least squares."""
    rng = np.random.default_rng(4)
    rows = pd.DataFrame({f"x{power}": np.arange(25) ** power for power in range(1, 6)})
    return Table("polynomial", rows.assign(y=7 + rows.sum(axis=1) + rng.normal(0, 9, 25).round(1)))


def baskets() -> list[list[str]]:
    """Each basket has a few random items, and often most of one of three patterns."""
    rng = np.random.default_rng(5)
    items = "tea jam oat egg ham rye fig cod nut pea soy yam".split()
    patterns = [items[0:3], items[2:6], items[6:8]]
    result = []
    for _ in range(307):  # A prime count keeps every support away from a round threshold.
        chosen = {item for item in patterns[rng.integers(3)] if rng.random() < 0.75}
        result.append(sorted(chosen | set(rng.choice(items, rng.integers(1, 4)).tolist())))
    return result
