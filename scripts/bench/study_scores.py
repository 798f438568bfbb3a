"""Is the score that a default call reports the score that the model gets on fresh rows?

Each kind of table is drawn from a seeded population, which then gives fresh rows for /evaluate.
"""

import math
from collections.abc import Callable
from datetime import date, timedelta
from random import Random
from statistics import mean, median
from typing import Any, NamedTuple

from harness import Server

Rows = list[dict[str, Any]]
FRESH_ROWS = 2000


class Case(NamedTuple):
    training: Rows
    fresh: Rows
    member: str = "validation"  # the member of `metrics` that should predict the fresh score
    exclude: tuple[str, ...] = ()


def draw_label(rng: Random, log_odds: float = 0) -> str:
    return "yes" if rng.random() < 1 / (1 + math.exp(-log_odds)) else "no"


def normals(rng: Random, count: int = 4) -> dict[str, Any]:
    return {f"x{j}": round(rng.gauss(0, 1), 4) for j in range(count)}


def logistic_rows(rng: Random, rows: int, strength: float, offset: float = 0) -> Rows:
    points = (normals(rng) for _ in range(rows))
    return [x | {"y": draw_label(rng, offset + strength * (x["x0"] - x["x1"] / 2))} for x in points]


def independent_rows(rng: Random) -> Case:
    return Case(logistic_rows(rng, 400, 1.5), logistic_rows(rng, FRESH_ROWS, 1.5))


def few_positives(rng: Random) -> Case:
    return Case(logistic_rows(rng, 1000, 1, -3.5), logistic_rows(rng, FRESH_ROWS, 1, -3.5))


def noise_three_times(rng: Random) -> Case:
    return Case(logistic_rows(rng, 150, 0) * 3, logistic_rows(rng, FRESH_ROWS, 0))


def a_retried_append(rng: Random) -> Case:
    rows = logistic_rows(rng, 400, 1)
    return Case(rows + rows[200:], logistic_rows(rng, FRESH_ROWS, 1))


def oversampled_positives(rng: Random) -> Case:
    rows = logistic_rows(rng, 600, 1, -2.5)
    rows += [row for row in rows if row["y"] == "yes"] * 7
    return Case(rng.sample(rows, len(rows)), logistic_rows(rng, FRESH_ROWS, 1, -2.5))


def rows_equal_by_chance(rng: Random) -> Case:
    def draw(rows: int) -> Rows:
        pairs = ((draw_label(rng), draw_label(rng)) for _ in range(rows))
        return [{"a": a, "b": b, "y": draw_label(rng, 1.5 if a != b else -1.5)} for a, b in pairs]

    return Case(draw(800), draw(FRESH_ROWS))


def customers(rng: Random, name: str, first: int, count: int) -> Rows:
    rows: Rows = []
    for number in range(first, first + count):
        traits, label = normals(rng), draw_label(rng)
        for _ in range(6):
            visit = {key: round(value + rng.gauss(0, 0.05), 4) for key, value in traits.items()}
            rows.append({name: number} | visit | {"y": label})
    return rng.sample(rows, len(rows))


def customers_with_six_rows(rng: Random) -> Case:
    return Case(customers(rng, "customer_id", 1, 100), customers(rng, "customer_id", 101, 400))


def the_same_with_the_id_excluded(rng: Random) -> Case:
    return customers_with_six_rows(rng)._replace(exclude=("customer_id",))


def the_same_with_an_unhelpful_name(rng: Random) -> Case:
    return Case(customers(rng, "c", 1, 100), customers(rng, "c", 101, 400))


def sales(rng: Random, stores: dict[int, float], rows_each: int) -> Rows:
    points = ((store, normals(rng, 2)) for store in stores for _ in range(rows_each))
    return [
        {"store_id": store} | x | {"y": round(stores[store] + 2 * x["x0"] + rng.gauss(0, 1), 3)}
        for store, x in points
    ]


def known_stores(rng: Random) -> Case:
    stores = {store: rng.gauss(0, 1.5) for store in range(20)}
    return Case(sales(rng, stores, 100), sales(rng, stores, 100))


def new_stores(rng: Random) -> Case:
    others = {store: rng.gauss(0, 1.5) for store in range(100, 500)}
    return Case(known_stores(rng).training, sales(rng, others, 5), "new_groups")


def mice(rng: Random, count: int) -> Rows:
    rows: Rows = []
    for mouse in logistic_rows(rng, count, 1.5):
        label = mouse.pop("y")
        for _ in range(12):
            sample = {key: round(value + rng.gauss(0, 0.05), 4) for key, value in mouse.items()}
            rows.append(sample | {"y": label})
    return rows


def groups_that_no_column_names(rng: Random) -> Case:
    return Case(mice(rng, 70), mice(rng, 400), "new_groups")


def series(rng: Random, persistence: float, effect: float) -> Case:
    """The fresh rows are the next period, as long as one that validation by time scores."""
    level, rows = 0.0, []
    for day in range(660):
        level, x = persistence * level + rng.gauss(0, 1), normals(rng, 2)
        when = (date(2022, 1, 1) + timedelta(day)).isoformat()
        rows.append({"date": when} | x | {"y": round(level + effect * x["x0"], 3)})
    return Case(rows[:600], rows[600:])


def dates_that_do_not_matter(rng: Random) -> Case:
    return series(rng, 0, 2)


def a_wandering_level(rng: Random) -> Case:
    return series(rng, 0.98, 15)


def a_random_walk(rng: Random) -> Case:
    return series(rng, 1, 0)


KINDS: list[Callable[[Random], Case]] = [
    independent_rows,
    few_positives,
    noise_three_times,
    a_retried_append,
    oversampled_positives,
    rows_equal_by_chance,
    customers_with_six_rows,
    the_same_with_the_id_excluded,
    the_same_with_an_unhelpful_name,
    known_stores,
    new_stores,
    groups_that_no_column_names,
    dates_that_do_not_matter,
    a_wandering_level,
    a_random_walk,
]


def reported_and_fresh(server: Server, case: Case) -> tuple[float, float]:
    request = {"algorithm": "auto", "target": "y", "data": case.training, "exclude": case.exclude}
    model = server.train("study", request)
    fresh = server.call("POST", "/v1/models/study/evaluate", case.fresh)["metrics"]
    server.call("DELETE", "/v1/models/study")
    metric = "r2" if model["task"] == "regression" else "auc"
    metrics = model["metrics"]
    return metrics.get(case.member, metrics["validation"])[metric], fresh[metric]


def run(server: Server, tables: int) -> bool:
    """Prints a row for each kind, and says whether every mean is within 0.05.

    A random walk's r2 on one period has no useful mean, as it can be any negative number. So
    that kind is judged by the fraction of the variance explained, which is never below 0.
    """
    print("| table | reported | on fresh rows | difference |\n|---|---|---|---|")
    passed = True
    for kind in KINDS:
        pairs = [reported_and_fresh(server, kind(Random(seed))) for seed in range(tables)]
        name = kind.__name__.replace("_", " ")
        if kind is a_random_walk:
            medians = (f"{median(side):.2f}" for side in zip(*pairs))
            name += f", with r2 floored at 0 (the medians are {' and '.join(medians)})"
            pairs = [(max(reported, 0), max(fresh, 0)) for reported, fresh in pairs]
        reported, fresh = (mean(side) for side in zip(*pairs))
        print(f"| {name} | {reported:.3f} | {fresh:.3f} | {reported - fresh:+.3f} |", flush=True)
        passed &= abs(reported - fresh) <= 0.05
    return passed
