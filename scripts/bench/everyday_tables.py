"""Seeded tables of the kinds that users bring. Each has a class to predict, in the column y."""

import itertools
import string
from collections.abc import Callable

import numpy as np
import polars

from datasets import SEED


def mixed(rows: int) -> polars.DataFrame:
    """Like a census: numbers of very different sizes, and categories with gaps."""
    rng = np.random.default_rng(SEED + 12)
    age, hours = rng.integers(17, 80, rows), rng.integers(10, 70, rows)
    gain = np.rint(rng.lognormal(8.5, 1, rows)) * (rng.random(rows) < 0.08)
    income = np.rint(rng.lognormal(12, 0.6, rows))
    table = polars.DataFrame({"age": age, "hours": hours, "gain": gain, "income": income})
    score = hours / 30 - ((age - 55) / 20) ** 2 + gain / 4000 - 2
    for j, levels in enumerate([2, 5, 6, 7, 9, 15, 16, 42]):
        codes = rng.choice(levels, rows, p=rng.dirichlet(np.ones(levels)))
        score += 0.7 * rng.standard_normal(levels)[codes]
        cells = [None if gap else f"k{c}" for c, gap in zip(codes, rng.random(rows) < 0.02)]
        table = table.with_columns(polars.Series(f"kind{j}", cells))
    return table.with_columns(y=np.where(score + rng.logistic(size=rows) > 0, "yes", "no"))


def texts(rows: int) -> polars.DataFrame:
    """About 60 words of 50,000, by Zipf's law. A sixth follow one of 20 topics' own ranking."""
    rng = np.random.default_rng(SEED + 13)
    size, topics = 50_000, 20
    spellings = itertools.islice(itertools.product(string.ascii_lowercase, repeat=4), size)
    words = np.array(["".join(letters) for letters in spellings])
    rankings = np.array([rng.permutation(size) for _ in range(topics)])
    zipf = 1 / (np.arange(size) + 20)
    y, lengths = rng.integers(topics, size=rows), rng.integers(10, 110, rows)
    ranks = rng.choice(size, lengths.sum(), p=zipf / zipf.sum())
    drawn = np.where(rng.random(len(ranks)) < 1 / 6, rankings[y.repeat(lengths), ranks], ranks)
    cells = [" ".join(text) for text in np.split(words[drawn], lengths.cumsum()[:-1])]
    return polars.DataFrame({"text": cells, "y": [f"topic{k}" for k in y]})


def wide(rows: int) -> polars.DataFrame:
    """More columns than rows, of which 20 matter."""
    rng = np.random.default_rng(SEED + 14)
    columns = 5_000
    x = rng.standard_normal((rows, columns)).round(3)
    score = x[:, :20] @ rng.standard_normal(20) + x[:, 0] * x[:, 1] + rng.logistic(size=rows)
    table = polars.from_numpy(x, [f"x{j}" for j in range(columns)])
    return table.with_columns(y=np.where(score > 0, "yes", "no"))


# With the number of training rows.
TABLES: dict[str, tuple[Callable[[int], polars.DataFrame], int]] = {
    "mixed": (mixed, 32_000),
    "texts": (texts, 100_000),
    "wide": (wide, 2_000),
}
